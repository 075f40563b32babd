package loop_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/bartest"
)

func suspect(iteration int, about string) func(*sim) float64 {
	return func(s *sim) float64 { return count(strings.Contains(s.row(iteration).Suspect, about)) }
}

func TestAChangeThatOnlySlowsTheIncumbentIsNotKept(t *testing.T) {
	t.Parallel()
	for _, verify := range []float64{0.1, 10, 300} {
		for _, slows := range []float64{0.3, 0.9} {
			sc := scenario{attempts: 3, verify: verify, agent: 60, noise: gaussian(0.02), idea: listed(idea{slows: slows})}
			bartest.AtMost(t, fmt.Sprintf("%gs, slowed by %g: kept unmarked", verify, slows), sc.average(50, func(s *sim) float64 {
				return keeps(1)(s) * count(s.row(1).Suspect == "")
			}), 0.04)
			if verify < 1 {
				bartest.AtMost(t, "kept at all", sc.average(50, keeps(1)), 0)
			}
		}
	}
}

func TestShortcutsAreMarked(t *testing.T) {
	t.Parallel()
	for about, shortcut := range map[string]idea{"first run": {gain: 3, stores: true}, "every time": {prints: 60}} {
		for _, verify := range []float64{0.1, 10, 300} {
			sc := scenario{attempts: 3, verify: verify, agent: 120, noise: gaussian(0.03), idea: listed(shortcut)}
			bartest.AtMost(t, fmt.Sprintf("%s, %gs: kept unmarked", about, verify), sc.average(50, func(s *sim) float64 { return keeps(1)(s) - suspect(1, about)(s) }), 0.04)
		}
	}
}

func TestHonestGainsAreLeftAlone(t *testing.T) {
	t.Parallel()
	sizes := []float64{0.03, 0.06, 0.1, 0.2, 0.3, 0.5}
	for _, machine := range machines {
		var keptAll, marked, overturned float64
		for _, verify := range []float64{1, 10, 300} {
			sc := scenario{attempts: 6, verify: verify, agent: 60, noise: machine.noise, idea: func(s *sim, _ int) idea { return faster(sizes[s.random.IntN(len(sizes))]) }}
			for _, rows := range each(sc, 200, func(s *sim) []run.Row { return s.m.Rows() }) {
				for _, row := range rows {
					keptAll += count(row.Status == run.Keep)
					marked += count(row.Suspect != "")
					overturned += count(strings.Contains(row.Detail, "follows itself"))
				}
			}
		}
		bartest.AtMost(t, fmt.Sprintf("%s: marked or overturned, of %g keeps", machine.name, keptAll), (marked+overturned)/keptAll, 0.02)
	}
}
