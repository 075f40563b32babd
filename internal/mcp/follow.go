package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view"
)

// Results land in a model's context, so their size is bounded.
const (
	defaultRows = 20
	maxRows     = 200
	maxText     = 20_000 // bytes of one diff or document
)

type runArgs struct {
	Run string `json:"run,omitempty" jsonschema:"the run's id; if left out, the newest that is not an import, though stop, steer and amend prefer one that is running"`
}

// toRead falls back on an import only if there is nothing else, so that status
// speaks of the run that start began and that stop would end.
func (a runArgs) toRead(here *host.Site) (*store.Run, error) {
	stored, err := view.Driven(here.Runs(), a.Run)
	if errors.Is(err, view.ErrImported) {
		return here.Runs().Open(a.Run)
	}
	return stored, err
}

func (a runArgs) view(here *host.Site) (*view.View, error) {
	stored, err := a.toRead(here)
	if err != nil {
		return nil, err
	}
	return view.Open(stored)
}

func runStatus(ctx context.Context, here *host.Site, args runArgs) (any, error) {
	stored, err := args.toRead(here)
	if err != nil {
		return nil, err
	}
	s, err := view.Summary(stored)
	s.Holdout = nil
	return view.WithBranch(ctx, here.Repo, stored, s.Advised()), err
}

type logArgs struct {
	runArgs
	Last int `json:"last,omitempty" jsonschema:"how many rows to return: 20 if left out, and at most 200"`
	Skip int `json:"skip,omitempty" jsonschema:"leave out this many of the newest rows, to read further back"`
}

type page struct {
	RunID string    `json:"run_id"`
	Unit  string    `json:"unit,omitempty"`
	Rows  []run.Row `json:"rows"`
	// Earlier counts the rows before these.
	Earlier int `json:"earlier"`
}

func runLog(_ context.Context, here *host.Site, args logArgs) (any, error) {
	if args.Last < 0 || args.Last > maxRows || args.Skip < 0 {
		return nil, fmt.Errorf("last must be 1 to %d, and skip 0 or more", maxRows)
	}
	v, err := args.view(here)
	if err != nil {
		return nil, err
	}
	all := v.Rows()
	end := max(0, len(all)-args.Skip)
	first := max(0, end-cmp.Or(args.Last, defaultRows))
	rows := append([]run.Row{}, all[first:end]...)
	for i := range rows {
		r := &rows[i]
		r.Candidate, r.Incumbent, r.Others, r.Files, r.Holdout, r.Detail = nil, nil, nil, nil, nil, text.Line(r.Detail, 200)
	}
	return page{RunID: v.Run.ID, Unit: v.Summary().Unit, Rows: rows, Earlier: first}, nil
}

type showArgs struct {
	runArgs
	Iteration int `json:"iteration" jsonschema:"the attempt's number, as log gives it"`
}

type attempt struct {
	view.Attempt
	Diff string `json:"diff,omitempty"`
}

func show(ctx context.Context, here *host.Site, args showArgs) (any, error) {
	v, err := args.view(here)
	if err != nil {
		return nil, err
	}
	found, err := v.Attempt(args.Iteration)
	if errors.Is(err, view.ErrNoAttempt) {
		err = fmt.Errorf("run %s has no iteration %d; log lists them", v.Run.ID, args.Iteration)
	}
	if err != nil {
		return nil, err
	}
	excerpt := func(s string) string { return text.Head(here.Masker.Mask(s), maxText) }
	a := attempt{Attempt: withoutHoldout(found)}
	if here.Repo != nil && a.Base != "" && a.Commit != "" {
		diff, err := here.Repo.Diff(ctx, a.Base, a.Commit, false)
		if err != nil {
			return nil, err
		}
		a.Diff = excerpt(diff)
	}
	for i := range a.Documents {
		a.Documents[i].Text = excerpt(a.Documents[i].Text)
	}
	return a, nil
}

func withoutHoldout(a view.Attempt) view.Attempt {
	a.Holdout = nil
	for i := range a.Reworks {
		a.Reworks[i].Holdout = nil
	}
	a.Logs = slices.DeleteFunc(a.Logs, func(path string) bool { return strings.Contains(filepath.Base(path), "holdout") })
	return a
}

// receipt answers a request that the run acts on later.
type receipt struct {
	RunID   string `json:"run_id"`
	Message string `json:"message"`
}

type steerArgs struct {
	runArgs
	Text string `json:"text" jsonschema:"the guidance, in a few sentences"`
}

// controlled opens the run that a stop or a note is for, and returns what the answer must add of other runs.
func (a runArgs) controlled(here *host.Site) (_ *view.View, others string, err error) {
	stored, err := view.Controlled(here.Runs(), a.Run)
	if err != nil {
		return nil, "", err
	}
	v, err := view.Open(stored)
	if err == nil && a.Run == "" {
		others = here.Masker.Mask(v.Others(here.Runs()))
	}
	return v, others, err
}

func steer(_ context.Context, here *host.Site, args steerArgs) (any, error) {
	v, others, err := args.controlled(here)
	if err != nil {
		return nil, err
	}
	said, err := v.Steer(here.Masker.Mask(args.Text))
	return receipt{v.Run.ID, said + others}, err
}

type stopArgs struct {
	runArgs
	Now bool `json:"now,omitempty" jsonschema:"abandon the work under way instead of finishing it"`
}

func stop(_ context.Context, here *host.Site, args stopArgs) (any, error) {
	v, others, err := args.controlled(here)
	if err != nil {
		return nil, err
	}
	if !v.Summary().Open() {
		return receipt{v.Run.ID, v.Ended() + others}, nil
	}
	driven := v.Summary().Status == run.Running
	if err := errors.Join(v.Run.Stop(args.Now), v.Refresh()); err != nil {
		return nil, err
	}
	said := cmp.Or(v.StopState(), v.Ended())
	if driven {
		said = "The run has been asked to stop; status tells when it has."
	}
	return receipt{v.Run.ID, said + others}, nil
}
