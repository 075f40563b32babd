package host

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/textfile"
)

// Call is one call of an agent.
type Call struct {
	agent.Request
	Agent run.Agent
	// Name is that of its prompt and its output among the run's logs.
	Name string
	// Iteration and Phase reach the agent as HONE_ITERATION and HONE_PHASE.
	Iteration int
	Phase     string
	// Withheld names variables that the agent must not inherit.
	Withheld []string
	// Verbatim keeps advice out of a prompt that ends in the arguments of a skill.
	Verbatim bool
}

// Call calls an agent on the record: its prompt and its output are saved, and no
// secret is in either. An agent that fails is a Reply, and an error is hone's own.
func (s Shell) Call(ctx context.Context, c Call) (agent.Reply, error) {
	program, err := agent.Open(c.Agent, proc.Environ(s.Site.Environ).Without(c.Withheld...))
	if err != nil {
		return agent.Reply{}, err
	}
	stem := filepath.Join(s.Logs, filepath.Base(c.Name))
	if !c.Verbatim {
		c.Prompt = program.Advised(c.Request)
	}
	c.Prompt = s.Site.Masker.Mask(c.Prompt)
	if err := textfile.Write(stem+".prompt.md", []byte(c.Prompt)); err != nil {
		return agent.Reply{}, err
	}
	log, err := openLog(stem+".log", s.Site.Masker)
	if err != nil {
		return agent.Reply{}, err
	}
	defer log.Close()
	c.Log, c.Ledger = log, s.Ledger
	c.Env = slices.Concat(s.Variables(c.Iteration), []string{"HONE_PHASE=" + c.Phase}, s.Site.ownOutputs(c.Dir), c.Env)
	reply, err := program.Call(ctx, c.Request)
	return reply, cmp.Or(err, CheckDisk(c.Dir))
}
