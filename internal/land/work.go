package land

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// work is what landing needs of a kind of run.
type work interface {
	// changes returns the run's own, oldest first.
	changes() []change
	// refine tidies and prunes a series that stands on the target.
	refine(context.Context, series) (series, error)
	// gate fills in the result's evidence, or returns a *failure.
	gate(context.Context, series) error
	// title is the subject of a squashed commit and of a pull request.
	title() string
}

// change is one commit to be.
type change struct {
	// from and to are the commits that it lies between.
	from, to sha.Commit
	subject  string
	// keeps are the rows of a metric run that it holds. Any other change has a body.
	keeps []run.Row
	body  string
	// author is set for a person's own commit, whose message stays as it is.
	author string
	// groundwork marks what the run began on.
	groundwork bool
	// removal is set once pruning has considered it.
	removal *Removal
}

func (c change) iterations() []int { return iterationsOf(c.keeps) }

func iterationsOf(rows []run.Row) (iterations []int) {
	for _, row := range rows {
		iterations = append(iterations, row.Iteration)
	}
	return iterations
}

func (c change) String() string {
	if len(c.keeps) > 0 {
		return text.Numbered("attempt", c.iterations())
	}
	return fmt.Sprintf("%q", c.subject)
}

// names lists changes, with their attempts together.
func names(changes []change) string {
	var iterations []int
	var others []string
	for _, c := range changes {
		iterations = append(iterations, c.iterations()...)
		if len(c.keeps) == 0 {
			others = append(others, c.String())
		}
	}
	if len(iterations) > 0 {
		others = slices.Insert(others, 0, text.Numbered("attempt", iterations))
	}
	return text.List(others)
}

// series is a chain of changes, each made on the one before.
type series struct {
	onto    sha.Commit
	changes []change
}

func (s series) tip() sha.Commit {
	if len(s.changes) == 0 {
		return s.onto
	}
	return s.changes[len(s.changes)-1].to
}

// split parts the groundwork of a metric run from its keeps, and what a person put among them.
func (s series) split() (groundwork, keeps series) {
	n := slices.IndexFunc(s.changes, func(c change) bool { return !c.groundwork })
	if n < 0 {
		n = len(s.changes)
	}
	groundwork = series{s.onto, s.changes[:n:n]}
	return groundwork, series{groundwork.tip(), s.changes[n:]}
}

func (l *Landing) readWork(context.Context) (err error) {
	switch m := l.view.Record.(type) {
	case *loop.Machine:
		l.work = newMetricRun(l, m)
	case *task.Machine:
		l.work, err = newTaskRun(l, m)
	case *refine.Machine:
		err = fmt.Errorf("refinement %s has made no commits: only one that hands off to hone task does. `hone status` says how it stands, and --run names another", l.run.ID)
	default:
		err = fmt.Errorf("run %s is of kind %q, which has no commits of its own; name a metric run or a task with --run (`hone status --all` lists them)",
			l.run.ID, l.run.Header.Kind)
	}
	return err
}

// gather returns all that is to be landed, oldest first.
func (l *Landing) gather(ctx context.Context) ([]change, error) {
	start, own := l.view.Summary().Start, l.work.changes()
	named := []sha.Commit{start}
	for _, c := range own {
		named = append(named, c.from, c.to)
	}
	// These reach git as arguments, and a journal may have come with the repository.
	for _, commit := range named {
		if !commit.Valid() {
			return nil, fmt.Errorf("the run's journal names %.60q, which is not a commit", commit)
		}
	}
	edited, err := l.editedBranch(ctx)
	if err != nil {
		return nil, err
	}
	nothing := fmt.Sprintf("run %s kept no change", l.named.ID)
	if edited != nil {
		var standing []change
		start, standing, err = l.asItStands(ctx, edited.Tip, start, own)
		if err != nil {
			return nil, err
		}
		l.describeEdits(edited.Name, own, standing)
		own, nothing = standing, edited.Name+" holds no change of its own any more"
	}
	changes, err := l.groundwork(ctx, start)
	if _, metric := l.work.(*metricRun); err == nil && len(own) == 0 && (metric || len(changes) == 0) {
		return nil, fail(NothingKept, nothing+", so there is nothing to land")
	}
	return append(changes, own...), err
}

// groundwork returns what the run stood on, and the target lacks, from hone's
// first commit on: a plan's draft, earlier runs, and what a person added to
// those. Older commits and uncommitted work are the user's to deliver.
func (l *Landing) groundwork(ctx context.Context, start sha.Commit) ([]change, error) {
	lacking, err := l.repo.Lacking(ctx, start, string(l.target.commit))
	var changes []change
	var uncommitted, older int
	previous := ""
	for _, c := range lacking {
		maker := c.Maker()
		switch {
		case c.Uncommitted():
			uncommitted++
		case c.Parent == "" || maker == "" && len(changes) == 0:
			older++
		case maker != "" && maker == previous:
			changes[len(changes)-1].to = c.ID
		default:
			described := l.describe(c, maker)
			described.groundwork = true
			changes = append(changes, described)
		}
		previous = maker
	}
	var left []string
	if uncommitted > 0 {
		left = append(left, "uncommitted work")
	}
	if older > 0 {
		left = append(left, text.Count(older, "commit")+" that "+l.target.name+" lacks")
	}
	if len(left) > 0 {
		l.hint = text.Paragraphs(l.hint, fmt.Sprintf("The run began on %s, which hone does not land for you. If the changes rest on that, get it into %s first, or choose another target with --onto.",
			text.List(left), l.target.name))
		l.warnf("Not included, though the run began on it: %s.", text.List(left))
	}
	return changes, err
}

func (l *Landing) describe(c git.Logged, maker string) change {
	subject, _, _ := strings.Cut(c.Message, "\n")
	described := change{from: c.Parent, to: c.ID, subject: subject}
	switch maker {
	case "":
		return byHand(c)
	case git.ByPlan:
		described.subject = "test: add a benchmark and a guard"
		described.body = wrap("An agent drafted these with hone plan. They are the yardstick of the changes that follow.")
	default:
		described.body = wrap(fmt.Sprintf("From hone run %s, on which later work was built. Not tested by itself when it was landed.", text.Line(maker, 100)))
		if _, s, err := summarise(l.site.Runs(), maker); err == nil {
			described.subject = text.Line(s.Goal, subjectWidth)
			if s.Kind == task.RunKind && s.Status != run.GoalMet {
				l.warnf("The earlier task %s was not accepted, and its work is included.", s.RunID)
			}
		}
	}
	return described
}
