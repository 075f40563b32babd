package autoresearch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// folder is a project in which commands are typed.
type folder struct {
	t   *testing.T
	dir string
}

// started returns a folder after an init with further flags.
func started(t *testing.T, flags string) folder {
	t.Helper()
	f := folder{t, t.TempDir()}
	f.run(0, "init -g goal -m errors -v check "+flags)
	return f
}

// run checks the exit code and returns all output. In line, ~ is a space within an argument.
func (f folder) run(code int, line string) string {
	f.t.Helper()
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "~", " ")
	}
	var out strings.Builder
	if got := (Tool{Stdout: &out, Stderr: &out, Dir: f.dir}).Run(f.t.Context(), args); got != code {
		f.t.Fatalf("%s: exit code %d, want %d\n%s", line, got, code, &out)
	}
	return out.String()
}

// want runs a command that succeeds, and checks keys of its JSON, given in turn with their JSON values.
func (f folder) want(line string, keysAndValues ...string) {
	f.t.Helper()
	out := f.run(0, line)
	for pair := range slices.Chunk(keysAndValues, 2) {
		if got := gjson.Get(out, pair[0]+"|@ugly").Raw; got != pair[1] {
			f.t.Errorf("%s: %s = %s, want %s", line, pair[0], got, pair[1])
		}
	}
}

func (f folder) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(f.dir, name))
	return string(data)
}

func TestLifeOfARun(t *testing.T) {
	f := folder{t, t.TempDir()}
	f.want("init --goal=g --metric m --verify old --verify new -i 4 -t 1h30m --baseline 10 -o background --run-tag r1",
		"verify", `"new"`, "guard", "", "status", `"initialized"`, "scope", `"current repository"`, "duration_seconds", "5400",
		"metric", `{"name":"m","direction":"lower","baseline":"10","best":"10","latest":"10"}`, "flags.background_active", "true")
	f.want("record --decision keep --metric-value -5 --change-summary =first", "metric.best", `"-5"`, "stats.best_iteration", "1", "status", `"running"`)
	f.want("record --decision keep --metric-value 3", "metric.best", `"-5"`, "metric.latest", `"3"`, "stats.kept", "2")
	f.want("record --decision discard --metric-value -9 --guard-status fail", "metric.best", `"-5"`, "stats.consecutive_discards", "1")
	f.want("status --json", "decision", `"relaunch"`, "reason", `"ready_for_next_iteration"`, "results_rows", "3", "last_iteration.decision", `"discard"`)

	f.want("record --decision needs_human", "stats.needs_human", "1", "stats.consecutive_discards", "0")
	f.want("status --json", "decision", `"needs_human"`, "reason", `"human_input_required"`)
	f.want("stop", "status", `"stop_requested"`, "run_id", `"r1"`)
	f.want("status --json", "reason", `"stop_requested"`, "status", `"stopping"`)
	f.want("resume", "status", `"resumed"`)
	f.want("status --json", "reason", `"iteration_cap_reached"`, "flags.needs_human", "false")

	f.want("history --json --limit 2", "count", "2", "records.#.iteration", `["4","3"]`, "records.1.guard_status", `"fail"`)
	f.want("summary --json", "total_records", "4", "keep_rate", `"50.0%"`, "total_needs_human", "1", "distinct_run_ids", "[]")
	f.want("export", "summary", `{"discarded":1,"kept":2,"total":4}`, "iterations.0.change_summary", `"=first"`, "state.run_id", `"r1"`)
	f.want("report --json", "results_count", "4")
	if !strings.Contains(f.read("autoresearch-results.tsv"), "\t'=first\t") {
		t.Error("a formula reached the results")
	}
	for range 2 {
		f.want("complete", "status", `"completed"`)
	}

	results := f.read("autoresearch-results.tsv")
	f.want("launch -g g -m m -v v --fresh-start", "status", `"launched"`)
	f.want("status --json", "results_rows", "0", "mode", `"background"`)
	if f.read(".autoresearch/archive/r1.tsv") != results || !strings.Contains(f.read(".autoresearch/archive/r1.json"), "completed") || f.read(".autoresearch/launch.json") == "" {
		t.Error("the archive or the launch file is missing")
	}
}

func TestLabels(t *testing.T) {
	f := started(t, "--required-keep-labels tested~a,b~tested --required-stop-labels done -o background")
	f.run(2, "record --decision keep --labels Tested~a,b")
	f.want("record --decision discard", "last_iteration.missing_keep_labels", `["tested","a,b"]`, "stats.total_iterations", "1")
	f.want("record --decision keep --labels tested~a,b", "flags.stop_ready", "false", "last_iteration.missing_stop_labels", `["done"]`)
	f.want("record --decision keep --labels tested~a,b~done", "flags.stop_ready", "true")
	f.want("status --json", "decision", `"stop"`, "reason", `"stop_labels_satisfied"`)
	f.run(0, "resume")
	f.want("status --json", "decision", `"relaunch"`)
}

func TestRefusalsAndDryRunsWriteNothing(t *testing.T) {
	f := started(t, "-i 2")
	files := func() string { return f.read(".autoresearch/state.json") + f.read("autoresearch-results.tsv") }
	before := files()
	for _, c := range []struct {
		code       int
		line, says string
	}{
		{2, "init -g g -m m -v v", "--fresh-start"},
		{2, "init -g g --fresh-start", "--verify is required"},
		{2, "init -g g -m m -v v -o sideways --fresh-start", "--mode"},
		{2, "init -g g -m m -v v -d up -i 0 -t 0 --fresh-start", "--duration"},
		{2, "record --decision maybe", "--decision"},
		{2, "record --decision keep --guard-status fail", "cannot be kept"},
		{2, "record --decision keep --iteration 3", "cap"},
		{2, "record --note --decision keep", "needs a value"},
		{2, "stop", "background"},
		{2, "resume", "background"},
		{2, "status --repo elsewhere", "autoresearch init"},
		{1, "validate -g g --json", `"valid": false`},
		{1, "export --format xml", "--format"},
		{1, "export --repo elsewhere", "no run"},
		{1, "wizard", "hone plan"},
		{1, "frobnicate", "Unknown command"},
		{0, "validate -g g -m m -v v --json --colour", `"valid": true`},
		{0, "history --json", "No iterations"},
		{0, "report --json --repo elsewhere", "no run"},
		{0, "record --decision keep --dry-run", `"kept": 1`},
		{0, "init -g g -m m -v v --fresh-start --dry-run", "initialized"},
		{0, "record --help", "Usage"},
	} {
		if out := f.run(c.code, c.line); !strings.Contains(out, c.says) || files() != before {
			t.Errorf("%s changed a file, or did not say %q:\n%s", c.line, c.says, out)
		}
	}
	f.run(0, "complete")
	f.run(2, "record --decision discard")
}

func TestPathsCountFromTheRepo(t *testing.T) {
	const paths = " -r sub --state-path s/state.json --results-path r.tsv"
	f := started(t, paths)
	f.run(0, "record --decision keep --change-summary a|<b>"+paths)
	if f.read("sub/s/state.json") == "" || !strings.Contains(f.read("sub/r.tsv"), "keep") {
		t.Error("the files are elsewhere")
	}
	if out := f.run(0, "export --format md"+paths); !strings.Contains(out, `| a\|&lt;b> |`) {
		t.Errorf("the Markdown is not escaped:\n%s", out)
	}
}
