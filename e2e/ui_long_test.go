//go:build browser

package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/journal"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text/sha"
)

const manyAttempts = 5000

// simulation answers the real machine's actions with made-up timings, because
// measuring so many attempts would take minutes. Its commits are real.
type simulation struct {
	random *rand.Rand
	// commits are those that no action has made yet.
	commits []string
	seconds map[string]float64
}

// simulatedProject returns a project whose one run has made manyAttempts.
func simulatedProject(t testing.TB) *project {
	p := newProject(t)
	var stream strings.Builder
	for i := range 2 * manyAttempts {
		fmt.Fprintf(&stream, "commit refs/hone/long/all\ncommitter a <a@localhost> 0 +0000\ndata 0\nM 644 inline value\ndata <<END\n%d\nEND\n", i)
	}
	p.leave("stream", stream.String())
	commits := p.Sh(`git fast-import --quiet < "` + p.scratch + `/stream"; git rev-list refs/hone/long/all`)
	s := simulation{rand.New(rand.NewPCG(1, 2)), strings.Fields(commits), map[string]float64{p.Head(): 2}}
	c := contract.Contract{
		Goal: "A simulated long run", Metric: "time", Direction: run.Lower, Verify: "true", Start: sha.Commit(p.Head()),
		Iterations: manyAttempts, Parallel: 1, Measuring: contract.Measuring{Time: time.Minute},
	}
	stored, err := store.InRepository(p.Path(".git")).Create("long", loop.RunKind, c)
	if err == nil {
		err = s.drive(loop.New(c), stored.Journal())
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (s *simulation) drive(m *loop.Machine, path string) error {
	end, err := journal.Read(path, journal.Position{}, m.Apply)
	if err != nil {
		return err
	}
	w, err := journal.Continue(path, end)
	if err != nil {
		return err
	}
	now := time.Date(2030, 1, 1, 22, 0, 0, 0, time.UTC)
	emit := func(e loop.Event) error {
		now = now.Add(time.Second)
		e.Time = now
		return errors.Join(m.Apply(e), w.Append(e))
	}
	err = emit(loop.Event{Control: &run.Control{Kind: run.Opened}})
	for ready := m.Ready(); len(ready) > 0 && err == nil; ready = m.Ready() {
		a := ready[0]
		err = errors.Join(emit(loop.Event{Started: &a}), emit(loop.Event{Finished: &run.Finished[loop.Outcome]{ID: a.ID, Outcome: s.outcome(a)}}))
	}
	return errors.Join(err, w.Close())
}

func (s *simulation) newCommit() string {
	commit := s.commits[0]
	s.commits = s.commits[1:]
	return commit
}

func (s *simulation) outcome(a loop.Action) (o loop.Outcome) {
	switch a.Kind {
	case loop.Modify:
		commit := s.newCommit()
		s.seconds[commit] = s.seconds[string(a.Base)] * (1.01 + 0.06*s.random.ExpFloat64())
		o.Spend = run.Spend{Tokens: 9000}
		o.Proposal = &loop.Proposal{
			Commit: sha.Commit(commit), Tree: commit, Files: []string{"src/value"},
			Hypothesis: fmt.Sprintf("Idea %d: hoist the lookup out of the inner loop and reuse its buffer", a.Iteration),
		}
		if roll := s.random.IntN(100); roll == 0 {
			s.seconds[commit] = s.seconds[string(a.Base)] * (0.99 - 0.03*s.random.Float64())
		} else if roll == 1 {
			o.Proposal.Commit, o.Fault = "", &run.Fault{Reason: run.OutOfScope, Detail: "it changed score.sh"}
		}
	case loop.Combine:
		parent := a.Base
		for _, change := range a.Changes {
			commit := s.newCommit()
			s.seconds[commit] = s.seconds[string(parent)] * s.seconds[string(change.Commit)] / s.seconds[string(change.Parent)]
			o.Links, parent = append(o.Links, loop.Change{Iteration: change.Iteration, Commit: sha.Commit(commit), Parent: parent}), sha.Commit(commit)
		}
	case loop.Sample:
		for _, take := range a.Takes {
			o.Readings = append(o.Readings, bench.Reading{
				Sample: judge.Sample{Value: s.seconds[string(take.Commit)] * (1 + 0.01*s.random.NormFloat64()), Seconds: 1},
				Form:   &bench.Form{Pins: make([]metric.Pin, 1), Units: map[string]string{"time": "s"}},
			})
		}
	default:
	}
	return o
}

func TestBrowserHandlesALongRun(t *testing.T) {
	b := newTab(t)
	p := simulatedProject(t)
	// The baseline and each attempt have a mark, and so has each step that came late.
	marks := manyAttempts + 1
	for _, row := range p.log() {
		if row.Late != nil && (row.Group == nil || row.Completes()) {
			marks++
		}
	}
	for name, address := range p.pages() {
		t.Log(name)
		b.open(address)
		b.shows(".figures", "5,000")
		b.shows(".headline", "95% interval")
		equal(t, "marks in the chart", b.eval(`[...document.querySelectorAll("#plot path:not(.best, .band, .fresh)")]
			.reduce((sum, path) => sum + path.getAttribute("d").split("M").length - 1, 0)`), fmt.Sprint(marks))
		b.click("#tree-title")
		equal(t, "the tree fits a few screens", b.eval(`(h => h > 200 && h < 2000)(document.querySelector(".tree").offsetHeight)`), "true")
		b.click("#more")
		b.shows("#shown", "225 of 5,001")
		b.press("/1234:" + kb.Tab + kb.Enter)
		b.shows("#detail", "Attempt 1234", "Idea 1234")
		equal(t, "the console", b.console.String(), "")
	}
}

// BenchmarkInteractive times a long run's page from navigation until a click on
// an attempt has shown it. Each dashboard is new, and has the journal to fold.
func BenchmarkInteractive(b *testing.B) {
	p := simulatedProject(b)
	for _, name := range []string{"dashboard", "report"} {
		b.Run(name, func(b *testing.B) {
			page := newTab(b)
			for b.Loop() {
				b.StopTimer()
				address := p.pages()[name]
				b.StartTimer()
				page.open(address)
				page.click("#entry-5000")
				page.shows("#detail", "Attempt 5000")
			}
			if each := b.Elapsed() / time.Duration(b.N); each > 2*time.Second {
				b.Errorf("interactive after %s; the bar is 2s", each)
			}
		})
	}
}
