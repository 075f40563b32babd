package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hone/hone/internal/status"
)

var kills = flag.Int("kills", 12, "how many times TestKilledAtRandomMoments kills hone")

// eventful is a run with every kind of iteration. Its commands note their ids.
func eventful() []string {
	const noteID = `echo $$ >> "$T/pids"; `
	reworked := `if [ $HONE_PHASE = rework ]; then rm src/broken; else ` + set(70) + `; : > src/broken; fi`
	agent := `sleep 600 & echo $! >> "$T/pids"; ` + byIteration(set(90), set(95), "echo x >> score.sh", reworked, ":", set(60))
	return runArgs(noteID+agent, 6, "--verify", noteID+"sh score.sh", "--seed", "1")
}

// outcome is all that must not depend on when hone was killed.
func (p *project) outcome() string {
	var b strings.Builder
	for _, row := range p.log() {
		fmt.Fprintln(&b, row.Iteration, row.Status, row.Reason, row.Description)
	}
	s := p.status()
	fmt.Fprintln(&b, s.Status, *s.Best, p.Git("log", "--format=%T %s", "main.."+s.Branch))
	for line := range strings.Lines(p.Read("autoresearch-loop.log")) {
		fmt.Fprintln(&b, strings.Split(line, ",")[2:5])
	}
	fmt.Fprintln(&b, strings.Count(p.Read("autoresearch-lessons.md"), "\n## "), p.Git("status", "--porcelain"))
	return b.String()
}

func TestKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	calm := newProject(t)
	began := time.Now()
	calm.hone(eventful()...).finishes()
	span, want := time.Since(began), calm.outcome()

	random := rand.New(rand.NewPCG(1, 2))
	for left := *kills; left > 0; {
		p := newProject(t)
		// Short spans put several kills into each run, recovery included.
		for args := eventful(); ; {
			h := p.start(args...)
			killer := time.AfterFunc(time.Duration(random.Int64N(int64(span/3))), func() { h.signal(syscall.SIGKILL) })
			if left <= 0 {
				killer.Stop()
			}
			r := h.wait()
			if killer.Stop(); r.code != -1 {
				r.finishes()
				break
			}
			left--
			if p.hone("status").code == 0 {
				args = []string{"resume", "--json"}
				p.wantOnlyMeasuredCommits()
			}
		}
		equal(t, "outcome", p.outcome(), want)
		for pid := range strings.FieldsSeq(p.note("pids")) {
			wantEnded(t, pid)
		}
	}
}

func (p *project) wantOnlyMeasuredCommits() {
	p.t.Helper()
	s := p.status()
	journal, err := os.ReadFile(p.journal(s))
	if err != nil {
		p.t.Fatal(err)
	}
	for commit := range strings.FieldsSeq(p.Git("rev-list", "--branches=hone/*", "--not", "main")) {
		contains(p.t, string(journal), `"status":"keep","reason":"improved","commit":"`+commit)
	}
}

func TestCapHoldsAcrossACrash(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	h := p.start(runArgs(byIteration(set(101), set(102), pause("agent")+";"+set(90), set(103), set(104), set(1)), 5)...)
	p.await("agent")
	equal(t, "status", p.status().Status, status.Running)
	h.signal(syscall.SIGKILL)
	h.wait()
	equal(t, "status", p.status().Status, status.Interrupted)

	p.leave("agent.go", "")
	equal(t, "iterations", p.hone("resume", "--json").finishes().Iterations, 5)
	p.hone("resume").exits(0, "hone resume --iterations")
	p.hone("resume", "--background").exits(1, "did not go on")
	equal(t, "best", *p.hone("resume", "--iterations", "1", "--json").finishes().Best, 1)
}

func TestSameCommandTwiceMakesTwoRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	first, second := p.run(countDown, 1).finishes(), p.run(countDown, 1).finishes()
	equal(t, "branches", p.Git("for-each-ref", "--format=%(refname:short)", "refs/heads/hone"), first.Branch+"\n"+second.Branch)
	equal(t, "newest", p.status().RunID, second.RunID)
	p.hone("status", "--all").exits(0, first.RunID, second.RunID)
}

func TestTornLineIsRecoveredAndOtherDamageIsReported(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	name := strings.TrimPrefix(p.journal(p.run(countDown, 1).finishes()), p.Dir+"/")
	p.Write(name, p.Read(name)+`{"time":"2026-12-25T08:`)
	equal(t, "keeps", p.hone("resume", "--iterations", "1", "--json").finishes().Keeps, 2)

	whole := p.Read(name)
	for damaged, want := range map[string]string{
		strings.Replace(whole, `"value":100`, `"value":999`, 1): "is damaged at line 4",
		strings.Replace(whole, `"version":1`, `"version":7`, 1): "format version 7",
	} {
		p.Write(name, damaged)
		p.hone("status").exits(1, want)
		p.hone("resume", "--iterations", "1").exits(1, want)
		equal(t, "the journal is untouched", p.Read(name) == damaged, true)
	}
}
