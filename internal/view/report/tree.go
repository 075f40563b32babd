package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// These keep the tree of a long run to a few screens. The list of attempts has them all.
const (
	maxLeaves = 15
	maxKnots  = 10
	// leastHidden is the fewest that are worth hiding, since saying so takes room too.
	leastHidden = 4
)

// excess returns how many of the oldest to hide, so that about limit are left.
func excess(count, limit int) int {
	if count-limit < leastHidden {
		return 0
	}
	return count - limit
}

// tree is a run's attempts by what each was built on. The trunk is the branch, oldest first.
type tree struct {
	// Older are the knots behind a fold.
	Older, Knots []*knot
	// Open marks a tree that tells more than the list of keeps does.
	Open bool
}

// OlderLines counts the strands behind the fold.
func (t *tree) OlderLines() (n int) {
	for _, k := range t.Older {
		n += len(k.Strands)
	}
	return n
}

// knot is a commit that is on the branch, or once was.
type knot struct {
	leaf
	About string
	// Leaves are the newest attempts on it that were not kept, and Omitted counts the others.
	Leaves  []leaf
	Omitted int
	Strands []*strand
}

// leaf is an attempt. Iteration is -1 for a person's commit.
type leaf struct {
	Iteration             int
	Group, Verdict, Title string
	// Aside marks a step that its line went on without.
	Aside bool
}

// strand is a line of an excursion.
type strand struct {
	Name, Strategy string
	// From names what it began on.
	From  string
	Steps []leaf
	// Joins marks the strand whose last step is the next knot.
	Joins bool
	// Moved marks one that is drawn beside a later knot than it began on, in order to join.
	Moved bool
	on    *knot
}

// grower builds a tree from rows in the order of deciding.
type grower struct {
	summary run.Summary
	knots   []*knot
	// at finds a knot by its commit. An amendment rewrites those, and then the newest knot of the time is right.
	at      map[sha.Commit]*knot
	strands map[string]*strand
	// byHand has a person's commits, by the keep that follows them, or 0 for those at the tip.
	byHand map[int][]loop.Link
	open   bool
}

// treeOf returns nil for a run without attempts, or whose attempts have no parents.
func treeOf(s run.Summary, rows []run.Row, chain []loop.Link) *tree {
	if s.Imported || len(rows) < 2 || rows[0].Status != run.Baseline {
		return nil
	}
	g := &grower{summary: s, at: map[sha.Commit]*knot{}, strands: map[string]*strand{}, byHand: map[int][]loop.Link{}}
	for _, link := range chain {
		if link.ByHand() {
			g.byHand[0] = append(g.byHand[0], link)
		} else if len(g.byHand[0]) > 0 {
			g.byHand[link.Iteration], g.byHand[0] = g.byHand[0], nil
		}
	}
	for _, row := range rows {
		g.add(row)
	}
	g.addByHand(0)
	for _, k := range g.knots {
		k.Omitted = excess(len(k.Leaves), maxLeaves)
		k.Leaves = k.Leaves[k.Omitted:]
	}
	older := excess(len(g.knots), maxKnots)
	return &tree{g.knots[:older], g.knots[older:], g.open}
}

func (g *grower) add(row run.Row) {
	l := leaf{Iteration: row.Iteration, Group: group(g.summary, row), Verdict: verdict(g.summary, row), Title: text.Line(title(row), 120)}
	onTrunk := leads(row) || row.Reason == run.Dropped
	// An attempt may have been built on a person's commit that no keep has followed yet.
	for next, links := range g.byHand {
		if len(g.knots) > 0 && slices.ContainsFunc(links, func(link loop.Link) bool { return link.Commit == row.Base }) {
			g.addByHand(next)
		}
	}
	if row.Status == run.Keep {
		g.addByHand(row.Iteration)
	}
	switch {
	case row.Step != nil:
		g.addStep(row, l, onTrunk)
	case !onTrunk:
		k := g.parent(row)
		k.Leaves = append(k.Leaves, l)
	}
	if onTrunk {
		g.addKnot(&knot{leaf: l, About: g.about(row)}, row.Commit)
		g.open = g.open || row.Reason == run.Dropped
	}
}

func (g *grower) addKnot(k *knot, commit sha.Commit) {
	g.knots = append(g.knots, k)
	if commit != "" {
		g.at[commit] = k
	}
}

func (g *grower) addByHand(next int) {
	for _, link := range g.byHand[next] {
		subject, _, _ := strings.Cut(link.Message, "\n")
		about := fmt.Sprintf("your commit %.10s, which hone did not judge", link.Commit)
		g.addKnot(&knot{leaf: leaf{Iteration: -1, Group: "by-hand", Title: text.Line(subject, 120)}, About: about}, link.Commit)
		g.open = true
	}
	delete(g.byHand, next)
}

func (g *grower) newest() *knot { return g.knots[len(g.knots)-1] }

func (g *grower) parent(row run.Row) *knot {
	if k := g.at[row.Base]; k != nil {
		return k
	}
	// A line may begin on an earlier keep, which keeps its number when its commit is rewritten.
	if i := slices.IndexFunc(g.knots, func(k *knot) bool { return row.Step != nil && k.Iteration == row.Step.From }); i >= 0 {
		return g.knots[i]
	}
	return g.newest()
}

func (g *grower) addStep(row run.Row, l leaf, promoted bool) {
	s := g.strands[row.Step.Line]
	if s == nil {
		s = &strand{Name: row.Step.Line, Strategy: row.Step.Strategy, From: narrate.Parent(row.Step.From), on: g.parent(row)}
		g.strands[s.Name], s.on.Strands, g.open = s, append(s.on.Strands, s), true
	}
	l.Aside = !promoted && !row.Step.Followed
	s.Steps = append(s.Steps, l)
	if promoted { // it is drawn last before its knot, so that the two can be joined
		s.on.Strands = slices.DeleteFunc(s.on.Strands, func(other *strand) bool { return other == s })
		s.on, s.Joins, s.Moved = g.newest(), true, s.on != g.newest()
		s.on.Strands = append(s.on.Strands, s)
	}
}

func (g *grower) about(row run.Row) string {
	parts := []string{reading(row, g.summary.Unit)}
	switch {
	case row.Reason == run.Dropped:
		parts = []string{"off the branch: " + text.Line(row.Detail, 120)}
	case row.Group != nil && !row.Completes():
		parts = []string{"kept in a group"}
	case row.Group != nil:
		parts = append(parts, "completes its group")
	case row.Step != nil:
		parts = append(parts, briefEffect(row), "line "+row.Step.Line+" as one change")
	default:
		parts = append(parts, briefEffect(row), narrate.Offer(row))
	}
	if row.Fails != "" {
		parts = append(parts, narrate.FailsNow)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// tree is treeOf with the messages of a person's commits masked.
func (r *Run) tree() *tree {
	chain := r.view.Chain()
	for i := range chain {
		clean(r.site, &chain[i].Message)
	}
	return treeOf(r.Summary, r.log().verdicts, chain)
}
