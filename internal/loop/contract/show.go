package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text"
)

// Clauses returns the whole contract in words.
func (c Contract) Clauses() []run.Clause {
	var clauses []run.Clause
	add := func(label string, parts ...string) {
		if joined := join("; ", parts...); joined != "" {
			clauses = append(clauses, run.Clause{Label: label, Text: text.Visible(joined)})
		}
	}
	m, w := c.Measuring, c.Workspace
	add("Goal", c.Goal)
	add("Metric", fmt.Sprintf("%s, %s is better", c.Metric, c.Direction), with("stated baseline ", c.Baseline), with("target ", c.Target))
	add("Verify", c.Verify)
	add("Guard", cmp.Or(c.Guard, "none"))
	add("Holdout", c.Holdout)
	add("Profile", c.Profile)
	add("Reading", with("pattern ", m.Pattern), when(len(m.OKExit) > 0, fmt.Sprintf("exit codes %v are fine", m.OKExit)), m.ifMissing())
	add("Keeps", m.rule(), with("a gain of at least ", m.MinGain), with("ties go to less of ", m.TieBreak), list("within ", m.Constraints))
	add("Pairs", when(m.Pairing == Together, "both sides at once, on one core"), when(m.Overlap, "also while the agent works"))
	add("Scope", list("", c.Scope.Allow), c.testsRule(), when(c.Scope.AllowSuppressions, "lint and skip suppressions allowed"))
	add("Forbidden", cmp.Or(list("", c.Scope.Forbid), "everything outside the scope"))
	add("Frozen", list("", c.Scope.Frozen))
	add("Context", list("", c.Context))
	add("Ideas", when(len(c.Ideas) > 0, text.Count(len(c.Ideas), "idea")+" of yours, tried first"), with("from ", c.IdeasFile))
	add("Notes", with("the agent starts with those of run ", c.Inherited.Run))
	add("Agent", c.agent()...)
	add("Review", c.review())
	add("Research", c.research())
	add("Limits", c.limits()...)
	add("Deadlines", text.Duration(c.VerifyTimeout)+" a command", when(!c.TunerOnly(), text.Duration(c.AgentTimeout)+" an agent call"),
		when(c.Backoff != run.DefaultBackoff, "a pause of "+text.Duration(c.Backoff)+" after a failed call"))
	add("Start", fmt.Sprintf("%.10s (%s)", c.Start, cmp.Or(w.From, when(w.IncludeDirty, "HEAD with your uncommitted work"), "HEAD")))
	add("Rollback", "isolated workspaces; your checkout is not touched")
	add("Setup", w.Setup)
	add("Build", w.Build)
	add("Extras", list("copy ", w.Copy), list("link ", w.Link), list("cache ", w.Cache))
	add("Sandbox", when(c.Sandbox, "on"), list("hiding ", c.Hide))
	add("Cluster", with("queue ", c.Cluster.Queue), when(c.Machines > 0, fmt.Sprintf("measures on %d at once", c.Machines)), with("commits travel by ", c.Cluster.Remote))
	add("Mode", cmp.Or(when(c.Background, "background"), "foreground"), c.Progress.String())
	add("Files", c.Log+", "+c.Lessons)
	add("On keep", c.Hooks.Keep)
	add("On blocker", c.Hooks.Blocker)
	add("On end", c.Hooks.End)
	return clauses
}

func (m Measuring) ifMissing() string {
	if m.IfMissing == nil {
		return ""
	}
	return fmt.Sprintf("no reading counts as %g", *m.IfMissing)
}

func (m Measuring) rule() string {
	if m.MaxPairs == 1 {
		return "one sample against the best so far, unconfirmed"
	}
	first := text.Duration(m.Time)
	if m.FirstPairs > 0 && m.MaxPairs == 0 {
		first = fmt.Sprintf("%d pairs", m.FirstPairs)
	}
	return "only gains beyond noise, alone or as a group; a first verdict within " + first +
		", and as much again as the agent took, up to " + text.Duration(m.Time) + when(m.MaxPairs > 0, fmt.Sprintf("; at most %d pairs an attempt", m.MaxPairs))
}

func (c Contract) testsRule() string {
	if c.Scope.Tests == scope.TestsAll {
		return "tests in scope may be edited"
	}
	return join("; ", when(c.Scope.Tests == scope.TestsNew, "new tests may be added"), list("the agent may edit ", c.Scope.NamedTests()),
		"test and benchmark files that are not named here are frozen")
}

func (c Contract) review() string {
	if c.Review && !c.TunerOnly() {
		return "on; a fresh read-only agent call may veto a change before it is kept"
	}
	return "off"
}

func (c Contract) agent() []string {
	if c.TunerOnly() {
		return []string{"the built-in tuner (no model)"}
	}
	model := func(label string, m run.Model) string {
		return with(label, join(", ", m.Name, with("effort ", m.Effort)))
	}
	prices := ""
	if p := c.Agent.Prices; p != nil {
		prices = "costed at your prices (" + p.String() + ")"
	}
	return []string{
		cmp.Or(c.Agent.Command, c.Agent.Name),
		with("arguments ", strings.Join(c.Agent.Args, " ")),
		model("model ", c.Agent.Strong),
		model("for planned edits ", c.Agent.Cheap),
		prices,
		when(c.Plan, "plans first"),
		when(c.Explore, "explores other lines on a stall, with up to a third of the budget"),
		when(c.Parallel > 1, fmt.Sprintf("%d at once", c.Parallel)),
		when(c.TuneTrials > 0, fmt.Sprintf("%d tuner trials after each attempt", c.TuneTrials)),
	}
}

func (c Contract) research() string {
	const boundary = "; you confirm that no private code, secrets or data may reach the web"
	switch c.Research {
	case ResearchAuto:
		return "web tools open after two pivots" + boundary
	case ResearchOnApproval:
		return "hone asks after two pivots before it opens web tools" + boundary
	}
	return "off"
}

func (c Contract) limits() []string {
	return []string{
		when(c.Iterations > 0, text.Count(c.Iterations, "iteration")),
		when(c.Caps.Duration > 0, text.Duration(c.Caps.Duration)),
		when(c.Caps.USD > 0, fmt.Sprintf("$%g", c.Caps.USD)),
		when(c.Caps.Tokens > 0, fmt.Sprintf("%d tokens", c.Caps.Tokens)),
		when(c.MaxPivots > 0 && !c.TunerOnly(), fmt.Sprintf("stops after %d pivots without a keep", c.MaxPivots)),
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func with(prefix, value string) string { return when(value != "", prefix+value) }

func list(prefix string, values []string) string { return with(prefix, strings.Join(values, ", ")) }

func join(separator string, parts ...string) string {
	present := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	return strings.Join(present, separator)
}
