package term

import (
	"fmt"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/runtest"
)

func TestTheFooterFollowsLateKeeps(t *testing.T) {
	held, decided := runtest.Held(), runtest.Decided()
	p := &progress{}
	for _, row := range held {
		p.plot(row)
	}
	before := *p
	drawn := fmt.Sprint(before.points)
	for _, row := range []run.Row{decided[6], decided[5], decided[2], decided[7]} {
		p.replot(row)
	}
	same(t, fmt.Sprint(p.points), "[{0 1000 baseline} {1 900 keep} {3 930 discard} {6 895 discard} {7 886 held} {5 881 keep} {2 850 keep}]")
	same(t, fmt.Sprint(before.points), drawn) // a frame may still be drawing the copy
	s := runtest.Summary(decided)
	p.update(s, noon)
	same(t, shown(p.totals(noon, 79)), "  7 done · 4 kept, 1 held · 0s in\n")
	same(t, shown(rowLines(held[2], s, 120)), "   2  held            882  Inline the lexer  → perhaps 2.0% better (95% interval 1.0% worse to 5.0% better)\n")
}
