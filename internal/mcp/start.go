package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hone/hone/internal/compare"
	"github.com/hone/hone/internal/host"
	loopconfig "github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/run/trust"
	"github.com/hone/hone/internal/view"
)

// limits are all that a caller may say about a run. Zero leaves a limit as approved.
type limits struct {
	Iterations int     `json:"iterations,omitempty" jsonschema:"stop after this many attempts"`
	Duration   string  `json:"duration,omitempty" jsonschema:"stop after this much time, such as 45m"`
	MaxCost    float64 `json:"max_cost,omitempty" jsonschema:"stop after spending this many dollars"`
	MaxTokens  int64   `json:"max_tokens,omitempty" jsonschema:"stop after this many tokens"`
}

type started struct {
	Run run.Summary `json:"run"`
	host.Findings
}

// start runs the settings file, and only if the operator approved it as it
// stands. It is stricter than `hone run`, whose caller is the operator: neither
// the environment nor an approval of the commands alone will do.
func (s *Server) start(ctx context.Context, here *host.Site, l limits) (any, error) {
	release, err := s.claim(here)
	if err != nil {
		return nil, err
	}
	defer release()
	c, findings, err := approvedContract(ctx, here, l, loopdrive.Checks{})
	if err != nil {
		return nil, err
	}
	// A client that gives up waiting must not leave half a run.
	stored, err := s.Launch(context.WithoutCancel(ctx), here, c)
	if err != nil {
		return nil, err
	}
	summary, err := view.Summary(stored)
	summary.Holdout = nil
	return started{summary, findings}, err
}

// claim gives a call that runs commands the machine to itself.
func (s *Server) claim(here *host.Site) (release func(), err error) {
	if here.Getenv("HONE_RUN_ID") != "" {
		return nil, errors.New("hone itself started you, so you cannot start a run; do the work that it gave you")
	}
	if err := here.NeedRepo(); err != nil {
		return nil, fmt.Errorf("%w (`hone mcp --dir PATH` names the repository)", err)
	}
	s.starting.Lock()
	if err := checkIdle(here); err != nil {
		s.starting.Unlock()
		return nil, err
	}
	return s.starting.Unlock, nil
}

type sides struct {
	Base  string `json:"base,omitempty" jsonschema:"a revision; by default where the other side left the default branch"`
	Other string `json:"other,omitempty" jsonschema:"a revision; by default the working tree as it stands"`
}

// compare measures two commits by the settings file, under the same approval as start.
func (s *Server) compare(ctx context.Context, here *host.Site, asked sides) (any, error) {
	release, err := s.claim(here)
	if err != nil {
		return nil, err
	}
	defer release()
	c, _, err := approvedContract(ctx, here, limits{}, loopdrive.Checks{NoAgent: true})
	if err != nil {
		return nil, err
	}
	return compare.Compare(ctx, here, compare.Request{Base: asked.Base, Other: asked.Other, Contract: c, Note: func(string) {}})
}

// checkIdle keeps a caller from multiplying the limits with runs side by side.
func checkIdle(here *host.Site) error {
	store := here.Runs()
	ids, err := store.List()
	for _, id := range ids {
		if stored, err := store.Open(id); err == nil && stored.Live() {
			return fmt.Errorf("run %s is still under way; follow it with status, or stop it first", id)
		}
	}
	return err
}

func approvedContract(ctx context.Context, here *host.Site, l limits, checks loopdrive.Checks) (c contract.Contract, findings host.Findings, err error) {
	given := loopconfig.New()
	if err := given.Load(here.Root(), ""); err != nil {
		return c, findings, err
	}
	file := given.File
	if file.Name == "" {
		return c, findings, needsApproval("there is no hone.yaml in " + here.Root() + "; draft one with goal, metric, direction, verify, guard, scope and iterations")
	}
	c, err = given.Contract()
	if err != nil {
		return c, findings, fmt.Errorf("%s: %w", file.Name, err)
	}
	approval, err := here.Trust().Load(here.Root())
	switch {
	case err != nil:
		return c, findings, err
	case approval.Version == 0:
		return c, findings, needsApproval(file.Name + " has not been approved")
	case approval.Settings != file.Digest:
		return c, findings, needsApproval(file.Name + " has changed since it was approved")
	case approval.Amended:
		return c, findings, needsApproval(file.Name + " was approved together with flags, which belong in the file")
	case c.Research != contract.ResearchOff && !c.DataBoundary:
		return c, findings, needsApproval(file.Name + " allows web research, which needs the user's own `confirm_data_boundary: true` there")
	}
	if err := l.narrow(&c); err != nil {
		return c, findings, err
	}
	checks.FreezeNamed = file.WholeRepository
	findings, err = loopdrive.Preflight(ctx, here, &c, checks)
	if err != nil {
		return c, findings, err
	}
	if gaps := (trust.Gate{Stored: approval.Grants}).Gaps(c.Grants()); len(gaps) > 0 {
		return c, findings, needsApproval("the setting " + gaps[0].Setting + " has not been approved")
	}
	return c, findings, nil
}

func needsApproval(why string) error {
	return errors.New("nothing was started: " + why + ". Ask the user to read it and run `hone approve` in their own terminal; do not run that yourself")
}

// narrow works on the finished contract and not through the flags, where
// --duration would lift the default caps on iterations and pivots.
func (l limits) narrow(c *contract.Contract) (err error) {
	var duration time.Duration
	if l.Duration != "" {
		duration, err = option.ParseDuration(l.Duration)
		if err != nil {
			return fmt.Errorf("duration cannot be %q: %w", l.Duration, err)
		}
	}
	return errors.Join(
		lower("iterations", &c.Iterations, l.Iterations),
		lower("duration", &c.Caps.Duration, duration),
		lower("max_cost", &c.Caps.USD, l.MaxCost),
		lower("max_tokens", &c.Caps.Tokens, l.MaxTokens),
	)
}

// lower tightens a limit, for which zero means none.
func lower[T int | int64 | float64 | time.Duration](name string, limit *T, to T) error {
	switch {
	case to < 0:
		return fmt.Errorf("%s must be positive, not %v", name, to)
	case *limit > 0 && to > *limit:
		return fmt.Errorf("%s %v is more than the %v that the user approved; ask for less, or leave it out", name, to, *limit)
	case to > 0:
		*limit = to
	}
	return nil
}
