package loop_test

import (
	"math"
	"strings"
	"testing"

	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/bartest"
)

func suiteOf(ideas ...idea) scenario {
	return scenario{attempts: len(ideas), verify: 1, cases: 32, noise: gaussian(0.05), idea: listed(ideas...), adjust: func(c *contract.Contract) {
		c.Metric, c.Measuring.Constraints = "time#geomean", []string{"each<=+2%"}
	}}
}

func TestFasterOverallAndNothingSlower(t *testing.T) {
	t.Parallel()
	n := runs(20, 200)
	bartest.AtLeast(t, "5% on every case, kept", suiteOf(faster(0.05)).average(n, keeps(1)), 0.95)
	oneUnmoved := idea{gain: 0.053, hurts: 0.053}
	bartest.AtLeast(t, "5% with one case unmoved, kept and its slack stated", suiteOf(oneUnmoved).average(n, func(s *sim) float64 {
		return keeps(1)(s) * count(strings.Contains(s.row(1).Detail, "each<=+2%") && len(s.row(1).JudgedCases()) == 32)
	}), 0.95)
	oneSlower := idea{gain: 0.056, hurts: 0.056 + math.Log(1.1)}
	bartest.AtLeast(t, "5% with one case 10% slower, refused by name", suiteOf(oneSlower).average(n, func(s *sim) float64 {
		return count(s.row(1).Reason == run.ConstraintFailed && strings.HasPrefix(s.row(1).Detail, "case0 is"))
	}), 0.9)
}

func TestSmallLossesInOneCaseDoNotAddUp(t *testing.T) {
	t.Parallel()
	sc := suiteOf(repeated(10, idea{gain: 0.05, hurts: 0.065})...)
	bartest.AtMost(t, "keeps that each cost one case 1.5%", sc.average(runs(2, 100), keptCount), 5)
}
