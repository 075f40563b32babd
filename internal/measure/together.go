package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/proc"
)

// together runs verify in both trees at once, on one core. Whatever slows that
// core then slows both sides alike.
func (l *Lab) together(ctx context.Context, j bench.Job) (o bench.Result, err error) {
	if len(j.Takes) != 2 || j.Takes[0].Tree == j.Takes[1].Tree {
		return o, fmt.Errorf("job %s needs one take in each tree to run them together", j.ID)
	}
	for _, take := range j.Takes {
		if fault, err := l.prepare(ctx, j, take); err != nil || fault != nil {
			return bench.Result{Fault: l.blame(take, fault)}, err
		}
	}
	var results [2]Result
	var errs [2]error
	err = proc.Together(len(j.Takes), func(i int, lane *proc.Lane) {
		c := l.verify(j, j.Takes[i])
		// The slot follows the order and not the tree, so that a better GPU or port favours neither commit.
		c.Lane, c.Env = lane, shiftSlot(c.Env, i)
		c.Timeout *= 2 // each side has half a core
		results[i], errs[i] = Read(ctx, l.Trees.Shell, c, l.Commands.Queries(j.Form), j.Form == nil)
	})
	if err != nil {
		return o, fmt.Errorf("%w; use --pairing turns", err)
	}
	for i, take := range j.Takes {
		switch {
		case errs[i] != nil || results[i].Fault != nil:
			if fault := l.blame(take, results[i].Fault); o.Fault == nil || take.Incumbent {
				o.Fault = fault
			}
		case o.Fault == nil && errs[0] == nil:
			errs[i] = l.note(ctx, j, take, results[i], &o)
		}
	}
	return o, errors.Join(errs[:]...)
}

// shiftSlot returns env with HONE_SLOT raised by n.
func shiftSlot(env []string, n int) []string {
	slot, _ := strconv.Atoi(proc.Environ(env).Get("HONE_SLOT"))
	return append(slices.Clone(env), "HONE_SLOT="+strconv.Itoa(slot+n))
}
