package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// Findings is what the user should know before a run starts.
type Findings struct {
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Note adds something that is good to know.
func (f *Findings) Note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// Warn adds something that may spoil the run.
func (f *Findings) Warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

// Preflight has the checks that come before a run of any kind. None runs a command of the user's.
type Preflight struct {
	Site *Site
	Findings
}

// Start returns the commit that a run with those settings begins at.
func (p *Preflight) Start(ctx context.Context, w run.Workspace) (sha.Commit, error) {
	repo := p.Site.Repo
	start, err := repo.Resolve(ctx, cmp.Or(w.From, "HEAD"))
	if err == nil && w.IncludeDirty {
		start, err = repo.SnapshotDirty(ctx)
	}
	if err != nil {
		return "", err
	}
	notes, err := repo.Support(ctx, start)
	p.Notes = append(p.Notes, notes...)
	if err != nil {
		return start, err
	}
	return start, p.workspace(ctx, start, w)
}

// workspace checks that the trees can be prepared apart from each other and from the user's own work.
func (p *Preflight) workspace(ctx context.Context, start sha.Commit, w run.Workspace) error {
	for _, shared := range p.Site.sharedOutputs(p.Site.Root()) {
		p.Note("%s would make all trees build in %s, so each gets a folder of its own, which commands find in $%s.", shared.setting, shared.folder, shared.variable)
	}
	if w.Setup == "" && w.Build == "" {
		return nil
	}
	files, err := p.Site.Repo.Files(ctx, start)
	if err != nil {
		return err
	}
	read := p.Site.Reader(ctx, start)
	return cmp.Or(p.Site.CheckInstalls(scope.Calls(w.Setup, files, read)), p.Site.CheckInstalls(scope.Calls(w.Build, files, read)))
}

// LeftOut tells of the user's uncommitted files, which the run will not see.
// named are those of them that it refers to.
func (p *Preflight) LeftOut(dirty, named []string) {
	if len(named) > 0 {
		p.Warn("The run names %s, and will not see your uncommitted version. Commit it, or add --include-dirty.", text.Few(named))
	} else if len(dirty) > 0 {
		p.Note("Your uncommitted work (%s) is left alone, and is not included; --include-dirty includes it.", text.Few(dirty))
	}
}

// Commands warns of commands that would not look at the workspace.
func (p *Preflight) Commands(commands []string) {
	root := p.Site.Root()
	if slices.ContainsFunc(commands, func(c string) bool { return strings.Contains(c, root+"/") || strings.Contains(c+" ", root+" ") }) {
		p.Warn("A command names your checkout by its absolute path, where the agent's edits are not. Use relative paths.")
	}
	for _, shared := range p.Site.sharedOutputs(root) {
		if slices.ContainsFunc(commands, func(c string) bool { return strings.Contains(c, shared.folder+"/") }) {
			p.Warn("A command names %s, where hone's trees do not build, so it would run an old program. Write $%s instead.", shared.folder, shared.variable)
		}
	}
}

// Agent finds the agent, and names it in a if the user has not. It refuses caps that could not hold.
func (p *Preflight) Agent(a *run.Agent, caps run.Caps) (agent.Traits, error) {
	err := option.ResolveAgent(a)
	if err == nil && a.Name == "" {
		a.Name, err = agent.Detect(p.Site.Environ)
	}
	if err != nil {
		return agent.Traits{}, err
	}
	program, err := agent.Open(*a, p.Site.Environ)
	if err != nil {
		return agent.Traits{}, err
	}
	traits := program.Traits()
	switch {
	case caps.USD > 0 && !traits.ReportsCost:
		return traits, fmt.Errorf("%s reports no cost, so --max-cost could not hold; give --prices in=USD,out=USD per million tokens, or use --max-tokens", a.Name)
	case caps.Tokens > 0 && !traits.ReportsTokens:
		return traits, fmt.Errorf("%s reports no tokens, so --max-tokens could not hold; bound the run with --duration instead", a.Name)
	case !traits.ReportsCost:
		p.Note("%s reports no cost, so hone will show none. --prices turns its tokens into dollars.", a.Name)
	}
	p.Notes = append(p.Notes, traits.Caveats...)
	return traits, nil
}

// Sandbox fails if a sandbox is wanted and this machine has none.
func (p *Preflight) Sandbox(ctx context.Context, wanted bool) error {
	if !wanted {
		return nil
	}
	return proc.CheckSandbox(ctx)
}
