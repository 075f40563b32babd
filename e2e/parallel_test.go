package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
)

// sum is a project whose score is the sum of four files.
var sum = map[string]string{
	"src/1": "25\n", "src/2": "25\n", "src/3": "25\n", "src/4": "25\n",
	"score.sh": "t=0; for f in src/[1-4]; do read -r v < $f; t=$((t + v)); done; echo score: $t\n",
}

// meet is a script that waits until the first n iterations are all at work.
func meet(n int) string {
	return fmt.Sprintf(`: > "$T/at.$HONE_ITERATION"; for i in %s; do until [ -e "$T/at.$i" ]; do sleep 0.02; done; done; `, "1 2 3 4"[:2*n-1])
}

func TestParallelWinnersAreReappliedAndMeasuredOneAtATime(t *testing.T) {
	t.Parallel()
	p := newProject(t, sum)
	agent := `cat > "$T/prompt.$HONE_ITERATION"; echo $HONE_SLOT >> "$T/slots"; ` + meet(4) + `echo 20 > src/$HONE_ITERATION`
	verify := `mkdir "$T/measuring" || echo overlap >> "$T/overlaps"; echo >> "$T/verifies"; sh score.sh; rm -r "$T/measuring"`
	s := p.run(agent, 4, "--parallel", "4", "--verify", verify).finishes()

	var values []float64
	for _, row := range p.wantVerdicts("improved", "improved", "improved", "improved") {
		values = append(values, *row.Value)
	}
	// Three to calibrate, a probe, two pairs for the headline, and three for each keep: none had to win twice.
	equal(t, "verifies", strings.Count(p.note("verifies"), "\n"), 3+1+4+4*3)
	equal(t, "values", fmt.Sprint(values), "[100 95 90 85 80]")
	equal(t, "commits", p.Git("rev-list", "--count", "main.."+s.Branch), "4")
	equal(t, "slots", fmt.Sprint(slices.Sorted(strings.FieldsSeq(p.note("slots")))), "[0 1 2 3]")
	equal(t, "overlaps", p.note("overlaps"), "")
	contains(t, p.note("prompt.4"), "Other agents", "take number 4")
}

func TestParallelWinnerThatConflictsGoesBackToItsAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t, sum)
	agent := `cat > "$T/prompt.$HONE_PHASE"; ` + meet(2) + `echo $(($(cat src/1) - HONE_ITERATION)) > src/1`
	s := p.run(agent, 2, "--parallel", "2").finishes()
	p.wantVerdicts("improved", "rework:conflict", "improved")
	equal(t, "best", *s.Best, 97)
	contains(t, p.note("prompt.rework"), "another was kept first", "-25")
}

func TestConflictingWinnerMayReplaceTheKeepOutright(t *testing.T) {
	t.Parallel()
	p := newProject(t, sum)
	// The rework gives the very files that the first try did, but on the new incumbent.
	agent := meet(2) + `case $HONE_ITERATION in 1) echo 20 > src/1;; 2) until [ -e "$T/kept" ]; do sleep 0.02; done; echo 10 > src/1;; esac`
	s := p.run(agent, 2, "--parallel", "2", "--on-keep", `: > "$T/kept"`).finishes()
	p.wantVerdicts("improved", "rework:conflict", "improved")
	equal(t, "best", *s.Best, 85)
}

func TestParallelAgentsOvershootABudgetNoFurtherThanOne(t *testing.T) {
	t.Parallel()
	s := newProject(t).run("echo idea; "+report(`{"tokens":100}`), 20, "--parallel", "4", "--max-tokens", "650").ends(0, run.BudgetReached)
	equal(t, "tokens", s.Tokens, 700)
}

func TestTunerSearchesWhatTheAgentMarks(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/code.sh": "size=9\n"})
	agent := `cat > "$T/prompt.$HONE_ITERATION"; echo idea; ` + report(`{"tokens":100}`) +
		`; [ $HONE_ITERATION != 1 ] || echo 'size=4 # hone:tune 1..4' > src/code.sh`
	s := p.run(agent, 5, "--tune", "--verify", `. src/code.sh; echo "score: $size"`).finishes()

	var tuned []bool
	for _, row := range p.log()[1:] {
		tuned = append(tuned, row.Tuned)
	}
	equal(t, "tuned", fmt.Sprint(tuned), "[false true true true false]")
	equal(t, "best and tokens", fmt.Sprint(*s.Best, s.Tokens), "1 200")
	contains(t, p.note("prompt.1"), "hone:tune")
}

func TestAgentIsToldOfItsBadMarker(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/code.sh": "size=9\n"})
	p.run(byIteration("echo 'size=5 # hone:tune 1..4' > src/code.sh"), 2, "--tune", "--verify", `. src/code.sh; echo "score: $size"`).finishes()
	contains(t, p.note("prompt.2.modify"), "bad marker", "src/code.sh:1")
}

func TestParallelTunerKeepsItsBestTrial(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/code.sh": "size=9 # hone:tune 1..9\n"})
	s := p.hone("run", "less", "--metric", "score", "--direction", "lower", "--scope", "src", "--verify", `. src/code.sh; echo "score: $size"`,
		"--agent", "tune", "--parallel", "8", "--seed", "1", "--yes", "--json").finishes()
	equal(t, "best", *s.Best, 1)
	for _, row := range p.log()[1:] {
		equal(t, "the reason for "+row.Description+" is a verdict", row.Reason == run.Improved || row.Reason == run.NotBetter, true)
	}
}

func TestAgentThatStartsAgainIsSentToAnIdeaOfItsOwn(t *testing.T) {
	t.Parallel()
	p := newProject(t, sum)
	// Iteration 3 starts in the slot of iteration 1, while iteration 2 is still choosing.
	agent := `cat > "$T/prompt.$HONE_ITERATION"; echo idea; : > "$T/at.$HONE_ITERATION"
		until [ -e "$T/at.$((HONE_ITERATION < 3 ? HONE_ITERATION + 1 : 3))" ]; do sleep 0.02; done`
	p.run(agent, 3, "--parallel", "2").finishes()
	contains(t, p.note("prompt.2"), "take number 2")
	contains(t, p.note("prompt.3"), "take number 1")
}
