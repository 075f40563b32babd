package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/amend"
	"github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
)

// Draft is an amendment that has been worked out, but not measured.
type Draft struct {
	loop.Amendment
	Findings host.Findings
}

// DraftAmendment works out what a request means for a run as it stands, and for
// its branch, which may have been changed by hand. It runs none of the run's commands.
func DraftAmendment(ctx context.Context, s *host.Site, stored *store.Run, m *loop.Machine, request amend.Request) (*Draft, error) {
	d := &Draft{Amendment: loop.Amendment{Ideas: request.Ideas, Offer: request.Try}}
	stack, err := d.restack(ctx, s.Repo, stored, m, request)
	if err != nil {
		return nil, err
	}
	d.Chain, d.Dropped = stack.Links, stack.Dropped

	old := m.Current()
	d.Contract, err = config.Amend(old, request.Settings)
	if err != nil {
		return nil, err
	}
	c := &d.Contract
	if stack.Start != old.Start {
		c.Start, c.Workspace.From, c.Workspace.IncludeDirty = stack.Start, cmp.Or(request.OntoName, "where you moved the branch"), false
	}
	if request.Source != nil {
		c.Source = *request.Source
	}
	if c.TunerOnly() && len(request.Ideas) > 0 {
		return nil, errors.New("ideas need an agent, and this run has only the tuner; add --agent NAME")
	}
	if len(old.ChangesTo(*c)) > 0 {
		d.Findings, err = recheck(ctx, s, old, c)
	}
	d.Changes = slices.Concat(d.Changes, old.ChangesTo(*c))
	d.describe(m, request.Drop)
	return d, err
}

func (d *Draft) restack(ctx context.Context, repo *git.Repo, stored *store.Run, m *loop.Machine, request amend.Request) (*amend.Stack, error) {
	stack, err := amend.StackOf(repo, m)
	if err != nil {
		return nil, err
	}
	branch, err := repo.ReadBranch(ctx, stored.Branch(), m.Head)
	switch {
	case err != nil:
		return nil, err
	case branch.Standing == git.Diverged:
		return nil, fmt.Errorf("%s was changed by hand, and lacks keeps that hone could not put there\n%s", branch.Name, branch.Reconcile(m.Head))
	case branch.Standing == git.Edited:
		if err := stack.Follow(ctx, branch.Tip); err != nil {
			return nil, fmt.Errorf("%s was changed by hand, and %w", branch.Name, err)
		}
		d.Changes = []run.Clause{{Label: "Branch", Text: fmt.Sprintf("as you left it, at %.10s", branch.Tip)}}
	}

	standing := stack.Tip()
	if len(request.Drop) > 0 {
		err = stack.Drop(ctx, request.Drop)
	}
	if request.Onto != "" && request.Onto != stack.Start && err == nil {
		err = stack.Onto(ctx, request.Onto, request.OntoName)
	}
	if err != nil || stack.Tip() == standing {
		return stack, err
	}
	if used, err := repo.InUse(ctx, "refs/heads/"+branch.Name); err != nil || !used {
		return stack, err
	}
	return nil, fmt.Errorf("%s is checked out, and hone does not rewrite it under you; switch to another branch first", branch.Name)
}

// CheckOffer refuses a change to be tried that would use up an iteration without being measured.
func (d *Draft) CheckOffer(ctx context.Context, repo *git.Repo) error {
	if d.Offer == nil {
		return nil
	}
	name, cure := "your change", "make it again on the run's branch"
	if n := d.Offer.Iteration; n > 0 {
		name, cure = fmt.Sprint("attempt ", n), "add it as an idea, and the agent will make the change again"
	}
	r, err := repo.ReapplyRange(ctx, d.Offer.Parent, d.Offer.Commit, loop.TipOf(d.Contract.Start, d.Chain))
	switch {
	case err != nil:
		return err
	case r.Empty:
		return fmt.Errorf("%s adds nothing to what the branch already has", name)
	case len(r.Conflicts) > 0:
		return fmt.Errorf("%s conflicts with the branch in %s; %s", name, text.Few(r.Conflicts), cure)
	}
	return nil
}

// recheck is Preflight for a contract that replaces old.
func recheck(ctx context.Context, s *host.Site, old contract.Contract, c *contract.Contract) (findings host.Findings, err error) {
	checks := Checks{NoAgent: reflect.DeepEqual(old.Agent, c.Agent) && old.Caps == c.Caps, Elsewhere: c.Machines > 0, Config: c.Source.Path}
	p := &preflight{Checks: checks, Preflight: host.Preflight{Site: s}, c: c}
	p.files, err = s.Repo.Files(ctx, c.Start)
	if err != nil {
		return findings, err
	}
	// What was frozen stays so, unless the scope now names it.
	c.Scope.Frozen = slices.DeleteFunc(slices.Clone(c.Scope.Frozen), p.namedInScope)
	return p.check(ctx, p.scope, p.reading, p.paths, p.tuner, p.agent, p.sandbox)
}

// describe adds what the contract's own clauses do not tell. The keeps that were named for dropping need no reason.
func (d *Draft) describe(m *loop.Machine, named []int) {
	add := func(label, format string, args ...any) {
		d.Changes = append(d.Changes, run.Clause{Label: label, Text: fmt.Sprintf(format, args...)})
	}
	for _, dropped := range d.Dropped {
		row, _ := m.Row(dropped.Iteration)
		why := " (" + dropped.Why + ")"
		if slices.Contains(named, dropped.Iteration) {
			why = ""
		}
		add("Drop", "keep %d, %s%s", dropped.Iteration, text.Line(row.Description, 80), why)
	}
	var moved []string
	for _, link := range d.Chain {
		if !link.ByHand() && !slices.Contains(m.Chain(), link) {
			moved = append(moved, fmt.Sprint(link.Iteration))
		}
	}
	if len(moved) > 0 {
		add("Reapply", "%s, which will be checked again", text.Count(len(moved), "keep")+" ("+strings.Join(moved, ", ")+")")
	}
	if m.Baseline.Done && !m.Contract.SameBaseline(d.Contract) {
		add("Baseline", "measured again")
	}
	if o := d.Offer; o != nil && o.Iteration > 0 {
		add("Try", "attempt %d again, as the next iteration: %s", o.Iteration, text.Line(o.Hypothesis, 80))
	} else if o != nil {
		add("Try", "your change, as the next iteration: %s", text.Line(o.Hypothesis, 80))
	}
	for _, idea := range d.Ideas {
		add("Idea", "%s", text.Line(idea, 100))
	}
}

// EditedSettings returns the edits of the settings file since the run took it up,
// and the file as it stands. path names another file than the run's.
func EditedSettings(s *host.Site, c contract.Contract, path string) (amend.Request, *config.Settings, error) {
	source, settings, err := config.SourceOf(s.Root(), cmp.Or(path, c.Source.Path))
	return amend.Request{Settings: config.Edits(c.Source, source), Source: &source}, settings, err
}

// SettingsNotice says so if the settings file would now give the run another contract.
func SettingsNotice(s *host.Site, c contract.Contract) string {
	request, settings, err := EditedSettings(s, c, "")
	// A run that took nothing from a file has to do with one only if it measures the same.
	if err != nil || settings.File.Name == "" || len(c.Source.Values) == 0 && !slices.Contains(request.Settings["verify"], c.Verify) {
		return ""
	}
	next, err := config.Amend(c, request.Settings)
	var labels []string
	for _, change := range c.ChangesTo(next) {
		labels = append(labels, strings.ToLower(change.Label))
	}
	if err != nil || len(labels) == 0 {
		return ""
	}
	return fmt.Sprintf("%s differs from the run's contract (%s), and the run goes by its own. `hone amend` takes the file up.", settings.File.Name, strings.Join(labels, ", "))
}
