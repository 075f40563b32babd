package contract

import (
	"strings"

	"github.com/hone/hone/internal/run"
)

// Grants lists everything in the contract that needs approval.
func (c Contract) Grants() []run.Grant {
	var grants []run.Grant
	add := func(setting string, values ...string) {
		for _, value := range values {
			if value != "" {
				grants = append(grants, run.Grant{Setting: setting, Value: value})
			}
		}
	}
	add("verify", c.Verify)
	add("guard", c.Guard)
	add("holdout", c.Holdout)
	add("setup", c.Workspace.Setup)
	add("build", c.Workspace.Build)
	add("copy", c.Workspace.Copy...)
	add("link", c.Workspace.Link...)
	add("context", c.Context...)
	add("on-keep", c.Hooks.Keep)
	add("on-blocker", c.Hooks.Blocker)
	add("on-end", c.Hooks.End)
	add("remote", c.Cluster.Remote)
	add("agent-cmd", c.Agent.Command)
	// As one text, because arguments change meaning with their order.
	add("agent-arg", strings.Join(c.Agent.Args, "\n"))
	if strings.HasPrefix(c.Agent.Name, "acp:") {
		add("agent", c.Agent.Name)
	}
	if c.Log != DefaultLog {
		add("log", c.Log)
	}
	if c.Lessons != DefaultLessons {
		add("lessons", c.Lessons)
	}
	if c.Research != ResearchOff {
		add("research", c.Research)
	}
	return grants
}
