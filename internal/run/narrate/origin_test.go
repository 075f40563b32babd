package narrate

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/runtest"
)

func TestRowsOfAnAmendedRun(t *testing.T) {
	rows := run.WithLosses(runtest.Amended())
	var b strings.Builder
	for _, i := range []int{0, 1, 2, 5, 9, 10} {
		b.WriteString(Row(rows[i], "s") + "\n")
	}
	b.WriteString(Revision(rows[1:2], "s") + "\n" + Revision(rows[2:3], "s") + "\n" + Proof(rows[5], "s") + "\n")
	const want = `   0  baseline          2 s
   1  keep       was 900 ms  Reuse the buffer (10.0% better, 95% interval 8.0% to 12.0%) [fails the amended contract: the guard exited with code 1]
   2  dropped    was 850 ms  Inline the lexer (dropped by the user)
   4  keep            1.5 s  Intern the names (in_group: 2 and 4 together were 3.5% better before the drop of 2, 95% interval 2.0% to 5.0%)
   8  explored        1.8 s  Use a table (20.0% worse on line 1a)
   9  discard        1.65 s  Unroll (not_better: 10.0% worse) [your retry of attempt 3]
Keep 1 fails the amended contract: the guard exited with code 1
Dropped 2: Inline the lexer (dropped by the user)
2 and 4 together were 3.5% better before the drop of 2 (95% interval 2.0% to 5.0%), on 40 fresh pairs
`
	if b.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", b.String(), want)
	}
}
