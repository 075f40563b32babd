package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hone/hone/internal/land"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/journal"
)

// A whole `land --prune` of a countedProject runs verify so often: two pairs
// for each of the three changes, and two for the gate.
const wholeLanding = 16

// countedProject has three keeps, of which pruning drops the first. Its verify
// notes each run in $T/runs, and then runs $T/at-N if this is run N. The target
// has moved on, so landing has to build every commit that it measures.
func countedProject(t *testing.T) (*project, run.Summary) {
	p := landingProject(t, settingsOf("cache=0 index=0 batch=0", `echo >> "$T/runs"; n=0; while read -r _; do n=$((n + 1)); done < "$T/runs"
[ ! -e "$T/at-$n" ] || . "$T/at-$n"
echo "score: $(( (index ? 10 : cache ? 60 : 80) + (batch ? 15 : 20) ))"`, `[ ! -e "$T/broken" ]`))
	s := p.run(byIteration(assign("cache=1"), assign("batch=1"), assign("index=1")), 3).finishes()
	p.Commit("Move on", map[string]string{"other": ""})
	return p, s
}

// killLanding kills `land --prune` during its nth run of verify, and returns that child.
func (p *project) killLanding(n int, flags ...string) string {
	p.t.Helper()
	p.leave("runs", "")
	p.leave("paused", "")
	p.leave(fmt.Sprint("at-", n), `rm "$T/at-$n"; `+pause("paused"))
	landing := p.start(append([]string{"land", "--prune"}, flags...)...)
	child := p.await("paused")
	landing.signal(syscall.SIGKILL)
	landing.wait()
	return child
}

// landCounting returns the result of `land --prune`, and how often it ran verify.
func (p *project) landCounting(flags ...string) (land.Result, int) {
	p.t.Helper()
	p.leave("runs", "")
	r := p.land(0, land.Ready, "", append([]string{"--prune"}, flags...)...)
	return r, len(p.note("runs"))
}

func (p *project) trialJournals() []string {
	journals, _ := filepath.Glob(p.Path(".git/hone/runs/*/landing/*/*/journal.jsonl"))
	return journals
}

func TestAKilledLandingGoesOn(t *testing.T) {
	t.Parallel()
	p, s := countedProject(t)
	before, record := p.traces(), p.Read(".git/hone/runs/"+s.RunID+"/journal.jsonl")
	outcome := func(r land.Result) string {
		return fmt.Sprint(r.Pruning, landed(r), *r.Gain, r.Passed, p.Git("log", "--format=%T %B", "main.."+r.Branch))
	}
	whole, runs := p.landCounting()
	equal(t, "runs of an undisturbed landing", runs, wholeLanding)
	equal(t, "removals", removals(whole), "[1] no_worse, [2] worse, [3] worse")
	want := outcome(whole)
	p.Git("branch", "-D", whole.Branch)

	// The first trial is over by then, and so is one pair of the second.
	child := p.killLanding(8)
	var newest run.Summary
	p.hone("status", "--json").decode(&newest)
	equal(t, "the newest run", newest.RunID, s.RunID)
	equal(t, "runs listed", strings.Count(p.hone("status", "--all", "--json").stdout, `"run_id"`), 1)
	// A commit that held the time would now get another id.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))

	resumed, runs := p.landCounting()
	equal(t, "runs after the kill", runs, wholeLanding-6)
	equal(t, "outcome", outcome(resumed), want)
	wantEnded(t, child)
	p.Git("branch", "-D", resumed.Branch)
	equal(t, "traces", p.traces(), before)
	equal(t, "journals left", len(p.trialJournals()), 0)
	equal(t, "the run's journal", p.Read(".git/hone/runs/"+s.RunID+"/journal.jsonl"), record)

	p.killLanding(3)
	p.hone("clean", "--records", "--yes").exits(0)
	equal(t, "journals after clean", len(p.trialJournals()), 0)
}

func TestAnotherLandingStartsAfresh(t *testing.T) {
	long(t)
	t.Parallel()
	for name, between := range map[string]func(*project, run.Summary) (flags []string){
		"options": func(*project, run.Summary) []string { return []string{"--squash"} },
		"target": func(p *project, _ run.Summary) []string {
			p.Git("commit", "-q", "--allow-empty", "-m", "Again")
			return nil
		},
		"branch tip": func(p *project, s run.Summary) []string {
			p.Git("branch", "-f", s.Branch, p.Git("commit-tree", "-p", string(s.Head), "-m", "Nothing", string(s.Head)+"^{tree}"))
			return nil
		},
		"unreadable journals": func(p *project, _ run.Summary) []string {
			for i, path := range p.trialJournals() {
				content, _ := os.ReadFile(path)
				damage := [][2]string{{`"version":1`, `"version":9`}, {`"opened"`, `"OPENED"`}}[i%2]
				if err := os.WriteFile(path, []byte(strings.Replace(string(content), damage[0], damage[1], 1)), 0o600); err != nil {
					p.t.Fatal(err)
				}
			}
			return nil
		},
		"a failed gate": func(p *project, _ run.Summary) []string {
			p.leave("broken", "")
			p.land(1, land.Failed, "guard_failed")
			p.land(1, land.Failed, "guard_failed", "--prune")
			p.Sh(fmt.Sprintf("rm '%s/broken'", p.scratch))
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, s := countedProject(t)
			p.killLanding(5)
			_, runs := p.landCounting(between(p, s)...)
			equal(t, "runs", runs, wholeLanding)
		})
	}
}

func TestThePruneBudgetOutlastsAKill(t *testing.T) {
	long(t)
	t.Parallel()
	p, _ := countedProject(t)
	p.killLanding(5, "--prune-budget", "1h")
	// Make the one finished trial of pruning an hour longer.
	for _, path := range p.trialJournals() {
		content, _ := os.ReadFile(path)
		if !strings.Contains(string(content), `"land.without-1"`) {
			continue
		}
		end, err := journal.Read(path, journal.Position{}, func(any) error { return nil })
		if err != nil {
			t.Fatal(err)
		}
		w, err := journal.Continue(path, end)
		if err != nil {
			t.Fatal(err)
		}
		tick := run.Event[run.Header, any]{Time: time.Now().Add(time.Hour), Control: &run.Control{Kind: run.Tick}}
		if err := errors.Join(w.Append(tick), w.Close()); err != nil {
			t.Fatal(err)
		}
	}
	r, runs := p.landCounting("--prune-budget", "1h")
	equal(t, "removals", removals(r), "[1] no_worse, [2] budget_spent, [3] budget_spent")
	equal(t, "runs, all of them the gate's", runs, 4)
}
