package drive

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/loop"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/loop/worker"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
	"github.com/hone/hone/internal/trial"
)

const (
	// shownProfile is enough of a profile for the user to see whether it makes sense.
	shownProfile = 1200
	// maxProfileLog is above the size at which a command's log is cut.
	maxProfileLog = 2 << 20
)

// tryProfile tells the user what the profile of a rehearsed draft prints, and reports whether it works.
func (p *Planner) tryProfile(ctx context.Context, r *loopdrive.Runner) bool {
	output, err := profile(ctx, r)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		p.Watcher.Warn(p.Site.Masker.Mask("The run can do without a profile, but this one is of no use: " + err.Error()))
	default:
		p.Watcher.Note("The profile begins:\n" + text.Head(p.Site.Masker.Mask(output), shownProfile))
	}
	return err == nil
}

// profile runs the command as the run will, within what is left of the plan's time.
func profile(ctx context.Context, r *loopdrive.Runner) (string, error) {
	m := r.Machine
	if m.Caps.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeout(ctx, m.Caps.Duration-m.Elapsed)
		defer cancel()
	}
	take := trial.Take{Commit: m.Head}
	a := loop.Action{Header: run.Header{ID: "0.profile", Base: m.Head}, Kind: loop.Profile, Phase: loop.PhaseInit}
	a.Round, a.Caches = trial.Round{Seed: trial.HomeSeed(m.Contract.Seed), Takes: []trial.Take{take}}, m.Baseline.Caches
	o, err := r.Worker.Do(ctx, worker.Order{Action: a})
	switch {
	case awake.Expired(ctx):
		return "", errors.New("the plan's time ran out under it")
	case err != nil:
		return "", err
	case o.Fault != nil:
		return "", errors.New(text.Paragraphs(o.Fault.Detail, text.Tail(o.Fault.Output, shownProfile)))
	}
	log, err := textfile.ReadBytes(filepath.Join(r.Run.Logs(), a.Job(nil).LogName(take)+"-profile.log"), maxProfileLog)
	output := strings.Trim(text.Plain(string(log)), "\n")
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(output) == "" {
		return "", errors.New("it printed nothing")
	}
	return output, err
}
