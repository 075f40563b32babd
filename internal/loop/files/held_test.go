package files

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/testkit/runtest"
	"github.com/hone/hone/internal/text/lessons"
	"github.com/hone/hone/internal/text/textfile"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folder(t *testing.T) *host.Site {
	t.Helper()
	dir := t.TempDir()
	s, err := host.Find(t.Context(), dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)})
	check(t, err)
	check(t, os.MkdirAll(s.Runs().Dir, 0o755))
	return s
}

func mirror(s *host.Site, id string) *Mirror {
	return &Mirror{run: &store.Run{ID: id}, files: statefile.In(s.Root()), origin: NewState(s, id, contract.Contract{}, time.Time{})}
}

// A table is a run file with a row for each attempt. open returns its writer for a run.
var tables = []struct {
	name, separator string
	open            func(s *host.Site, id string) func(rows []run.Row, amended bool) error
}{
	{run.DefaultLog, ",", func(s *host.Site, id string) func(rows []run.Row, amended bool) error {
		return (&LoopLog{Site: s, Name: run.DefaultLog, RunID: id}).Sync
	}},
	{statefile.ResultsName, "\t", func(s *host.Site, id string) func(rows []run.Row, amended bool) error {
		return mirror(s, id).writeResults
	}},
}

func TestALateKeepCorrectsItsRowAndNothingElse(t *testing.T) {
	for _, table := range tables {
		for name, edit := range map[string]func(string) string{
			"untouched": func(file string) string { return file },
			"a note":    strings.NewReplacer("Inline the lexer", "Inline the lexer (ask Bo)").Replace,
			"a column":  strings.NewReplacer("\n", table.separator+"=1+1\n").Replace,
			"a comment": func(file string) string { return "# r1 was the first night\n" + file },
		} {
			t.Run(table.name+"/"+name, func(t *testing.T) {
				content := func(s *host.Site) string {
					file, err := read(s.Path(table.name))
					check(t, err)
					return file
				}
				// Another run has the same iterations, and keeps them held.
				write := func(s *host.Site, rows []run.Row) func(rows []run.Row, amended bool) error {
					sync := table.open(s, "r1")
					check(t, sync(rows[:3], false))
					check(t, table.open(s, "r2")(runtest.Held(), false))
					check(t, sync(rows, false))
					return sync
				}
				fresh, s := folder(t), folder(t)
				write(fresh, runtest.Decided())
				sync := write(s, runtest.Held())
				check(t, os.WriteFile(s.Path(table.name), []byte(edit(content(s))), 0o644))
				for _, sync := range []func(rows []run.Row, amended bool) error{sync, sync, table.open(s, "r1")} {
					check(t, sync(runtest.Decided(), false))
					got, want := content(s), edit(content(fresh))
					// A kept row's summary is its commit's subject, made from the journal.
					got, want = strings.ReplaceAll(got, " (ask Bo)", ""), strings.ReplaceAll(want, " (ask Bo)", "")
					if got != want {
						t.Fatalf("got:\n%s\nwant:\n%s", got, want)
					}
				}
				if got := content(s); name == "a note" && !regexp.MustCompile(`keep.*\(ask Bo\)`).MatchString(got) {
					t.Errorf("the note is lost:\n%s", got)
				}
				if got := content(s); strings.Count(got, table.separator+"850"+table.separator) != 2 || strings.Count(got, "the value is the group's") != 2 {
					t.Errorf("the members lack the group's value:\n%s", got)
				}
			})
		}
	}
}

func TestALineThatWasDeletedComesBackAlone(t *testing.T) {
	s := folder(t)
	log := &LoopLog{Site: s, Name: run.DefaultLog, RunID: "r1"}
	check(t, log.Sync(runtest.Held(), false))
	file, err := read(s.Path(log.Name))
	check(t, err)
	lines := strings.SplitAfter(file, "\n")
	rest := strings.Replace(file, lines[3], "", 1)
	check(t, os.WriteFile(s.Path(log.Name), []byte(rest), 0o644))
	check(t, log.Sync(runtest.Held(), false))
	if got, _ := read(s.Path(log.Name)); got != rest+lines[3] {
		t.Errorf("got:\n%s", got)
	}
}

func TestALogThatASpreadsheetSavedIsCorrectedInPlace(t *testing.T) {
	s := folder(t)
	const saved = "0.0;0;1000;0;baseline;baseline;;r1\r\n1.0;1;900;-100;keep;Reuse;;r1\r\n" +
		"2.0; 2; 882; -118; discard; \"Inline; ask Bo [inconclusive: " + heldNote + "]\"; ; r1\r\n"
	check(t, os.WriteFile(s.Path(run.DefaultLog), []byte(saved), 0o644))
	check(t, (&LoopLog{Site: s, Name: run.DefaultLog, RunID: "r1"}).Sync(runtest.Decided()[:3], false))
	got, _ := read(s.Path(run.DefaultLog))
	if strings.Count(got, "\n") != 3 || !strings.Contains(got, `2;cccccccccc;850;-150;keep;"Inline; ask Bo [in_group: 2 and 4`) {
		t.Errorf("got:\n%s", got)
	}
}

func TestTheStateFollowsALateKeep(t *testing.T) {
	w := mirror(folder(t), "r1")
	state := w.origin.Clone()
	for _, c := range []struct {
		rows         []run.Row
		latest       string
		best, streak int
	}{{runtest.Held(), "886", 1, 1}, {runtest.Decided(), "850", 2, 0}} {
		w.describeRows(state, c.rows, nil)
		if state.Text("metric.latest") != c.latest || state.Count("stats.best_iteration") != c.best ||
			state.Count("stats.consecutive_discards") != c.streak || state.Count("last_iteration.iteration") != 7 {
			t.Errorf("want latest %s, best iteration %d and %d discards in a row:\n%s", c.latest, c.best, c.streak, state.Bytes())
		}
	}
}

func TestALateKeepIsALessonAndAHeldAttemptIsNone(t *testing.T) {
	taught := func(rows []run.Row) string {
		rows[len(rows)-1].Pivot = true
		m := loop.New(contract.Contract{Goal: "Parse faster", Metric: "score"})
		return lessons.Merge("", lessonWriter{"r1", m, run.Timeline(rows)}.entries("ada"))
	}
	if file := taught(runtest.Held()); !strings.Contains(file, "five discards: Unroll (not_better)\n") || strings.Count(file, "## positive") != 1 {
		t.Errorf("held attempts are among the lessons:\n%s", file)
	}
	file := taught(runtest.Decided())
	for _, want := range []string{
		"## positive — 2026-01-01 12:08 UTC — iteration 2\n\n- **What:** Intern the names; Inline the lexer\n- **Result:** score 850; 2 and 4 together are 3.5% better",
		"commits bbbbbbbbbb, cccccccccc together", "- **What:** Skip the copy\n- **Result:** score 881; 2.1% better",
	} {
		if !strings.Contains(file, want) || strings.Count(file, "## positive") != 3 {
			t.Errorf("want three keeps, and %q:\n%s", want, file)
		}
	}
}

func read(path string) (string, error) { return textfile.Read(path, maxFile) }
