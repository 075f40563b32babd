package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
)

// counting is real work, timed by the processor's clock. Each file under src/steps scales it.
var counting = map[string]string{"src/steps/0": "", "bench.sh": `
work=20000
for step in src/steps/*; do . "./$step"; done
i=0
while [ $i -lt $work ]; do i=$((i + 1)); done
`}

// typicalGain is the logarithm of what an agent's idea saves: four in ten help, most by under 2%.
func typicalGain(random *rand.Rand) float64 {
	roll := random.Float64()
	for _, band := range []struct{ share, low, high float64 }{
		{0.04, 0.05, 0.15}, {0.10, 0.02, 0.05}, {0.26, 0.003, 0.02}, {0.25, -0.03, -0.003}, {0.05, -0.2, -0.05},
	} {
		roll -= band.share
		if roll < 0 {
			return band.low + (band.high-band.low)*random.Float64()
		}
	}
	return 0
}

// BenchmarkNight is the simulated night of package loop through the binary, with
// 60 attempts and every time a fortieth of what it is there.
func BenchmarkNight(b *testing.B) {
	const attempts = 60
	var offered, gained, keeps, useless, noise, nights float64
	for b.Loop() {
		random := rand.New(rand.NewPCG(uint64(nights), 1))
		gains := make([]float64, attempts+1)
		var agent strings.Builder
		agent.WriteString("sleep 3; case $HONE_ITERATION in\n")
		for n := 1; n <= attempts; n++ {
			gains[n] = typicalGain(random)
			offered += max(gains[n], 0)
			fmt.Fprintf(&agent, "%d) echo 'work=$((work * %.0f / 100000))' > src/steps/%d;;\n", n, 1e5*math.Exp(-gains[n]), n)
		}
		agent.WriteString("esac; echo step")

		p := newProject(b, counting)
		// It takes longer than the harness waits for a test's run.
		args := runArgs(agent.String(), attempts, "--metric", "cpu", "--verify", ". ./bench.sh", "--measure-time", "3s", "--max-pivots", "0")
		if output, err := p.command(args...).CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		s := p.status()
		nights, noise = nights+1, noise+s.Noise
		for _, row := range run.Keeps(p.log()) {
			keeps, gained = keeps+1, gained+gains[row.Iteration]
			if gains[row.Iteration] <= 0 {
				useless++
			}
		}
	}
	b.ReportMetric(100*gained/offered, "%gain-kept")
	b.ReportMetric(keeps/nights, "keeps/night")
	b.ReportMetric(useless/nights, "useless-keeps/night")
	b.ReportMetric(100*noise/nights, "%noise")
}
