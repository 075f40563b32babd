package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone/internal/land"
)

// settingsOf is a project whose verify and guard are scripts over the variables in src/settings.
func settingsOf(settings, verify, guard string) map[string]string {
	return map[string]string{
		"src/settings": strings.ReplaceAll(settings, " ", "\n") + "\n",
		"score.sh":     ". ./src/settings\n" + verify + "\n",
		"check.sh":     ". ./src/settings\n" + guard + "\n",
	}
}

// assign is a script that changes lines of src/settings, given as name=value.
func assign(lines ...string) string {
	var cases strings.Builder
	for _, line := range lines {
		name, _, _ := strings.Cut(line, "=")
		fmt.Fprintf(&cases, "%s=*) echo %s;; ", name, line)
	}
	return `while read -r l; do case $l in ` + cases.String() + `*) echo "$l";; esac; done < src/settings > next; mv next src/settings`
}

func removals(r land.Result) string {
	var reasons []string
	for _, removal := range r.Pruning {
		reasons = append(reasons, fmt.Sprint(removal.Iterations, " ", removal.Reason))
	}
	return strings.Join(reasons, ", ")
}

func TestPruneDropsExactlyTheKeepThatALaterOneMadeUseless(t *testing.T) {
	t.Parallel()
	// The cache only helps the scan, which the index replaces.
	p := landingProject(t, settingsOf("cache=0 index=0 batch=0", `echo "score: $(( (index ? 10 : cache ? 60 : 80) + (batch ? 15 : 20) ))"`, "true"))
	s := p.run(byIteration(assign("cache=1"), assign("batch=1"), assign("index=1")), 3).finishes()
	equal(t, "keeps", s.Keeps, 3)

	var r land.Result
	p.hone("land", "--prune", "--json").exits(0, "at most 12 runs of verify", "the budget is 30m").decode(&r)
	equal(t, "removals", removals(r), "[1] no_worse, [2] worse, [3] worse")
	equal(t, "commits", landed(r), "[[2] [3]]")
	equal(t, "settings", p.Git("show", r.Branch+":src/settings"), "cache=0\nindex=1\nbatch=1")
	equal(t, "gain", [2]float64{r.Gain.Start, r.Gain.Final}, [2]float64{*s.Baseline, *s.Best})
	contains(t, p.message(r.Commits[0].ID), "Attempt 2: 6.2% better (exact)", "without it and what was dropped before: 20.0% worse (exact)")

	r = p.land(0, land.Ready, "", "--prune", "--prune-budget", "1ms", "--squash")
	equal(t, "removals", removals(r), "[1] budget_spent, [2] budget_spent, [3] budget_spent")
	equal(t, "squashed", landed(r), "[[1 2 3]]")
	contains(t, p.message(r.Branch), "perf: Lower the score", "Attempt 1 (idea 1): 20.0% better", "score 100 → 25")
	equal(t, "difference from the run", p.Git("diff", string(s.Head), r.Branch), "")

	// On this target two changes are worth 3% each, and the margin has room for one.
	p.Commit("Reweigh", map[string]string{"score.sh": `. ./src/settings; echo "score: $((206 - 3*cache - 3*batch - 100*index))"`})
	r = p.land(0, land.Ready, "", "--prune", "--prune-margin", "5%")
	equal(t, "removals", removals(r), "[1] no_worse, [2] worse, [3] worse")
	equal(t, "score", r.Gain.Final, 103)
}

func TestPruneKeepsWhatEarnsItsPlaceInAnotherWay(t *testing.T) {
	long(t)
	t.Parallel()
	// Once z is set, no other setting moves the score, but each has a use.
	p := landingProject(t, settingsOf("g=0 c=0 h=0 a=0 b=0 t=0 z=0",
		`echo "score: $((z ? 10 : 100 - g - c - h - a - b))"; echo "memory: $((z > c ? 9 : 1))"; echo "size: $((5 - t))"`, "[ $z -le $g ]"))
	p.run(byIteration(assign("g=1"), assign("c=1"), assign("h=1"), assign("a=1", "b=1"), assign("t=1"), assign("z=1", "b=2")), 6,
		"--constraint", "memory<=5", "--tie-break", "size", "--holdout", ". ./src/settings; [ $z -le $h ]").finishes()
	r := p.land(0, land.Ready, "", "--prune")
	equal(t, "removals", removals(r), "[1] guard_failed, [2] constraint_failed, [3] holdout_failed, [4] conflict, [5] tie_break, [6] worse")
	equal(t, "commits", len(r.Commits), 6)
	contains(t, p.message(r.Commits[4].ID), "kept on a tie-break", "size 4 → 5")
}

func TestLandFoldsTheTunersKeeps(t *testing.T) {
	t.Parallel()
	p := landingProject(t, map[string]string{"src/value": "v=100 # hone:tune 1..100\n", "score.sh": ". ./src/value; echo \"score: $v\"\n"})
	s := p.hone("run", "Lower the score", "--metric", "score", "--direction", "lower", "--verify", "sh score.sh", "--scope", "src",
		"--agent", "tune", "--iterations", "5", "--seed", "1", "--yes", "--json").finishes()
	if s.Keeps < 2 {
		t.Fatalf("%d keeps leave nothing to fold", s.Keeps)
	}
	r := p.land(0, land.Ready, "", "--prune")
	equal(t, "commits", p.Git("log", "--format=%s", "main.."+r.Branch), fmt.Sprintf("perf: tune v 100 → %v", *s.Best))
	contains(t, strings.Join(r.Warnings, "\n"), "no guard")
}
