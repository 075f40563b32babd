package option

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// Agent adds the flags that choose an agent. others are the names that only this
// command accepts. Call ResolveAgent after parsing.
func Agent(f *pflag.FlagSet, a *run.Agent, others ...string) {
	names := append([]string{"claude", "codex", "opencode", "gemini", "pi", "hermes", "acp:COMMAND"}, others...)
	f.StringVar(&a.Name, "agent", "", "the agent's `name`: "+text.Series(names, "or"))
	f.StringVar(&a.Command, "agent-cmd", "", "any `command` as the agent; it gets the prompt on stdin")
	f.StringArrayVar(&a.Args, "agent-arg", nil, "an `argument` to pass to the agent; repeats")
	f.StringVar(&a.Strong.Name, "model", "", "the strong `model`, which forms hypotheses")
	f.StringVar(&a.Strong.Effort, "effort", "", "the strong model's reasoning `level`")
	f.StringVar(&a.Cheap.Name, "cheap-model", "", "the `model` for edits that follow a plan")
	f.StringVar(&a.Cheap.Effort, "cheap-effort", "", "the cheap model's reasoning `level`")
	f.Var(prices(&a.Prices), "prices", "dollars per million tokens, as `in=3,out=15`")
}

// ResolveAgent settles --agent against --agent-cmd.
func ResolveAgent(a *run.Agent) error {
	if a.Command == "" {
		return nil
	}
	if a.Name != "" && a.Name != "cmd" {
		return errors.New("--agent and --agent-cmd both name the agent; give one of them")
	}
	a.Name = "cmd"
	return nil
}

// Caps adds the flags for time, cost and tokens.
func Caps(f *pflag.FlagSet, caps *run.Caps) {
	f.Var(Duration(&caps.Duration), "duration", "stop after this much time, such as 8h")
	f.Var(dollars(&caps.USD), "max-cost", "stop after spending this many `dollars`")
	f.Var(Tokens(&caps.Tokens), "max-tokens", "stop after `n` tokens, cached ones included, such as 2M")
}

// Workspace adds the flags that prepare an agent's tree.
func Workspace(f *pflag.FlagSet, w *run.Workspace) {
	f.StringVar(&w.Setup, "setup", "", "a `command` that installs dependencies in each tree")
	f.StringArrayVar(&w.Copy, "copy", nil, "an ignored `path` to copy into each tree; repeats")
	f.StringArrayVar(&w.Link, "link", nil, "a `path` of large data to link into each tree; repeats")
	f.StringVar(&w.From, "from", "", "start from this `ref` instead of HEAD")
}
