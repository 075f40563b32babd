package e2e

import (
	"strings"
	"testing"
)

// noisy prints src/value times ten with about 5% of noise. The noise comes from
// a counter in $T, so that a run with a fixed --seed is reproducible.
var noisy = map[string]string{"noisy.sh": `
read -r v < src/value
n=0; [ ! -e "$T/counter" ] || read -r n < "$T/counter"
sum=0
for _ in 1 2 3; do n=$(( (n * 1103515245 + 12345) % 2147483648 )); sum=$((sum + n / 65536 % 101 - 50)); done
echo $n > "$T/counter"
[ ! -e src/lucky ] || [ -e "$T/was-lucky" ] || { sum=-400; : > "$T/was-lucky"; }
echo "score: $((v * (1000 + sum) / 100))"
`}

func TestNoiseIsNotKeptButARealGainIsEvenAfterALuckySample(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t, noisy)
	comment := `echo "# $HONE_ITERATION" >> src/notes`
	s := p.run(byIteration(comment, comment, comment, ": > src/lucky", set(85)), 5, "--verify", "sh noisy.sh", "--seed", "1").
		exits(0, "Noise is").finishes()

	rows := p.log()
	equal(t, "keeps", s.Keeps, 1)
	equal(t, "last verdict", rows[5].Reason, "improved")
	equal(t, "paired samples", len(rows[5].Candidate), len(rows[5].Incumbent))
	if e := s.Headline.Effect; !e.Bounded || e.Low <= 0 || e.Gain < 0.10 || e.Gain > 0.20 {
		t.Errorf("the headline is %+v, and the true gain is 15%%", e)
	}
}

func TestOneSampleRuleKeepsLuckAndSaysSo(t *testing.T) {
	t.Parallel()
	p := newProject(t, noisy)
	s := p.run(": > src/lucky", 1, "--verify", "sh noisy.sh", "--max-samples", "1").finishes()
	equal(t, "keeps", s.Keeps, 1)
	contains(t, strings.Join(s.Warnings, "\n"), "unconfirmed")
}

func TestSeedsArePairedSoReshufflingLosesAndASmallSteadyGainWins(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t, map[string]string{"src/salt": "1\n"})
	verify := `read -r v < src/value; read -r salt < src/salt; echo "score: $(( (500 + HONE_SEED / salt % 1000) * v ))"`
	p.run(byIteration("echo 7 > src/salt", set(97)), 2, "--verify", verify, "--seed", "1").finishes()
	rows := p.log()
	equal(t, "reshuffled", rows[1].Status, "discard")
	equal(t, "steady gain", rows[2].Status, "keep")
}

func TestEnvironmentThatShiftsBetweenStopAndResumeKeepsNoNoOp(t *testing.T) {
	long(t)
	t.Parallel()
	for _, shift := range []string{"-20", "20"} {
		p := newProject(t)
		p.leave("shift", "0\n")
		p.run(byIteration(set(90), "echo x >> src/notes", set(85)), 1, "--verify", `echo "score: $(( $(cat src/value) + $(cat "$T/shift") ))"`).finishes()
		p.leave("shift", shift+"\n")
		p.hone("resume", "--iterations", "2", "--json").finishes()
		p.wantVerdicts("improved", "not_better", "improved")
	}
}

func TestSlowVerifyScreensWithFewRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, noisy)
	p.run(byIteration(set(110), set(60)), 2, "--verify", "sh noisy.sh", "--measure-time", "1ms", "--seed", "1").finishes()
	rows := p.wantVerdicts("not_better", "improved")
	equal(t, "runs of the loser", rows[1].Samples, 1)
	equal(t, "the winner ran at most three times", len(rows[2].Candidate) <= 3, true)
}
