package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/secret"
)

// Finding is what is known about one agent on this machine.
type Finding struct {
	Name string `json:"name"`
	// Path is empty when the program is missing.
	Path    string `json:"path"`
	Version string `json:"version"`
	// Tested is the version that hone is tested with.
	Tested string `json:"tested,omitempty"`
	// Least is the oldest version that hone is known to work with.
	Least string `json:"least,omitempty"`
	// FoundBy is an override variable, a folder in HOME, or "PATH".
	FoundBy string `json:"found_by"`
	// Default marks the agent that Detect picks.
	Default  bool     `json:"default"`
	Problems []string `json:"problems,omitempty"`
}

// Survey lists the agents of which there is any trace, and asks each for its
// version. It calls no model, so it cannot tell whether credentials work.
func Survey(ctx context.Context, env []string) []Finding {
	e := environ(env).withoutOuterAgent()
	chosen, chosenBy, _ := detect(e)
	findings := []Finding{}
	for _, a := range known {
		f := Finding{Name: a.name, Path: e.lookPath(a.name), Tested: a.tested, Least: a.least}
		_, f.FoundBy = a.evidence(e)
		switch {
		case a.name == chosen:
			f.Default, f.FoundBy = true, chosenBy
			if environ(env).get("CODEX_SANDBOX_NETWORK_DISABLED") != "" {
				f.Problems = []string{"hone is inside Codex's sandbox, where no agent can reach its model; run hone outside it"}
			}
		case f.Path == "" && e.hasFolder(a.home):
			f.FoundBy = "~/" + a.home
			f.Problems = []string{fmt.Sprintf("%s exists, but %s is not on PATH; install it with `%s`", f.FoundBy, a.name, a.install)}
		case f.Path == "":
			continue
		}
		findings = append(findings, f)
	}

	var probes sync.WaitGroup
	for i := range findings {
		if findings[i].Path != "" {
			probes.Go(func() { findings[i].probe(ctx, e) })
		}
	}
	probes.Wait()

	if override, ok := surveyOverride(e); ok {
		findings = append(findings, override)
	}
	return findings
}

// surveyOverride reports on an override that names no installed, known agent.
func surveyOverride(env environ) (Finding, bool) {
	i := slices.IndexFunc(overrides, func(variable string) bool { return strings.TrimSpace(env.get(variable)) != "" })
	name, _, err := detect(env)
	if i < 0 || named(name) != nil {
		return Finding{}, false
	}
	f := Finding{Name: text.Line(env.get(overrides[i]), 200), FoundBy: overrides[i]}
	if err == nil {
		_, err = Open(run.Agent{Name: name}, env)
	}
	f.Default = err == nil
	if err != nil {
		f.Problems = []string{err.Error()}
	}
	return f, true
}

var versionPattern = text.LazyRegexp(`\d+\.\d+\.\d+`)

func (f *Finding) probe(ctx context.Context, env environ) {
	var out clip
	// The root folder holds no repository's settings for the agent to load.
	result, err := proc.Run(ctx, proc.Spec{Argv: []string{f.Path, "--version"}, Dir: "/", Env: env, Stdout: &out, Timeout: time.Minute})
	problem := ""
	switch {
	case err != nil:
		problem = fmt.Sprintf("it does not start: %v", err)
	case result.TimedOut:
		problem = "--version gave no answer within a minute"
	case result.Exit != 0:
		problem = fmt.Sprintf("--version exits with status %d: %s", result.Exit, text.Line(secret.FromEnv(env).Mask(result.Tail), 200))
	default:
		f.Version = cmp.Or(versionPattern().FindString(out.String()), versionPattern().FindString(result.StderrTail))
		if f.Version != "" && slices.Compare(release(f.Version), release(f.Least)) < 0 {
			problem = fmt.Sprintf("it is older than %s, the oldest that hone is known to work with; update it with `%s`", f.Least, named(f.Name).install)
		}
	}
	if problem != "" {
		f.Problems = append(f.Problems, problem)
	}
}

// release returns the numbers of a version.
func release(version string) []int {
	var numbers []int
	for part := range strings.SplitSeq(version, ".") {
		numbers = append(numbers, number(part))
	}
	return numbers
}
