package drive

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/loop/prompt"
	"github.com/hone/hone/internal/loop/worker"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/tune"
)

// Checks adjust a preflight.
type Checks struct {
	// FreezeNamed freezes every file that the commands name, for a run that was
	// given no scope.
	FreezeNamed bool
	// Config is the settings file that the user named, which is frozen like the usual ones.
	Config string
	// NoAgent skips the agent, when none will be called on this machine.
	NoAgent bool
	// Elsewhere skips all that only the machines which run the commands can check.
	Elsewhere bool
}

type preflight struct {
	host.Preflight
	Checks
	c *contract.Contract
	// files are those of the starting commit.
	files []string
}

// Preflight checks a contract against the repository and this machine, and fills
// in its start, its agent and its frozen files. It runs none of its commands.
func Preflight(ctx context.Context, s *host.Site, c *contract.Contract, checks Checks) (host.Findings, error) {
	p := &preflight{Checks: checks, Preflight: host.Preflight{Site: s}, c: c}
	if findings, err := p.check(ctx, p.start, p.scope, p.reading, p.paths, p.ideas, p.runFiles, p.tuner, p.agent, p.sandbox); err != nil {
		return findings, err
	}
	if !c.TunerOnly() {
		c.Inherited = inheritance(s, c.Goal)
	}
	p.Note("%s hone measures the baseline first, and then says how small a gain it can detect.", timeBound(*c))
	return p.Findings, nil
}

// CheckSurroundings is the part of Preflight that needs no scope and no commands.
// It fills in the contract's start and its agent.
func CheckSurroundings(ctx context.Context, s *host.Site, c *contract.Contract) (host.Findings, error) {
	p := &preflight{Preflight: host.Preflight{Site: s}, c: c}
	return p.check(ctx, p.start, p.paths, p.agent, p.sandbox)
}

// CheckMachine is the part of Preflight that Checks.Elsewhere skips. It leaves
// out the agent when the contract names none.
func CheckMachine(ctx context.Context, s *host.Site, c contract.Contract) error {
	p := &preflight{Checks: Checks{NoAgent: c.Agent.Name == ""}, Preflight: host.Preflight{Site: s}, c: &c}
	return errors.Join(p.paths(ctx), p.agent(ctx), p.sandbox(ctx))
}

// CheckAgent is the part of Preflight that Checks.NoAgent skips.
func CheckAgent(ctx context.Context, s *host.Site, c *contract.Contract) (host.Findings, error) {
	p := &preflight{Preflight: host.Preflight{Site: s}, c: c}
	return p.check(ctx, p.agent)
}

// check goes through steps until one fails, and returns what they found.
func (p *preflight) check(ctx context.Context, steps ...func(context.Context) error) (host.Findings, error) {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return p.Findings, err
		}
	}
	return p.Findings, nil
}

func (p *preflight) commands() []string {
	return []string{p.c.Verify, p.c.Guard, p.c.Holdout, p.c.Workspace.Build}
}

func (p *preflight) start(ctx context.Context) (err error) {
	repo, w := p.Site.Repo, p.c.Workspace
	p.c.Start, err = p.Start(ctx, w)
	if err != nil {
		return err
	}
	if !w.IncludeDirty {
		dirty, err := repo.Dirty(ctx)
		if err != nil {
			return err
		}
		p.LeftOut(dirty, scope.Yardstick(append(p.commands(), p.c.Agent.Command, w.Setup), dirty, nil))
	}
	if p.Site.Dir != repo.Root {
		p.Note("Commands run at the repository's root, and paths count from there.")
	}
	p.files, err = repo.Files(ctx, p.c.Start)
	return err
}

func (p *preflight) reading(ctx context.Context) error {
	if p.c.Guard == "" {
		p.Warn("There is no guard, so nothing checks that a change keeps the code correct. Add --guard with your tests.")
	}
	if trap := scope.Unchecked(p.c.Guard, p.Site.Reader(ctx, p.c.Start)); trap != "" {
		p.Warn("A failure may not reach the guard's exit code. %s", trap)
	}
	p.Commands(append(p.commands(), p.c.Profile))
	// Their scripts are not followed: one that serves many ends may have an install that these never reach.
	for _, command := range []string{p.c.Verify, p.c.Guard, p.c.Holdout, p.c.Profile} {
		if err := p.Site.CheckInstalls(scope.Calls(command, nil, nil)); err != nil {
			return err
		}
	}
	_, err := metric.NewScanner(p.c.Commands().Metrics...)
	return err
}

func (p *preflight) paths(context.Context) error {
	var size int64
	for _, name := range p.c.Context {
		info, err := os.Stat(p.Site.Path(name))
		if err != nil || info.IsDir() || info.Size() > maxContextFile {
			return fmt.Errorf("--context %s must be a text file of at most 1 MB; a relative path counts from the repository's root", name)
		}
		size += info.Size()
	}
	if size > prompt.ContextBytes {
		p.Warn("The context files hold %d KB, and the agent will get the first %d KB of them.", size>>10, prompt.ContextBytes>>10)
	}
	if p.Elsewhere {
		return nil
	}
	for _, name := range p.c.Hide {
		if _, err := os.Stat(p.Site.Path(name)); err != nil {
			return fmt.Errorf("--hide %s does not exist, so it would hide nothing; check the path", name)
		}
	}
	return p.Site.Repo.CheckExtras(p.c.Workspace.Copy, p.c.Workspace.Link, p.c.Workspace.Cache)
}

func (p *preflight) ideas(context.Context) (err error) {
	if p.c.IdeasFile == "" {
		return nil
	}
	p.c.Ideas, err = config.ReadIdeas(p.Site.Path(p.c.IdeasFile))
	if n := len(p.c.Ideas); p.c.Iterations > 0 && n > p.c.Iterations {
		p.Warn("There are %d ideas and %s, so the last ones will not be tried. Raise --iterations.", n, text.Count(p.c.Iterations, "iteration"))
	}
	return err
}

// runFiles checks the two files that hone writes in the checkout.
func (p *preflight) runFiles(context.Context) error {
	for _, name := range []string{p.c.Log, p.c.Lessons} {
		if host.Within(p.Site.Repo.CommonDir, p.Site.Path(name)) {
			return fmt.Errorf("%s is in git's own folder; give --log and --lessons paths outside it", name)
		}
		if name != run.DefaultLog && name != run.DefaultLessons && slices.Contains(p.files, filepath.Clean(name)) {
			p.Warn("%s is tracked by git, and hone will add to it in your checkout.", name)
		}
	}
	if p.c.Lessons == run.DefaultLessons {
		// A warning about its encoding belongs here, before the run goes to the background or fills the screen.
		_, _ = files.ReadLessons(p.Site, p.c.Lessons)
	}
	return nil
}

func (p *preflight) tuner(ctx context.Context) error {
	if !p.c.TunerOnly() && p.c.TuneTrials == 0 {
		return nil
	}
	files, err := worker.MarkedFiles(ctx, p.Site.Repo, p.c.Start, p.c.Scope)
	if err != nil {
		return err
	}
	space, err := tune.Scan(files)
	if err != nil {
		return err
	}
	var names []string
	for _, param := range space.Params {
		names = append(names, param.Name)
	}
	if len(names) > 0 {
		p.Note("The tuner will search %s.", text.Few(names))
	} else if p.c.TunerOnly() {
		return errors.New("no committed file in scope marks a value for the tuner; mark one and commit it, like this:\n" +
			"  const blockSize = 64 // " + tune.Marker + " 8..1024 log")
	}
	return nil
}

func (p *preflight) agent(context.Context) error {
	if p.c.TunerOnly() || p.NoAgent || p.Elsewhere {
		return nil
	}
	_, err := p.Agent(&p.c.Agent, p.c.Caps)
	return err
}

func (p *preflight) sandbox(ctx context.Context) error {
	if p.c.Holdout != "" && len(p.c.Hide) == 0 && !p.c.TunerOnly() {
		p.Note("The agent is never told of the holdout, but could find its data. --sandbox --hide PATH prevents that.")
	}
	return p.Sandbox(ctx, p.c.Sandbox && !p.Elsewhere)
}

func timeBound(c contract.Contract) string {
	if c.Caps.Duration > 0 {
		return "The run ends within " + text.Duration(c.Caps.Duration) + "."
	}
	iterations := time.Duration(c.Iterations)
	bound := "Measuring may take about " + text.Duration(iterations*c.Measuring.Time) + " in all, or more if one verify takes minutes"
	if !c.TunerOnly() {
		bound += ", and the agent up to " + text.Duration(iterations*c.AgentTimeout/time.Duration(c.Parallel))
	}
	return bound + "; --duration sets a hard limit."
}
