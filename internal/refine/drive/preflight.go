package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/refine/forbidden"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text/textfile"
)

// Defaults returns the spec that flags then change.
func Defaults() refine.Spec {
	return refine.Spec{
		Rounds: 3, Lenses: lens.All(), Mode: refine.Autonomous, AgentTimeout: 30 * time.Minute, Backoff: run.DefaultBackoff,
	}
}

// Prepare completes a spec from the environment and checks it against the
// machine. Paths in it count from the working folder, as does promptFile, which
// if set holds the prompt. Prepare runs nothing, and returns notes for the user.
func Prepare(ctx context.Context, s *host.Site, spec *refine.Spec, promptFile string) (notes []string, err error) {
	p := &preflight{Preflight: host.Preflight{Site: s}, spec: spec, promptFile: promptFile}
	for _, step := range []func(context.Context) error{p.paths, p.prompt, p.variables, p.target, p.agent, p.start} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return p.Notes, nil
}

type preflight struct {
	host.Preflight
	spec       *refine.Spec
	promptFile string
}

func (p *preflight) paths(context.Context) error {
	s, spec := p.Site, p.spec
	dir := s.Dir
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && s.Repo != nil {
		dir = resolved // as the repository's root is
	}
	for _, name := range []*string{&p.promptFile, &spec.Output, &spec.Artifacts} {
		if *name == "" {
			continue
		}
		if !filepath.IsAbs(*name) {
			*name = filepath.Join(dir, *name)
		}
		if err := forbidden.Check(s.Root(), *name); err != nil {
			return err
		}
		if rel, err := filepath.Rel(s.Root(), *name); err == nil && filepath.IsLocal(rel) {
			*name = rel
		}
	}
	spec.Artifacts = cmp.Or(spec.Artifacts, refine.DefaultArtifacts)
	_, err := locate(s, spec.Artifacts+"/artifact.json")
	if err == nil && spec.Output != "" {
		_, err = locate(s, spec.Output)
	}
	return err
}

func (p *preflight) prompt(context.Context) (err error) {
	if p.promptFile != "" {
		p.spec.Prompt, err = textfile.Read(p.Site.Path(p.promptFile), 2*lens.MaxBytes)
		if err != nil {
			return fmt.Errorf("--from-file: %w", err)
		}
	}
	p.spec.Prompt = lens.Clean(p.Site.Masker.Mask(p.spec.Prompt))
	return forbidden.CheckMentions(p.Site.Root(), p.spec.Prompt)
}

// variables fills in what no flag gave.
func (p *preflight) variables(context.Context) (err error) {
	// The first variable that is set wins. It is parsed as the flag would be.
	fromEnv := func(value pflag.Value, names ...string) {
		for _, name := range names {
			if text := p.Site.Getenv(name); text != "" {
				if problem := value.Set(text); problem != nil || strings.Trim(text, "0. ") == "" {
					err = errors.Join(err, fmt.Errorf("%s=%s cannot be used; set it to an amount above 0, or unset it", name, strconv.Quote(text)))
				}
				return
			}
		}
	}
	loop := func(name string) []string { return []string{"AUTOSPEC_REFINE_LOOP_" + name, "AUTOSPEC_LOOP_" + name} }
	spec := p.spec
	spec.RoundCap, spec.Gate.Children = refine.MaxRounds, 10
	fromEnv(option.Count(&spec.RoundCap), "AUTOSPEC_REFINE_MAX_ROUNDS")
	fromEnv(option.Count(&spec.Gate.Children), "AUTOSPEC_AUTONOMOUS_ISSUE_CAP")
	spec.RoundCap = min(spec.RoundCap, refine.MaxRounds)

	if spec.Continue && spec.Mode == refine.DryRun {
		spec.Continue = false
		p.Note("A dry run hands nothing off, so --continue has no report to go on from.")
	}
	if spec.Continue {
		iterations, caps := 5, run.Caps{Duration: 6 * time.Hour}
		fromEnv(option.Count(&iterations), loop("MAX_ITERATIONS")...)
		fromEnv(seconds{option.Duration(&caps.Duration)}, loop("TIME_CAP")...)
		fromEnv(option.Tokens(&caps.Tokens), loop("TOKEN_CAP")...)
		spec.Iterations, spec.Caps.Duration = cmp.Or(spec.Iterations, iterations), cmp.Or(spec.Caps.Duration, caps.Duration)
		spec.Caps.Tokens = cmp.Or(spec.Caps.Tokens, caps.Tokens)
	}
	// An operator who has named a token cap has agreed to that cost.
	spec.Gate.Tokens = max(500_000, spec.Caps.Tokens)
	fromEnv(option.Tokens(&spec.Gate.Tokens), "AUTOSPEC_AUTONOMOUS_TOKEN_CAP")
	if spec.Continue && spec.Caps.Tokens == 0 {
		spec.Caps.Tokens, spec.TokensAssumed = 2_000_000, true
	}
	return err
}

// seconds is a duration in which a bare number is allowed.
type seconds struct{ pflag.Value }

func (s seconds) Set(text string) error {
	if strings.Trim(text, "0123456789") == "" {
		text += "s"
	}
	return s.Value.Set(text)
}

func (p *preflight) target(context.Context) error {
	spec := p.spec
	if spec.Target == "" {
		spec.Target = refine.Task
		if _, err := findAutospec(p.Site, spec.Agent.Name); spec.Mode == refine.Interactive || err == nil && !spec.NeedsTask() {
			spec.Target = refine.Autospec
		}
	}
	if err := spec.Validate(); err != nil {
		return err
	}
	if err := (scope.Rules{Allow: spec.Gate.Scope}).Validate(); err != nil {
		return err
	}
	planned := spec.Planned()
	if skipped := slices.DeleteFunc(slices.Clone(spec.Lenses), func(name lens.Name) bool { return slices.Contains(planned, name) }); len(skipped) > 0 {
		p.Note("Skipped: %s. --rounds %d applies every lens.", lens.Join(skipped), len(spec.Lenses))
	}
	if spec.Rounds > spec.RoundCap {
		p.Note("Rounds are capped at %d.", spec.RoundCap)
	}
	if spec.Target == refine.Autospec && spec.Mode != refine.DryRun {
		if _, err := findAutospec(p.Site, spec.Agent.Name); err != nil {
			p.Note("autospec was not found, so the refined prompt will only be printed.")
		} else {
			p.Note("autospec works in your checkout, and opens and merges pull requests by its own rules.")
		}
	}
	return nil
}

func (p *preflight) agent(ctx context.Context) error {
	spec, caps := p.spec, p.spec.Caps
	if spec.TokensAssumed {
		caps.Tokens = 0 // the user did not ask for that cap, so it need not hold
	}
	traits, err := p.Agent(&spec.Agent, caps)
	if err != nil {
		if _, missing := findAutospec(p.Site, ""); spec.Agent.Name == "" && spec.Target == refine.Autospec && missing != nil {
			return fmt.Errorf("%w\n%w", missing, err)
		}
		return err
	}
	if !traits.ReadOnly && !spec.Sandbox {
		p.Note("This agent cannot be made read-only, so only --sandbox keeps it out of your checkout.")
	}
	return p.Sandbox(ctx, spec.Sandbox)
}

func (p *preflight) start(ctx context.Context) (err error) {
	spec, repo := p.spec, p.Site.Repo
	handsToTask := spec.Target == refine.Task && spec.Mode != refine.DryRun
	if repo != nil {
		spec.Start, err = repo.Resolve(ctx, cmp.Or(spec.Workspace.From, "HEAD"))
		if err != nil && (handsToTask || !errors.Is(err, git.ErrNoCommits)) {
			return err
		}
	}
	if !handsToTask {
		return nil
	}
	return p.task(ctx)
}
