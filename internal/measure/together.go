package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/measure/job"
	"github.com/hone/hone/internal/proc"
)

// together runs verify in both trees at once, on one core. Whatever slows that
// core then slows both sides alike.
func (l *Lab) together(ctx context.Context, a loop.Action, form *job.Form) (o loop.Outcome, err error) {
	if len(a.Takes) != 2 || a.Takes[0].Tree == a.Takes[1].Tree {
		return o, fmt.Errorf("action %s needs one take in each tree to run them together", a.ID)
	}
	for _, take := range a.Takes {
		if fault, err := l.prepare(ctx, a, take, form); err != nil || fault != nil {
			return loop.Outcome{Fault: l.blame(take, fault)}, err
		}
	}
	var results [2]Result
	var errs [2]error
	err = proc.Together(len(a.Takes), func(i int, lane *proc.Lane) {
		c := l.verify(a, a.Takes[i])
		// The slot follows the order and not the tree, so that a better GPU or port favours neither commit.
		c.Lane, c.Env = lane, shiftSlot(c.Env, i)
		c.Timeout *= 2 // each side has half a core
		results[i], errs[i] = Read(ctx, l.Trees.Shell, c, Queries(l.Contract, form), form == nil)
	})
	if err != nil {
		return o, fmt.Errorf("%w; use --pairing turns", err)
	}
	for i, take := range a.Takes {
		switch {
		case errs[i] != nil || results[i].Fault != nil:
			if fault := l.blame(take, results[i].Fault); o.Fault == nil || take.Incumbent {
				o.Fault = fault
			}
		case o.Fault == nil && errs[0] == nil:
			errs[i] = l.note(ctx, a, take, form, results[i], &o)
		}
	}
	return o, errors.Join(errs[:]...)
}

// shiftSlot returns env with HONE_SLOT raised by n.
func shiftSlot(env []string, n int) []string {
	const prefix = "HONE_SLOT="
	slot := 0
	for _, variable := range env {
		if value, found := strings.CutPrefix(variable, prefix); found {
			slot, _ = strconv.Atoi(value)
		}
	}
	return append(slices.Clone(env), prefix+strconv.Itoa(slot+n))
}
