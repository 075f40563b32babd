package plan

import (
	"context"
	"fmt"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
)

// rehearse takes a draft's run as far as its baseline: samples, the guard, and
// the probe that wrecks the scope to see whether the commands notice.
func (p *Planner) rehearse(ctx context.Context, d *Draft) error {
	c := d.Contract
	// It calls no agent, so a draft that used up the money is still worth trying.
	if c.Caps.Duration > 0 {
		if c.Caps.Duration -= awake.Since(p.began); c.Caps.Duration <= 0 {
			return errBudget("time")
		}
	}
	stored, err := rehearsals(p.folder).Create(fmt.Sprintf("%s-%d", p.folder.ID, p.result.Drafts), loop.RunKind, c)
	if err != nil {
		return err
	}
	r, err := drive.Open(p.site, stored)
	if err != nil {
		return err
	}
	defer r.Close()
	baseline := &r.Machine.Baseline
	options := r.Rehearse()
	options.Watcher = p.Watcher
	summary, err := r.Drive(ctx, options)
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case summary.Status == run.Blocker:
		return &flaw{summary.Reason, summary.Detail}
	case !baseline.Done:
		return errBudget("time")
	case baseline.Blind:
		return flawf("verify gave its usual reading after hone had overwritten every file in scope with nonsense, so it does not measure them")
	case baseline.GuardBlind && p.request.Flags["guard"] == nil:
		return flawf("the guard passed after hone had overwritten every file in scope with nonsense, so it does not check them")
	}
	p.result.Flags, p.result.Baseline, p.result.Unit = p.startFlags(d), summary.Baseline, summary.Unit
	return nil
}
