package measure

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/trial"
)

// warmth says what a side has of the files that verify makes for itself.
type warmth int

const (
	// cold has none of them.
	cold warmth = iota
	// unreviewed has whatever a first run has just left.
	unreviewed
	// warm has those that it may keep in its starting state.
	warm
)

// open makes a side's tree and temporary folder, or finds them again.
func (l *Lab) open(ctx context.Context, index int) error {
	tree, err := l.Trees.Open(ctx, "measure-"+strconv.Itoa(index), false)
	if err != nil {
		return err
	}
	temp, err := l.Trees.Temp()
	if err != nil {
		return err
	}
	l.sides[index] = side{tree: tree, start: tree.NewStart(filepath.Join(temp, strconv.Itoa(index)))}
	if l.left == nil {
		l.left = loadLeftovers(filepath.Join(l.Trees.Dir, "leftovers"))
	}
	return nil
}

// spare tells a side which caches are known by now.
func (l *Lab) spare(b *side, j bench.Job) {
	b.tree.KeepCaches(j.Caches)
	b.start.Spared = slices.Concat(l.left.Caches, l.found)
}

// reuse makes ready a side that holds the right commit, if it can. Only a sample
// goes back to the start: the guard and the holdout see the last one's files.
func (l *Lab) reuse(b *side, j bench.Job) (ready bool, err error) {
	// Both are reviewed, because what one may keep depends on the other.
	for i := range l.sides {
		if err := l.review(&l.sides[i], j); err != nil {
			return false, err
		}
	}
	l.spare(b, j)
	inspected := b.inspected
	b.inspected = false // a command is about to run
	if j.Kind != bench.Sample {
		return true, nil
	}
	if l.coldTrial == j.Trial {
		b.start.Disown()
		b.warmth = cold
	}
	return b.start.Reset(inspected)
}

// review decides what a side keeps of its first run.
func (l *Lab) review(b *side, j bench.Job) error {
	if b.warmth != unreviewed || b.trial != j.Trial || b.commit == "" {
		return nil
	}
	l.spare(b, j)
	agrees, err := l.left.adopt(b.commit, b.start)
	b.warmth = cold
	if agrees {
		b.warmth = warm
	} else if l.left.Settled {
		l.coldTrial = j.Trial
	}
	return err
}

// settle runs the trusted commit once more, unmeasured, where no baseline has
// shown which files are reports. The other side's would pass for tampering.
func (l *Lab) settle(ctx context.Context, j bench.Job) error {
	if j.Baseline || j.Kind != bench.Sample || l.left == nil || l.left.Settled || len(l.left.Files) == 0 {
		return nil
	}
	for _, take := range j.Takes {
		b, other := &l.sides[take.Tree], l.sides[1-take.Tree]
		if take.Commit != l.left.Commit || b.commit != take.Commit || other.trial != j.Trial {
			continue
		}
		if err := l.review(b, j); err != nil {
			return err
		}
		b.inspected = false
		r, err := l.run(ctx, j, take)
		if err != nil || r.Fault != nil {
			l.blame(take, r.Fault) // its next sample will tell
			return err
		}
		return l.left.learnRewritten(b.start)
	}
	return nil
}

// teaches reports whether the take is the one whose leftovers are trusted.
func (l *Lab) teaches(j bench.Job, take trial.Take) bool {
	return j.Kind == bench.Sample && (discovers(j) || l.left.Commit == "" && (j.Baseline || take.Incumbent))
}

// observe looks at what a take that went well has left.
func (l *Lab) observe(j bench.Job, take trial.Take) error {
	b := &l.sides[take.Tree]
	l.spare(b, j)
	switch {
	case j.Baseline && j.Kind == bench.Guard:
		added, err := b.start.Added()
		if err != nil {
			return err
		}
		return l.left.learnCaches(added)
	case j.Kind != bench.Sample:
	case l.teaches(j, take):
		b.warmth = unreviewed
		return l.left.learn(take.Commit, b.start, l.found)
	case b.warmth == cold && l.coldTrial != j.Trial:
		b.warmth = unreviewed
	case b.warmth == warm && take.Commit == l.left.Commit && !l.left.Settled:
		return l.left.learnRewritten(b.start)
	}
	return nil
}
