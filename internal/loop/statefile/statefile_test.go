package statefile

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
	"github.com/hone/hone/internal/text"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(data)
}

func project(t *testing.T) Files {
	t.Helper()
	f := In(t.TempDir())
	must(t, f.Write(f.State, []byte(fixture(t, "state.json"))))
	return f
}

func TestFrozenStateOpensUnchanged(t *testing.T) {
	s, err := project(t).Read()
	must(t, err)
	if string(s.Bytes()) != fixture(t, "state.json") || s.Text(MeasuredBy) == "" || s.Count("stats.kept") != 2 {
		t.Errorf("state = %s", s.Bytes())
	}
}

func TestParseNamesTheCause(t *testing.T) {
	good := fixture(t, "state.json")
	for source, cause := range map[string]string{
		"":                       "not JSON",
		`{"phase": "searching"}`: "another tool's file",
		strings.Replace(good, `"goal"`, `"Goal"`, 1):                           `"goal" (in lower case)`,
		strings.Replace(good, `"goal"`, `"verify": "x", "goal"`, 1):            "already set",
		strings.Replace(good, `"schema_version": 1`, `"schema_version": 2`, 1): "schema_version 2",
		strings.Replace(good, `"kept": 2`, `"kept": -2`, 1):                    "whole number",
		strings.Replace(good, `"stop_ready": false`, `"stop_ready": "no"`, 1):  "true or false",
		strings.Replace(good, `"goal"`, `"deadline_at": "soon", "goal"`, 1):    "must be a time",
		strings.Replace(good, `"completed"`, `"Completed"`, 1):                 "one of initialized",
		strings.Replace(good, `"run_id"`, `// "run_id"`, 1):                    "line 3 is not JSON",
		strings.Repeat("[", 100) + strings.Repeat("]", 100):                    "levels deep",
	} {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("error = %v, want %q", err, cause)
		}
	}
}

func TestUpdateKeepsAnEditMadeMeanwhile(t *testing.T) {
	f := project(t)
	calls := 0
	_, err := f.Update(func(s *State) error {
		if calls++; calls == 1 {
			theirs := s.Clone()
			theirs.Set(StopRequested, true)
			must(t, f.Write(f.State, theirs.Bytes()))
		}
		s.Set("stats.kept", s.Count("stats.kept")+1)
		return nil
	})
	must(t, err)
	s, err := f.Read()
	must(t, err)
	if !s.Flag(StopRequested) || s.Count("stats.kept") != 3 {
		t.Errorf("an edit was lost:\n%s", s.Bytes())
	}
	if entries, _ := os.ReadDir(filepath.Dir(f.State)); len(entries) != 1 {
		t.Errorf("files = %v", entries)
	}
}

func TestRefusedUpdateWritesNothing(t *testing.T) {
	f, refusal := project(t), errors.New("no")
	_, err := f.Update(func(s *State) error {
		s.Set("goal", "other")
		return refusal
	})
	if after, _ := os.ReadFile(f.State); !errors.Is(err, refusal) || string(after) != fixture(t, "state.json") {
		t.Errorf("error = %v, file:\n%s", err, after)
	}
}

func TestArchiveStaysInItsFolderAndKeepsNamesakes(t *testing.T) {
	f := project(t)
	s, err := f.Read()
	must(t, err)
	for i, c := range []struct{ id, name string }{
		{"nightly", "nightly.json"}, {"nightly", "nightly-2.json"}, {"../../x", "_.._x.json"}, {"..", "run.json"}, {"/etc/é\n", "_etc___.json"},
	} {
		s.Set("run_id", c.id)
		s.Set("created_at", Timestamp(time.Unix(int64(i), 0)))
		path, fresh, err := f.Archive(s)
		if want := filepath.Join(f.Root, Folder, "archive", c.name); err != nil || !fresh || path != want {
			t.Errorf("Archive(%q) = %s, %v, %v; want %s", c.id, path, fresh, err, want)
		}
	}
	if _, fresh, err := f.Archive(s); err != nil || fresh {
		t.Errorf("a second copy: %v, %v", fresh, err)
	}
}

func TestLinkedArchiveIsRefused(t *testing.T) {
	f, outside := project(t), t.TempDir()
	must(t, os.Symlink(outside, filepath.Join(f.Root, Folder, "archive")))
	err := f.Retire()
	if entries, _ := os.ReadDir(outside); err == nil || len(entries) > 0 {
		t.Errorf("error = %v, and %v was written", err, entries)
	}
}

func TestResultsAsPeopleSaveThem(t *testing.T) {
	clean := fixture(t, ResultsName)
	rowsOf := func(source string) (*Table, Files) {
		f := In(t.TempDir())
		must(t, f.Write(f.Results, []byte(source)))
		table, err := f.ReadResults()
		must(t, err)
		return table, f
	}
	want, _ := rowsOf(clean)
	if len(want.Rows) != 3 || want.Rows[1]["decision"] != Discard || want.Rows[2]["metric_value"] != "97" {
		t.Fatalf("rows = %v", want.Rows)
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, source := range map[string]string{
		"CRLF and a mark": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          string(wide),
		"semicolons":      strings.ReplaceAll(clean, "\t", ";"),
		"quoted commas":   `"` + strings.NewReplacer("\t", `","`, "\n", "\"\n\"").Replace(strings.TrimSpace(clean)) + `"`,
		"upper case":      strings.NewReplacer("decision", "Decision", "metric_value", "METRIC VALUE", "\tkeep", "\tKEEP").Replace(clean),
	} {
		table, f := rowsOf(source)
		if !reflect.DeepEqual(table.Rows, want.Rows) || table.Warning() != "" {
			t.Errorf("%s: rows = %v; %s", name, table.Rows, table.Warning())
		}
		must(t, f.Append(table, Result{Iteration: 4, Decision: Keep, Note: "a;b,c"}))
		if table, err := f.ReadResults(); err != nil || len(table.Rows) != 4 || table.Rows[3]["note"] != "a;b,c" {
			t.Errorf("%s: after an append: %v, %v", name, table, err)
		}
	}
	if table, _ := rowsOf(clean + "the rest of a broken note\n"); !strings.Contains(table.Warning(), "[5]") {
		t.Errorf("warning = %q", table.Warning())
	}
}

func TestNoTextBreaksARow(t *testing.T) {
	l := headerIn(header)
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SampledFrom([]string{"\t", "\n", "\r", `"`, "=", "+1", "-", "@", " ", "a", "\u2028", ";", "iteration", "note"})
		summary := strings.Join(rapid.SliceOfN(words, 0, 8).Draw(t, "summary"), "")
		line := l.format(Result{Iteration: 1, Decision: Keep, Summary: summary, Note: "end"}.row())
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(cells) != len(l.columns) || strings.ContainsAny(cells[7], "\r\n") || strings.IndexAny(cells[7], `=@"`) == 0 {
			t.Fatalf("line = %q", line)
		}
		if row := l.parse(line); row["change_summary"] != text.Line(summary, 200) || row["note"] != "end" {
			t.Fatalf("%q was read as %q", line, row)
		}
	})
}

func TestAnAmendedNoteKeepsTheUsersBytes(t *testing.T) {
	f := In(t.TempDir())
	saved := "\uFEFFiteration\tdecision\tmetric_value\tnote\r\n1\tdiscard\t5\theld \xcf\xf0\xe8\r\n"
	must(t, f.Write(f.Results, []byte(saved)))
	table, err := f.ReadResults()
	must(t, err)
	table.Amend(0, Row{"decision": Keep, "note": "proven"}, "held")
	must(t, f.Append(table))
	got, err := os.ReadFile(f.Results)
	must(t, err)
	if want := strings.NewReplacer("discard", Keep, "held", "proven").Replace(saved); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
