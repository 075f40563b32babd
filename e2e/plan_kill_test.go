package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/loop/plan"
	"github.com/hone/hone/internal/run/journal"
)

// paidCall starts an agent that notes each call, and reports 100 tokens for it.
const paidCall = `printf %s "$HONE_ITERATION" >> "$T/calls"; echo '{"tokens": 100}' > "$HONE_RESULT_FILE"; `

// killPlanAt kills a plan once a child of it has reached pause(name), and returns the child's id.
func (p *project) killPlanAt(name string, args []string) string {
	p.t.Helper()
	killed := p.start(args...)
	child := p.await(name)
	killed.signal(syscall.SIGKILL)
	killed.wait()
	return child
}

// pauseOnce is pause for the first time that it is reached, and nothing after that.
func pauseOnce(name string) string {
	return fmt.Sprintf(`if [ ! -e "$T/%s" ]; then %s; fi`, name, pause(name))
}

func (p *project) planJournal() string {
	p.t.Helper()
	found, _ := filepath.Glob(p.Path(".git/hone/plans/*/journal.jsonl"))
	equal(p.t, "plans", len(found), 1)
	return found[0]
}

func TestKilledPlanGoesOn(t *testing.T) {
	t.Parallel()
	p := newUnmeasured(t)
	p.leave("verify", pauseOnce("rehearsing")+"\n"+draftVerify)
	p.Write("src/value", "99\n")
	// The first draft lacks its settings, so it is nowhere but in the workspace.
	agent := paidCall + byIteration(soundDraft+"; rm hone.yaml", pauseOnce("calling")+`; cp "$T/settings" hone.yaml`)
	args := planArgs(agent, "--yes", "--json", "--include-dirty")
	calling := p.killPlanAt("calling", args)
	rehearsing := p.killPlanAt("rehearsing", args)
	p.hone("status").exits(2, "nothing has been run")

	report := p.hone(args...).plans(0, "ready", "Going on with plan-")
	equal(t, "calls", p.note("calls"), "122")
	equal(t, "result", fmt.Sprint(report.Drafts, report.Tokens, *report.Baseline), "2 200 99")
	equal(t, "logs", filepath.Base(filepath.Dir(report.Logs)), filepath.Base(filepath.Dir(p.planJournal())))
	equal(t, "branch", p.Git("for-each-ref", "--format=%(objectname)", "refs/heads/hone"), string(report.Commit))
	wantEnded(t, calling)
	wantEnded(t, rehearsing)
	p.wantNoTrace()
}

func TestPlanKilledBetweenDraftsKeepsItsSpend(t *testing.T) {
	t.Parallel()
	p := newUnmeasured(t)
	// The second call meets an outage, and the plan is killed while it waits that out.
	outage := `if [ ! -e "$T/outage" ]; then echo > "$T/outage"; echo '{"error": "transient", "tokens": 100}' > "$HONE_RESULT_FILE"; fi`
	// However late the kill comes, no third call finishes before it.
	hold := `if [ -e "$T/outage" ] && [ -z "$RESUMED" ]; then ` + pause("held") + `; fi; `
	args := planArgs(hold+paidCall+byIteration(":", outage), "--json", "--max-tokens", "300", "--backoff", "1s")
	killed := p.start(args...)
	p.await("outage")
	checkpoint := filepath.Join(filepath.Dir(p.planJournal()), "checkpoint.json")
	eventually(t, "two calls are on record", func() bool {
		summary, _ := os.ReadFile(checkpoint)
		return strings.Contains(string(summary), `"tokens":200`)
	})
	killed.signal(syscall.SIGKILL)
	killed.wait()

	p.env = append(p.env, "RESUMED=1")
	report := p.hone(args...).plans(1, "failed", "raise --max-tokens")
	equal(t, "calls", p.note("calls"), "122")
	equal(t, "tokens", report.Tokens, 300)
}

func TestPlanBelievesOnlyTheJournalThatItWrote(t *testing.T) {
	t.Parallel()
	for name, rewrite := range map[string]bool{"lines added": false, "written anew": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newUnmeasured(t)
			draft := p.hone(planArgs(soundDraft, "--json")...).plans(3, "needs_approval")
			noError(t, os.RemoveAll(p.Path(".git/hone/plans")))
			args := planArgs(soundDraft, "--json", "--yes", "--draft", draft.Branch, "--setup", pauseOnce("preparing"))
			p.killPlanAt("preparing", args)

			// The added line is sound in form, and says that the user approved the stored draft.
			path := p.planJournal()
			if rewrite {
				header, err := journal.ReadHeader(path)
				noError(t, err)
				noError(t, os.Remove(path))
				noError(t, journal.Create(path, header))
			}
			end, err := journal.Read(path, journal.Position{}, func(json.RawMessage) error { return nil })
			noError(t, err)
			w, err := journal.Continue(path, end)
			noError(t, err)
			noError(t, w.Append(plan.Event{Control: plan.Approval(draft.Commit)}))
			noError(t, w.Close())

			r := p.hone(args...)
			r.plans(3, "needs_approval")
			equal(t, "resumed", strings.Contains(r.stderr, "Going on with"), !rewrite)
			equal(t, "verify runs", p.note("verified"), "")
		})
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
