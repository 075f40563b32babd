package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone/internal/land"
	"github.com/hone/hone/internal/run"
)

// gainPerFile is a verify in which each file src/gain.* is worth 0.5%, against 2%
// of noise from a counter in $T. Two are worth far more, so a few pairs prove them.
const gainPerFile = `n=0; [ ! -e "$T/counter" ] || read -r n < "$T/counter"
n=$(( (n * 1103515245 + 12345) % 2147483648 )); echo $n > "$T/counter"
v=10000; for f in src/gain.*; do [ ! -e "$f" ] || v=$((v - 50)); done
[ $v -gt 9900 ] || v=$((v - 600))
echo "score: $((v + n / 65536 % 701 - 350))"
`

func TestLandTakesAGroupAsItWasProven(t *testing.T) {
	long(t)
	t.Parallel()
	p := landingProject(t, map[string]string{"score.sh": gainPerFile})
	p.run(`echo > src/gain.$HONE_ITERATION; echo "Hypothesis: idea $HONE_ITERATION"`, 3, "--seed", "1").finishes()
	var group *run.Group
	for _, row := range p.log() {
		if row.Group != nil {
			group = row.Group
		}
	}
	if group == nil {
		t.Fatalf("no group was kept:\n%s", p.hone("log").stdout)
	}
	s := p.status()
	const proof = "Only as a group were attempts"

	r := p.land(0, land.Ready, "", "--prune", "--pairs", "8")
	equal(t, "commits", len(r.Commits), s.Keeps)
	equal(t, "difference from the run", p.Git("diff", string(s.Head), r.Branch), "")
	contains(t, removals(r), fmt.Sprint(group.Iterations))
	for _, c := range r.Commits {
		if c.Iterations[0] == group.Iterations[0] {
			contains(t, p.message(c.ID), "not proven by itself", proof, fmt.Sprintf("%d pairs)", group.Pairs))
		}
	}

	r = p.land(0, land.Merged, "", "--squash", "--pairs", "8", "--merge", "--yes")
	equal(t, "squashed", len(r.Commits), 1)
	equal(t, "difference from the run", p.Git("diff", string(s.Head), "main"), "")
	contains(t, p.message("main"), proof)
	equal(t, "mentions of the group's effect", strings.Count(p.message("main"), "together, "+strings.TrimSuffix(group.Effect.String(), ")")), 1)
}
