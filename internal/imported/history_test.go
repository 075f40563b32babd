package imported

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/run"
	_ "github.com/hone/hone/internal/testkit/seeded"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// outline puts histories as "metric direction baseline>best: N status/reason value, …".
func outline(histories []History) string {
	value := func(v *float64) string {
		if v == nil {
			return "-"
		}
		return strconv.FormatFloat(*v, 'g', -1, 64)
	}
	var parts []string
	for _, h := range histories {
		var rows []string
		for _, r := range h.Rows {
			rows = append(rows, fmt.Sprintf("%d %s %s", r.Iteration, strings.TrimSuffix(string(r.Status)+"/"+string(r.Reason), "/"), value(r.Value)))
		}
		s := h.Summary
		parts = append(parts, fmt.Sprintf("%s %s %s>%s%s: %s", s.Metric, s.Direction, value(s.Baseline), value(s.Best), s.Unit, strings.Join(rows, ", ")))
	}
	return strings.Join(parts, " | ")
}

func check(t *testing.T, source string, o Options, want string, warnings ...string) History {
	t.Helper()
	histories, err := Parse(source, o)
	if err != nil {
		t.Fatal(err)
	}
	if got := outline(histories); got != want {
		t.Errorf("read\n%s\nwant\n%s", got, want)
	}
	last := histories[len(histories)-1]
	got := last.Summary.Warnings
	if len(got) != len(warnings) {
		t.Fatalf("warnings %q, want %q", got, warnings)
	}
	for i, warning := range warnings {
		if !strings.HasPrefix(got[i], warning) {
			t.Errorf("warning %q, want %q", got[i], warning)
		}
	}
	return last
}

func TestEachFormat(t *testing.T) {
	for name, c := range map[string]struct{ want, lastDescription string }{
		"results.tsv": {"val_bpb lower 1.2041>1.1503: 0 baseline 1.2041, 1 keep/improved 1.18725, 2 discard/crash -, " +
			"3 discard/not_better 1.2309, 4 keep/improved 1.1503, 5 discard/not_better 1.161", "tie the embeddings"},
		"dialect.tsv": {"metric higher 1200>1350.5: 0 baseline 1200, 1 keep/improved 1350.5, 2 discard/guard_failed 1900, " +
			"3 discard/no_change -, 4 keep 1340", "simplify the tokenizer"},
		"autoresearch-results.tsv": {"metric lower ->55: 1 keep 61, 2 discard -, 3 keep/improved 58, 4 keep/improved 55", "Drop unused variables"},
		"loop.csv": {"metric lower 0.5>0.275: 0 baseline 0.5, 1 rework/guard_failed 0.25, 1 keep/improved 0.3, " +
			"2 discard/timeout -, 3 keep/improved 0.275", "index the orders"},
		"loop.md":  {"metric lower 500>275ms: 0 baseline 500, 1 discard/not_better 1200, 2 keep/improved 275", "pool connections"},
		"loop.log": {"metric lower 47>38: 0 baseline 47, 1 keep/improved 41, 2 discard/not_better 49, 4 keep/improved 38", "narrow the API types"},
		"autoresearch.jsonl": {"lex_ms lower 90>90ms: 0 baseline 90, 2 discard/crash - | " +
			"pages higher 400>460.5: 0 baseline 400, 1 keep/improved 460.5, 2 discard/guard_failed -, 3 keep 455", "Tidy up"},
	} {
		t.Run(name, func(t *testing.T) {
			h := check(t, fixture(t, name), Options{Name: name}, c.want)
			if got := h.Rows[len(h.Rows)-1].Description; got != c.lastDescription {
				t.Errorf("the last description is %q", got)
			}
		})
	}
}

func TestState(t *testing.T) {
	h := check(t, fixture(t, "state.json"), Options{}, "warnings lower 64>55warnings: 4 keep 55", "A state file has only the totals")
	if s := h.Summary; s.Iterations != 4 || s.Keeps != 3 || s.Discards != 1 || len(h.Lessons) != 1 {
		t.Errorf("read %+v", h)
	}
}

func TestStateWithConfigAndState(t *testing.T) {
	const source = `{"version": 1, "config": {"goal": "Less", "metric": "errors", "direction": "lower", "iterations": null}, "state": {"iteration": 5, ` +
		`"baseline_metric": 40, "best_metric": 31, "last_trial_metric": 12, "keeps": 2, "discards": 2, "crashes": 1, "last_status": "discard"}}`
	h := check(t, source, Options{}, "errors lower 40>31: 5 discard 12", "A state file has only the totals")
	if s := h.Summary; s.Iterations != 5 || s.Keeps != 2 || s.Discards != 3 || s.Goal != "Less" {
		t.Errorf("read %+v", s)
	}
	check(t, strings.Replace(source, `"discard"`, `"shelved"`, 1), Options{}, "errors lower 40>31: ", "the last attempt is left out", "A state file")
}

func TestAMetricThatMatchesNothingIsRefused(t *testing.T) {
	for _, c := range [][2]string{
		{tsv("iteration loss result; 0 9 baseline; 3b 8 keep"), "los"},
		{tsv("commit metric memory status; - 9 1 keep"), "memroy"},
		{tsv("commit loss status description; - 9 keep a"), "description"},
		{tsv("abc1234 9 keep a"), "7"},
		{fixture(t, "autoresearch.jsonl"), "other"},
		{fixture(t, "state.json"), "other"},
	} {
		if _, err := Parse(c[0], Options{Direction: "lower", Metric: c[1]}); err == nil || !strings.Contains(err.Error(), "--metric") {
			t.Errorf("%.60q with --metric %s gave %v", c[0], c[1], err)
		}
	}
}

// tsv writes a table with spaces for tabs and semicolons for line ends.
func tsv(s string) string { return strings.NewReplacer("; ", "\n", " ", "\t").Replace(s) }

func TestOddTables(t *testing.T) {
	const header = "iteration commit metric status description; "
	for name, c := range map[string]struct {
		source, metric, want string
		warnings             []string
	}{
		"no header, and hashes that look like numbers": {
			source: tsv("1234567 0.9 keep a; 12e4567 0.8 keep b; HEAD 0.000000 crash c"),
			want:   "metric lower 0.9>0.8: 0 baseline 0.9, 1 keep/improved 0.8, 2 discard/crash -",
		},
		"the metric is not second": {
			source: tsv("commit memory_gb steps val_loss status description; unknown 20 100 3 ref a; unknown 21 90 2 ok b"),
			want:   "val_loss lower 3>2: 0 baseline 3, 1 keep/improved 2",
		},
		"a choice of metrics": {
			source: tsv("commit p50 p99 status; - 3 30 keep; - 2 20 keep"),
			want:   "p50 lower 3>2: 0 baseline 3, 1 keep/improved 2", warnings: []string{`line 1: "p50" is taken as the metric`},
		},
		"a chosen metric": {
			source: tsv("commit p50 p99 status; - 3 30 keep; - 2 20 keep"), metric: "P99",
			want: "p99 lower 30>20: 0 baseline 30, 1 keep/improved 20",
		},
		"a status called result, and a lettered iteration": {
			source: tsv("iteration p50 result what; 0 9 baseline a; 1 8 keep b; 3b 10 discard c"), metric: "p50",
			want: "p50 lower 9>8: 0 baseline 9, 1 keep/improved 8, 2 discard/not_better 10",
		},
		"no name that hone knows, above an unknown status": {
			source: "| try | ms | fate |\n|---|---|---|\n| 1 | 7 | hmm |\n| 2 | 9 | keep |\n| 3 | 8 | keep |\n",
			want:   "ms lower 9>8: 0 baseline 9, 1 keep/improved 8", warnings: []string{`line 1: "ms" is taken`, "line 3: skipped"},
		},
		"a result that is the metric": {
			source: tsv("commit result status; - 9 keep; - 8 keep"),
			want:   "result lower 9>8: 0 baseline 9, 1 keep/improved 8",
		},
		"a status of the run beside the decision": {
			source: tsv("commit loss status decision; - 9 ok keep; - 1 ok discard"),
			want:   "loss lower 9>9: 0 baseline 9, 1 discard 1",
		},
		"no header, and a constant, a counter and a setting before the metric": {
			source: tsv("abc1234 300 1 4 0.9 keep a; abc1235 300 2 2 0.95 discard b; abc1236 300 3 8 0.8 keep c"),
			want:   "metric lower 0.9>0.8: 0 baseline 0.9, 1 discard/not_better 0.95, 2 keep/improved 0.8", warnings: []string{`line 1: "column 5" is taken`},
		},
		"statuses that only start like a keep": {
			source: tsv(header + "0 - 9 baseline a; 1 - 1 keep? b; 2 - 2 keep_candidate c; 3 - 3 keep(reverted) d; 4 - 10 discard_slow e"),
			want:   "metric lower 9>9: 0 baseline 9, 4 discard/not_better 10", warnings: []string{"line 3: skipped", "line 4: skipped", "line 5: skipped"},
		},
		"a crash before the baseline, and one logged as a keep": {
			source: tsv("commit loss status; - 0.000000 crash; - 2.5 keep; - 0.000000 keep"),
			want:   "loss lower 2.5>2.5: 0 baseline 2.5, 1 discard/crash -, 2 keep -", warnings: []string{"line 4: its value is left out"},
		},
		"several baselines and a lettered iteration": {
			source: tsv(header + "0 - 9 baseline a; 7 - 8 keep b; 7b - 10 baseline c; 8 - 7 KEEP(reworked) d"),
			want:   "metric lower 9>7: 0 baseline 9, 1 keep/improved 8, 2 baseline 10, 3 keep/improved 7", warnings: []string{"line 4: another baseline"},
		},
		"narrow and wide rows": {
			source: tsv("iteration commit metric delta guard status description; 0 - 9 0 pass baseline; 1 - 8 -1 keep b; 2 - 7 -1 pass keep c d e; 3 6 -1 pass keep f"),
			want:   "metric lower 9>7: 0 baseline 9, 1 keep/improved 8, 2 keep/improved 7", warnings: []string{"line 3: it has 4 cells", "line 5: skipped"},
		},
		"a later version's column under the old header": {
			source: tsv("iteration decision metric_value verify_status guard_status hypothesis; 1 keep 5 pass pass a; 2 discard 4 77 pass fail b"),
			want:   "metric lower ->5: 1 keep 5, 2 discard/guard_failed 4",
		},
		"prose, an unknown status and an unreadable value": {
			source: tsv(header+"0 - 9 baseline a; 1 - 1 maybe b; 2 - 3/4 keep c") + "\nWe keep going tomorrow.",
			want:   "metric lower 9>9: 0 baseline 9, 2 keep -", warnings: []string{"line 3: skipped", `line 4: its value "3/4"`, "line 5: skipped"},
		},
		"newest first, with a repeated header": {
			source: tsv(header + "2 - 7 keep c; " + header + "1 - 8 keep b; 0 - 9 baseline a"),
			want:   "metric lower 9>7: 0 baseline 9, 1 keep/improved 8, 2 keep/improved 7",
		},
		"a spreadsheet's save": {
			source: "Results\n\nIteration;Metric Value;Status;Description\n0;1.204,5;Baseline;a\n;;;\n1;\"1.100\";Keep;\"b;\nc\"\n",
			want:   "metric lower 1204.5>1100: 0 baseline 1204.5, 1 keep/improved 1100",
		},
		"two lone quotes around a row of unknown status": {
			source: "iteration,metric,status,description\n0,9,baseline,\"a\n1,7,hmm,5\"\n2,8,keep,c\n",
			want:   "metric lower 9>8: 0 baseline 9, 2 keep/improved 8", warnings: []string{"line 3: it is read as part of a quoted cell that starts on line 2"},
		},
		"an unquoted comma in a value": {
			source: "iteration,metric,status,description\n0,900,baseline,a, b\n1,1,061,keep,c\n",
			want:   "metric lower 900>900: 0 baseline 900", warnings: []string{"line 3: skipped"},
		},
		"two runs that took turns": {
			source: "iteration,metric,status,run\n0,9,baseline,a\n0,50,baseline,b\n1,8,keep,a\n",
			want:   "metric lower 9>8: 0 baseline 9, 1 keep/improved 8 | metric lower 50>50: 0 baseline 50",
		},
		"JSON Lines with a broken line, NaN, and a segment without its config": {
			source: `{"metric":5,"status":"keep","segment":0}` + "\n{\"metr\n" + `{"metric": NaN,"status":"crash"}` + "\n" + `{"metric":1,"status":"keep","segment":1}`,
			want:   "metric lower 5>5: 0 baseline 5, 1 discard/crash - | metric lower 1>1: 0 baseline 1", warnings: []string{"line 2: skipped"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			check(t, c.source, Options{Direction: "lower", Metric: c.metric}, c.want, c.warnings...)
		})
	}
}

func TestTheFilesDirectionStands(t *testing.T) {
	check(t, "# direction: maximize\n"+tsv("commit score status; - 1 keep; - 2 keep"), Options{Direction: "lower"},
		"score higher 1>2: 0 baseline 1, 1 keep/improved 2", "--direction lower was not used")
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		" \n": "empty",
		tsv("commit loss state kept; abc1234 2 ok no"):          "line 1 looks like a header",
		"# Notes\n\nThe status of the commit is good.\n":        "not a history",
		tsv("commit loss status"):                               "no attempt",
		tsv("commit loss status; - 2 keep; - 1 keep"):           "--direction",
		tsv("commit loss status; - 3 keep; - 1 keep; - 2 keep"): "--direction",
		tsv("commit loss status; - 1,234 keep; - 987 keep"):     `line 2: "1,234" can be read in two ways`,
		"{\n  \"phase\": \"plan\"\n}":                           "not the state of an autoresearch run",
		"{\n  \"a\": 1,\n}":                                     "line 3: this is not valid JSON",
		`[{"metric":1,"status":"keep"}]`:                        "one object to a line",
		strings.Repeat("x", maxRowBytes+1):                      "line 1 is longer",
		strings.Repeat("x\n", maxLines+1):                       "split it",
	} {
		if _, err := Parse(source, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %q", source, err, want)
		}
	}
}

func TestOnlyAKeepIsEverBestAndNoRowVanishes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sep := rapid.SampledFrom([]string{"\t", ",", ";", " | ", "  "}).Draw(t, "separator")
		lines := []string{strings.Join([]string{"iteration", "commit", "metric", "status", "description"}, sep), strings.Join([]string{"0", "-", "500", "baseline", "x"}, sep)}
		best := 500
		for i := range rapid.IntRange(0, 8).Draw(t, "rows") {
			value := rapid.IntRange(0, 999).Draw(t, "value")
			word := rapid.SampledFrom([]string{"keep", "discard", "crash", "unheard"}).Draw(t, "status")
			description := rapid.StringMatching(`([a-c",;|]| |status ){0,8}`).Draw(t, "description")
			if lines = append(lines, strings.Join([]string{strconv.Itoa(i + 1), "-", strconv.Itoa(value), word, description}, sep)); word == "keep" {
				best = min(best, value)
			}
		}
		histories, err := Parse(strings.Join(lines, "\n"), Options{Direction: "lower"})
		if err != nil || len(histories) != 1 || *histories[0].Summary.Best != float64(best) {
			t.Fatalf("read %s, %v; want a best of %d", outline(histories), err, best)
		}
		h := histories[0]
		for n := 2; n <= len(lines); n++ {
			isRow := slices.ContainsFunc(h.Rows, func(r run.Row) bool { return r.Line == n })
			if !isRow && !strings.Contains(strings.Join(h.Summary.Warnings, "\n"), fmt.Sprintf("line %d:", n)) {
				t.Fatalf("line %d vanished", n)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.*")
	for _, path := range paths {
		f.Add(fixture(f, filepath.Base(path)))
	}
	f.Fuzz(func(t *testing.T, source string) {
		histories, _ := Parse(source, Options{Direction: "higher"})
		for _, h := range histories {
			if _, err := json.Marshal(h.Events()); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestRunNumbersWrittenAsFloats(t *testing.T) {
	source := `{"run":1.0,"status":"keep","metric":9}` + "\n" + `{"run":3.0,"status":"keep","metric":8}`
	check(t, source, Options{Direction: "lower"}, "metric lower 9>8: 0 baseline 9, 3 keep/improved 8")
}

func TestHonesOwnLogKeepsTheReasonsOfExploredAndDroppedAttempts(t *testing.T) {
	log := "iteration,commit,metric,delta_from_baseline,status,description,timestamp,run\n" +
		"0,aaaaaaa111,5,0,baseline,baseline,2026-05-13T10:00:00Z,r\n" +
		"1,bbbbbbb222,6,1,discard,use a heap [explored: the line's best],2026-05-13T10:05:00Z,r\n" +
		"2,ccccccc333,4,-1,discard,unroll it [dropped: by hand],2026-05-13T10:10:00Z,r\n"
	check(t, log, Options{Name: "loop.csv", Direction: run.Lower}, "metric lower 5>5: 0 baseline 5, 1 discard/explored 6, 2 discard/dropped 4")
}
