package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hone/hone/internal/loop"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/loop/plan"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
)

// rehearse takes a draft's run as far as its baseline: samples, the guard, and
// the probe that wrecks the scope to see whether the commands notice. Then it tries the profile.
func (p *Planner) rehearse(ctx context.Context, a plan.Action) (o plan.Outcome, err error) {
	r, err := p.openRehearsal(ctx, a)
	if err != nil {
		return o, err
	}
	defer r.Close()
	baseline := &r.Machine.Baseline
	options := r.Rehearse()
	options.Watcher = p.Watcher
	summary, err := r.Drive(ctx, options)
	switch {
	case err != nil || ctx.Err() != nil:
		return o, cmp.Or(err, ctx.Err())
	case summary.Status == run.Blocker && r.Machine.Ended == nil: // a full disk, say, which is no flaw of the draft
		return o, errors.New(text.Paragraphs(summary.Reason, summary.Detail))
	case summary.Status == run.Blocker:
		return o, &plan.Flaw{What: summary.Reason, Output: summary.Detail}
	case !baseline.Done:
		return o, errors.New(plan.OutOf("time").Reason)
	case baseline.Blind:
		return o, flawf("verify gave its usual reading after hone had overwritten every file in scope with nonsense, so it does not measure them")
	case baseline.GuardBlind && p.request.Flags["guard"] == nil:
		return o, flawf("the guard passed after hone had overwritten every file in scope with nonsense, so it does not check them")
	}
	o = plan.Outcome{Baseline: summary.Baseline, Unit: summary.Unit}
	if r.Machine.Contract.Profile != "" {
		o.ProfileFailed = !p.tryProfile(ctx, r)
	}
	return o, ctx.Err()
}

// openRehearsal makes the run that tries a draft. One that a kill cut short is
// thrown away, not resumed, because its journal holds commands and has no seal.
func (p *Planner) openRehearsal(ctx context.Context, a plan.Action) (*loopdrive.Runner, error) {
	d, err := p.read(ctx, a.Base)
	if err != nil {
		return nil, err
	}
	id := fmt.Sprintf("%s-%d", p.Run.ID, a.Draft)
	cut := &store.Run{ID: id, Dir: filepath.Join(rehearsals(p.Run).Dir, id)}
	if err := errors.Join(p.vacate(cut), os.RemoveAll(cut.Dir)); err != nil {
		return nil, err
	}
	c := d.Contract
	c.Caps.Duration = a.Left.Duration
	stored, err := rehearsals(p.Run).Create(id, loop.RunKind, c)
	if err != nil {
		return nil, err
	}
	return loopdrive.Open(p.Site, stored)
}
