package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	refinefiles "github.com/hone/hone/internal/refine/files"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
)

// refiner is an agent that saves the prompt of its nth call as $T/call.n, reports
// 100 tokens, and runs one script for lenses and another for tasks.
func refiner(lens, task string) string {
	return `n=0; [ ! -e "$T/calls" ] || read -r n < "$T/calls"; n=$((n + 1)); echo $n > "$T/calls"; cat > "$T/call.$n"
echo '{"tokens": 100}' > "$HONE_RESULT_FILE"
case $HONE_PHASE in lens) ` + lens + "\n;; task) " + task + "\n;; esac"
}

// goodLens passes every check, and differs in every round.
const goodLens = `printf 'Lower src/value, round %s.\n\n- [ ] it is lower\n' "$HONE_ITERATION"`

// acceptedResult is the result of a task that is accepted.
func acceptedResult(nextSteps string) string {
	return "---\nstatus: success\nquality: GREEN\ncompleteness: 100\nerrors: []\n---\n" + strings.Repeat("Work.\n", 20) +
		"\n## Next steps\n\n" + nextSteps + "\n\n<!-- COMPLETE -->\n"
}

// goodTask adds a line to the file "done", and leaves nothing to do.
var goodTask = `echo "call $n" >> done; echo '` + acceptedResult("None.") + `'`

func newRefineProject(t *testing.T) *project {
	t.Helper()
	return newProject(t, map[string]string{"AGENTS.md": "Write the test first.\n"})
}

func refineArgs(agent string, flags ...string) []string {
	return append([]string{"refine", "Lower the score", "--agent-cmd", agent, "--backoff", "1ms", "--json"}, flags...)
}

func (p *project) refine(agent string, flags ...string) result {
	p.t.Helper()
	return p.hone(refineArgs(agent, flags...)...)
}

// refinement is what `hone refine --json` prints, and the artifacts that it names.
type refinement struct {
	run.Summary
	Prompt   string                 `json:"final_prompt"`
	Path     string                 `json:"artifact"`
	LoopPath string                 `json:"loop_artifact"`
	Record   refinefiles.Refinement `json:"-"`
	Loop     refinefiles.Loop       `json:"-"`
}

// refined checks the exit code and the reason, and the artifacts against their schemas.
func (r result) refined(code int, reason string, phrases ...string) (got refinement) {
	r.t.Helper()
	r.exits(code, phrases...).decode(&got)
	if got.Reason != reason {
		r.t.Fatalf("the reason is %q, want %q\n%s", got.Reason, reason, r.stderr)
	}
	if got.Path != "" {
		readArtifact(r.t, got.Path, "refinement", &got.Record)
	}
	if got.LoopPath != "" {
		readArtifact(r.t, got.LoopPath, "refinement-loop", &got.Loop)
		equal(r.t, "the loop's status", got.Loop.Status, reason)
	}
	return got
}

func readArtifact(t testing.TB, path, schema string, into any) {
	t.Helper()
	if err := checkSchema(t, path, schema); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(artifactText(t, path)), into); err != nil {
		t.Fatal(err)
	}
}

func checkSchema(t testing.TB, path, name string) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("../schemas/autospec-" + name + ".schema.json")
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(artifactText(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(document)
}

func artifactText(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// withAutospec installs a stand-in for Claude Code, with an autospec skill. Its
// nth dispatch saves its input as $T/dispatch.n, runs the nth script, and
// reports 1,000 tokens.
func (p *project) withAutospec(scripts ...string) *project {
	var script strings.Builder
	script.WriteString(`#!/bin/sh
n=0; [ ! -e "$T/dispatches" ] || read -r n < "$T/dispatches"; n=$((n + 1)); echo $n > "$T/dispatches"
{ cat; echo; echo "$@"; } > "$T/dispatch.$n"
case $n in `)
	for i, s := range scripts {
		fmt.Fprintf(&script, "%d) %s\n;; ", i+1, s)
	}
	p.leave("claude", script.String()+"esac\n"+`echo '{"type":"result","result":"Merged.","usage":{"input_tokens":1000}}'`)
	p.env = append(p.env, "PATH="+p.scratch+string(filepath.ListSeparator)+tools)
	gittest.At(p.t, p.home).Write(".claude/skills/autospec/SKILL.md", "A stand-in.\n")
	return p
}

// reports is a script that leaves autospec's report.
func reports(text string) string { return "echo '" + text + "' > .autospec/run-summary.md" }
