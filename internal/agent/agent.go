// Package agent drives coding agents unattended. A prompt, a folder and what
// is allowed go in; activity, the final message, spend and a classified failure
// come out. Each agent has one file, which holds its command line and reads its
// output.
//
// Every adapter keeps these invariants:
//   - It grants the least that the agent offers, and lists in its caveats what
//     the agent cannot be made to honour.
//   - A failure is classified from what the agent says about itself, never from
//     model text or tool output.
//   - Output that cannot be read is not a failure: the edit may still be good.
//   - A cost that is not known is marked as such, and never reported as zero.
//   - Programs and settings are found only through the environment given.
package agent

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/secret"
)

var (
	// ErrUnknown means that no adapter has the name.
	ErrUnknown = errors.New("unknown agent")
	// ErrNotFound means that the agent's program is not installed.
	ErrNotFound = errors.New("no agent found")
)

// Traits say what an agent can honour.
type Traits struct {
	// ReportsCost is also set when prices turn the agent's tokens into a cost.
	// Even so, a single call can come back unpriced.
	ReportsCost   bool `json:"reports_cost"`
	ReportsTokens bool `json:"reports_tokens"`
	TurnLimit     bool `json:"turn_limit"`
	ReadOnly      bool `json:"read_only"`
	WebSwitch     bool `json:"web_switch"`
	// Caveats are plain sentences for the contract.
	Caveats []string `json:"caveats,omitempty"`
}

// Request is one call to an agent.
type Request struct {
	Prompt string // required
	Dir    string // required
	// Writable and Readable are folders outside Dir that the agent is given, also
	// inside its Sandbox. Their paths are absolute, and they exist.
	Writable, Readable []string
	// ReadOnly takes away the means to change files. Web grants the web tools.
	ReadOnly, Web bool
	// Cheap asks for the cheaper tier. On a quota or capacity error the call is
	// made again with the strong one.
	Cheap    bool
	Timeout  time.Duration // required
	MaxTurns int
	// Left is the room under the run's caps. The call is ended once it passes
	// any of them, as far as the agent reports usage while it works.
	Left run.Caps
	// Env is added to the agent's environment.
	Env     []string
	Sandbox *proc.Sandbox
	// Ledger is where live children are recorded, for proc.Reap.
	Ledger string
	// Log receives both of the agent's streams, unmasked and uncapped.
	Log io.Writer
	// Activity receives one printable line for each thing that the agent does.
	Activity func(line string)
}

// Reply is the outcome of a call. Secrets are masked in all of its text.
type Reply struct {
	// Text is the final message, less its middle if it is over 1 MB.
	Text string
	// Hypothesis is set only by a program that reports through HONE_RESULT_FILE.
	Hypothesis string
	Spend      run.Spend
	// Failure is nil on success. A call that was cut short by MaxTurns or Left
	// has not failed: its edit is worth measuring.
	Failure    *run.Failure
	OverBudget bool
	// Stderr is the last lines, which may explain a silent agent.
	Stderr string
	// Exit is the program's exit code. Failure, not this, says whether it worked.
	Exit int
}

// An adapter is all that differs between agents.
type adapter struct {
	name   string // also the name of its program
	tested string // the version that the conformance suite runs
	least  string // the oldest version that is known to work
	// install is a command; login is the advice for bad credentials.
	install, login string
	// mount and home are folders under HOME that show that the agent is in use.
	mount, home string
	traits      Traits
	// advice saves the model from finding out a limit of its tools by trial.
	// It is for every call, and shellAdvice for those that may change files.
	advice, shellAdvice string
	// noEffort is set when the agent has no setting for reasoning effort.
	noEffort bool
	// launch prepares one call.
	launch func(*call) (launch, error)
}

// known lists the agents that can be detected, in order of preference.
var known = []*adapter{&claude, &codex, &opencode, &gemini, &pi, &hermes}

// Names returns the agents that are known by name.
func Names() []string {
	names := make([]string, len(known))
	for i, a := range known {
		names[i] = a.name
	}
	return names
}

func named(name string) *adapter {
	if i := slices.Index(Names(), name); i >= 0 {
		return known[i]
	}
	return nil
}

// Agent is an installed agent with its settings. It is safe for concurrent use.
type Agent struct {
	adapter *adapter
	config  run.Agent
	program string
	env     environ
	masker  *secret.Masker
}

// The first word of a command is looked up only if it can be nothing but a program.
var (
	plainWord  = text.LazyRegexp(`^\w[\w.+-]*$`)
	shellWords = []string{"cd", "exec", "export", "set", "unset", "ulimit", "umask", "command", "source", "if"}
)

// Open finds the agent that config names. env is the complete environment, for
// finding the program and for running it. Open runs nothing.
func Open(config run.Agent, env []string) (*Agent, error) {
	a := &Agent{config: config, env: environ(env).withoutOuterAgent(), masker: secret.FromEnv(env)}
	switch {
	case config.Name == "cmd" || config.Name == "" && config.Command != "":
		if strings.TrimSpace(config.Command) == "" {
			return nil, fmt.Errorf("%w: cmd needs a command; give it with --agent-cmd", ErrUnknown)
		}
		a.adapter = &command
	case strings.HasPrefix(config.Name, "acp:"):
		a.adapter, a.config.Command = &protocol, strings.TrimPrefix(config.Name, "acp:")
		words := strings.Fields(a.config.Command)
		if len(words) == 0 {
			return nil, fmt.Errorf("%w: acp: needs a command, as in --agent 'acp:opencode acp'", ErrUnknown)
		}
		if plainWord().MatchString(words[0]) && !slices.Contains(shellWords, words[0]) && a.env.lookPath(words[0]) == "" {
			return nil, fmt.Errorf("%w: %s is not on PATH; install it, or give its whole path after acp", ErrNotFound, words[0])
		}
	default:
		a.adapter = named(config.Name)
		if a.adapter == nil {
			return nil, fmt.Errorf("%w %q: use %s or acp:COMMAND, or any program with --agent-cmd",
				ErrUnknown, config.Name, strings.Join(Names(), ", "))
		}
		a.program = a.env.lookPath(config.Name)
		if a.program == "" {
			return nil, fmt.Errorf("%w: %s is not on PATH; install it with `%s`", ErrNotFound, config.Name, a.adapter.install)
		}
	}
	return a, nil
}

// Program returns the path of a known agent's program, and "" for any other.
func (a *Agent) Program() string { return a.program }

// Traits says what the agent can honour, as it is configured.
func (a *Agent) Traits() Traits {
	t := a.adapter.traits
	t.Caveats = slices.Clone(t.Caveats)
	if a.config.Prices != nil {
		t.ReportsCost = t.ReportsTokens
	}
	if !t.ReportsCost {
		t.Caveats = append(t.Caveats, "It cannot be relied on to report a cost, so --max-cost needs --prices.")
	}
	if a.adapter.noEffort && a.config.Strong.Effort+a.config.Cheap.Effort != "" {
		t.Caveats = append(t.Caveats, "It has no flag for reasoning effort, so the effort given is ignored.")
	}
	return t
}

// Advised returns the request's prompt with what this agent should know about its
// own tools. Call does not add that, so that the prompt on record is the one sent.
func (a *Agent) Advised(req Request) string {
	advice := a.adapter.advice
	if !req.ReadOnly {
		advice = strings.TrimSpace(advice + " " + a.adapter.shellAdvice)
	}
	if advice == "" {
		return req.Prompt
	}
	return strings.TrimRight(req.Prompt, "\n") + "\n\n" + advice + "\n"
}
