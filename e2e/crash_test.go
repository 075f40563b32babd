package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hone/hone/internal/run"
)

var kills = flag.Int("kills", 12, "how many times TestKilledAtRandomMoments kills each kind of run")

// noteID begins a command whose process must not outlive hone.
const noteID = `echo $$ >> "$T/pids"; `

// eventful is a run with every kind of iteration.
func eventful() []string {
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
	long(t)
	t.Parallel()
	t.Run("exact", func(t *testing.T) {
		t.Parallel()
		var want string
		killAtRandom(t, nil, eventful(), func(p *project) {
			want = cmp.Or(want, p.outcome())
			equal(t, "outcome", p.outcome(), want)
		})
	})
	// What is held for how long depends on the clock, so these runs differ from each other.
	t.Run("held", func(t *testing.T) {
		t.Parallel()
		scripts := append([]string{smallGain, smallGain + "; : > src/broken"}, times(4, smallGain)...)
		args := smallArgs(scripts, "--verify", noteID+". ./small.sh", "--on-keep", `echo $HONE_COMMIT >> "$T/kept"`)
		runs, groups, keeps := 0, 0, 0
		killAtRandom(t, smallGains, args, func(p *project) {
			kept, rows := p.wantBranchOfKeeps(), p.log()
			for _, row := range kept {
				contains(t, p.note("kept"), string(row.Commit))
			}
			equal(t, "iterations", p.status().Iterations, len(scripts))
			lacks(t, p.Git("ls-tree", "-r", p.status().Branch), "src/broken")
			p.wantFilesAgree()
			runs, keeps = runs+1, keeps+len(kept)
			if slices.ContainsFunc(rows, func(row run.Row) bool { return row.Group != nil }) {
				groups++
			}
		})
		t.Logf("%d of %d runs kept a group, and %d of %d good attempts were kept", groups, runs, keeps, 5*runs)
		equal(t, "most runs kept a group, and most good attempts", 2*groups > runs && keeps >= 4*runs, true)
	})
}

// killAtRandom finishes one run in peace, and then others that it keeps killing
// and resuming. It gives each to check, the peaceful one first.
func killAtRandom(t *testing.T, files map[string]string, stored []string, check func(*project)) {
	calm := newProject(t, files)
	began := time.Now()
	calm.hone(stored...).finishes()
	span := time.Since(began)
	check(calm)

	random := rand.New(rand.NewPCG(1, 2))
	for left := *kills; left > 0; {
		p := newProject(t, files)
		var recorded []run.Row
		// Short spans put several kills into each run, recovery included.
		for args := stored; ; {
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
				recorded = p.wantNothingLost(recorded)
			}
		}
		p.wantNothingLost(recorded)
		check(p)
		for pid := range strings.FieldsSeq(p.note("pids")) {
			wantEnded(t, pid)
		}
	}
}

// wantNothingLost checks that the log still begins with the earlier rows, and
// returns it. Only a held row may have changed, and it must have all its samples.
func (p *project) wantNothingLost(earlier []run.Row) []run.Row {
	p.t.Helper()
	rows := p.log()
	if len(rows) < len(earlier) {
		p.t.Fatalf("the log had %d rows, and now has %d", len(earlier), len(rows))
	}
	for i, was := range earlier {
		now := rows[i]
		grown := was.Held && now.Iteration == was.Iteration && len(now.Candidate) >= len(was.Candidate) &&
			slices.Equal(now.Candidate[:len(was.Candidate)], was.Candidate)
		if !grown && !reflect.DeepEqual(now, was) {
			p.t.Errorf("the row\n%+v\nhas become\n%+v", was, now)
		}
	}
	return rows
}

func (p *project) wantOnlyMeasuredCommits() {
	p.t.Helper()
	s := p.status()
	journal, err := os.ReadFile(p.journal(s))
	if err != nil {
		p.t.Fatal(err)
	}
	for commit := range strings.FieldsSeq(p.Git("rev-list", "--branches=hone/*", "--not", "main")) {
		equal(p.t, commit+" is journalled as a keep", regexp.MustCompile(`"status":"keep","reason":"\w+","commit":"`+commit).Match(journal), true)
	}
}

func TestCapHoldsAcrossACrash(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	h := p.start(runArgs(byIteration(set(101), set(102), pause("agent")+";"+set(90), set(103), set(104), set(1)), 5)...)
	p.await("agent")
	equal(t, "status", p.status().Status, run.Running)
	h.signal(syscall.SIGKILL)
	h.wait()
	equal(t, "status", p.status().Status, run.Interrupted)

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
		strings.Replace(whole, `"version":2`, `"version":7`, 1): "format version 7",
	} {
		p.Write(name, damaged)
		p.hone("status").exits(1, want)
		p.hone("resume", "--iterations", "1").exits(1, want)
		equal(t, "the journal is untouched", p.Read(name) == damaged, true)
	}
}
