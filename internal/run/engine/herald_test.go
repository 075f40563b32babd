package engine

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/runtest"
)

type reviser struct {
	rows    []run.Row
	revised []int
}

func (r *reviser) Summary() run.Summary { return run.Summary{} }
func (r *reviser) Rows() []run.Row      { return r.rows }
func (r *reviser) Revised() []int       { return r.revised }

type listener struct {
	Watcher
	heard []string
}

func (l *listener) Row(row run.Row, _ run.Summary) {
	l.heard = append(l.heard, fmt.Sprint("new ", row.Iteration))
}

func (l *listener) Revised(rows []run.Row, _ run.Summary) {
	var iterations []int
	for _, row := range rows {
		iterations = append(iterations, row.Iteration)
	}
	l.heard = append(l.heard, fmt.Sprintf("%s %v", rows[0].Reason, iterations))
}

func TestEachVerdictIsAnnouncedOnce(t *testing.T) {
	held, decided := runtest.Held(), runtest.Decided()
	// Each step changes the rows at these indices. A negative one gets only a new estimate.
	for name, steps := range map[string][][]int{
		"one at a time": {{-2}, {-6}, {6}, {6}, {5}, {2}, {-8}, {7}},
		"all at once":   {{-2}, {6, 5, 2, 2, 7, -8}},
	} {
		for _, resumes := range []bool{false, true} {
			r, l := &reviser{rows: slices.Clone(held[:8])}, &listener{}
			h := newHerald(r)
			r.rows = append(r.rows, held[8])
			h.announce(l, run.Summary{})
			for _, step := range steps {
				if resumes {
					h = newHerald(r)
				}
				for _, i := range step {
					if i < 0 {
						r.rows[-i].Value, r.revised = new(1.0), append(r.revised, -i)
					} else {
						r.rows[i], r.revised = decided[i], append(r.revised, i)
					}
				}
				h.announce(l, run.Summary{})
			}
			if want := []string{"new 7", "improved [5]", "in_group [4 2]", "not_better [6]"}; !slices.Equal(l.heard, want) {
				t.Errorf("%s, resuming %v: heard %q, want %q", name, resumes, l.heard, want)
			}
		}
	}
}
