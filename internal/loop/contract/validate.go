package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
)

const (
	// MaxParallel bounds the number of workspaces that a typo can ask for.
	MaxParallel = 64
	maxGoal     = 4000
	maxCommand  = 16 << 10
)

// Missing returns the required settings that are empty, by flag name.
func (c Contract) Missing() []string {
	var missing []string
	for _, field := range []struct{ name, value string }{
		{"goal", c.Goal},
		{"metric", c.Metric},
		{"direction", c.Direction},
		{"verify", c.Verify},
		{"scope", strings.Join(c.Scope.Allow, "")},
	} {
		if strings.TrimSpace(field.value) == "" {
			missing = append(missing, field.name)
		}
	}
	return missing
}

// Validate returns the first thing that is wrong with a complete contract,
// short of what only the repository can tell.
func (c Contract) Validate() error {
	if c.Direction == "" {
		return errors.New(`--direction is lower or higher, not ""`)
	}
	return c.ValidateTerms()
}

// ValidateTerms is Validate for a contract whose yardstick is yet to be written.
func (c Contract) ValidateTerms() error {
	for _, rule := range []struct {
		broken  bool
		problem string
	}{
		{len(c.Goal) > maxGoal, fmt.Sprintf("the goal is over %d bytes; keep it to a sentence and pass the rest with --context FILE", maxGoal)},
		{!slices.Contains([]string{"", run.Lower, run.Higher}, c.Direction), fmt.Sprintf("--direction is lower or higher, not %q", c.Direction)},
		{!slices.Contains([]string{ResearchOff, ResearchOnApproval, ResearchAuto}, c.Research), fmt.Sprintf("--research is off, on-approval or auto, not %q", c.Research)},
		{!slices.Contains([]string{"", "new", "all"}, c.Scope.Tests), fmt.Sprintf("--allow-tests is new or all, not %q", c.Scope.Tests)},
		{!slices.Contains([]string{"", Turns, Together}, c.Measuring.Pairing), fmt.Sprintf("--pairing is turns or together, not %q", c.Measuring.Pairing)},
		{c.Iterations < 1 && c.Caps.Duration <= 0, "every run is bounded: give --iterations 1 or more, or a --duration"},
		{c.Parallel < 1 || c.Parallel > MaxParallel, fmt.Sprintf("--parallel is 1 to %d, not %d", MaxParallel, c.Parallel)},
		{c.VerifyTimeout <= 0 || c.AgentTimeout <= 0, "every command has a deadline: --verify-timeout and --agent-timeout must be above zero"},
		{len(c.Hide) > 0 && !c.Sandbox, "--hide works only with --sandbox; without it nothing can be hidden from the agent"},
		{c.Workspace.From != "" && c.Workspace.IncludeDirty, "--from and --include-dirty name different starting points; choose one"},
		{c.TunerOnly() && c.Plan, "--plan needs an agent, and --agent tune has none; drop one of them"},
		{c.TunerOnly() && c.Explore, "--explore needs an agent, and --agent tune has none; drop one of them"},
		{c.TunerOnly() && c.Review, "--review on needs an agent, and --agent tune has none; drop one of them"},
		{c.TunerOnly() && c.IdeasFile != "", "--ideas needs an agent, and --agent tune has none; drop one of them"},
		{c.Log == "" || c.Lessons == "" || c.Log == c.Lessons, "--log and --lessons must name two different files"},
	} {
		if rule.broken {
			return errors.New(rule.problem)
		}
	}
	for _, g := range c.Grants() {
		if len(g.Value) > maxCommand || strings.ContainsRune(g.Value, 0) {
			return fmt.Errorf("--%s must be text of at most %d bytes; put a long command in a script", g.Setting, maxCommand)
		}
	}
	if err := cmp.Or(run.CheckReadable(c.Grants()), c.Agent.Validate(), c.Scope.Validate()); err != nil {
		return err
	}
	return c.validateAmounts()
}
