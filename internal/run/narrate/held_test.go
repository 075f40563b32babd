package narrate

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/runtest"
)

func TestHeldAttemptsAndLateKeeps(t *testing.T) {
	rows := runtest.Decided()
	var b strings.Builder
	for _, i := range []int{2, 6, 7, 8} {
		b.WriteString(Row(rows[i], "") + "\n")
	}
	b.WriteString(Revision(rows[6:7], "") + "\n" + Revision(rows[2].Group.Members(rows), "") + "\n" + Revision(rows[7:8], "") + "\n")
	b.WriteString(Progress(runtest.Summary(rows)) + "\n")
	Summary(&b, runtest.Summary(rows))
	const want = `   2  keep              850  Inline the lexer (in_group: 2 and 4 together are 3.5% better, 95% interval 2.0% to 5.0%)
   5  keep              881  Skip the copy (kept later: 2.1% better, 95% interval 1.1% to 3.1%)
   6  discard           895  Sort once (not_better: only 0.5% better, 95% interval -2.5% to 3.5%)
   7  held              886  Cache the scope (perhaps 1.5% better, too few pairs for an interval)
Kept 5 after all, at 881: Skip the copy (2.1% better, 95% interval 1.1% to 3.1%)
Kept as a group: 2 and 4 together are 3.5% better (95% interval 2.0% to 5.0%), at 850, on 40 fresh pairs
  4  Intern the names
  2  Inline the lexer
Let go of 6: Sort once (not_better: only 0.5% better, 95% interval -2.5% to 3.5%)
Progress: 7 iterations, 4 kept, 1 held, best 850 from 1000
Run         r1
Goal        Parse faster
Status      running
Result      score: baseline 1000, best 850
Iterations  7; keeps 4, held 1, discards 2, pivots 0
Held        7: Cache the scope (perhaps 1.5% better, too few pairs for an interval)
`
	if b.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", b.String(), want)
	}
}
