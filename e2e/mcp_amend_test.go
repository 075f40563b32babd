package e2e

import (
	"maps"
	"testing"
)

// amends previews an amendment, and then sends it.
func (c mcpClient) amends(wish toolArgs, previewed ...string) result {
	c.t.Helper()
	var preview struct{ Seal string }
	c.call("amend", wish).exits(0, append(previewed, `"not_sent"`)...).decode(&preview)
	sealed := maps.Clone(wish)
	sealed["seal"] = preview.Seal
	return c.call("amend", sealed)
}

func TestMCPAmendsAFinishedRunOnlyAsPreviewed(t *testing.T) {
	long(t)
	t.Parallel()
	p := landingProject(t, fivePartFiles)
	s := p.run(byIteration(part("a", 90), part("a", 80), part("c", 70)), 3).finishes()
	c := p.mcp()
	for why, args := range map[string]toolArgs{
		"one thing": {"drop": 1, "retry": 2}, "not a keep": {"drop": 9}, "on the branch already": {"retry": 1}, "no finished attempt": {"retry": 1234567},
		"bytes long": {"idea": " "}, "guard": {"guard": "true"}, "look at it again": {"drop": 1, "seal": "guessed"},
	} {
		c.call("amend", args).exits(1, why)
	}
	p.mcp("HONE_RUN_ID=outer").call("amend", toolArgs{"drop": 1}).exits(1, "hone itself started you")
	elsewhere := t.TempDir()
	p.mcp("HOME="+elsewhere, "XDG_STATE_HOME="+elsewhere, "XDG_CONFIG_HOME="+elsewhere, "XDG_DATA_HOME="+elsewhere).call("amend", toolArgs{"drop": 1}).exits(1, "not approved")
	p.wantVerdicts("improved", "improved", "improved")

	// An edited hone.yaml must not come along.
	p.Write("hone.yaml", "guard: touch ran\n")
	c.amends(toolArgs{"drop": 1}, s.RunID, "keep 1, idea 1", "keep 2, idea 2 (it builds on").exits(0, `"progress":"done"`)
	p.wantVerdicts("dropped", "dropped", "improved")
	p.wantHeadline(500, 470)
	lacks(t, p.hone("report").exits(0).stdout, "touch ran")
	contains(t, p.Read("autoresearch-lessons.md"), "## dropped", "taken off the branch")
	lacks(t, p.Read("autoresearch-lessons.md"), "score 490", "3 kept")

	c.call("amend", toolArgs{"drop": 2}).exits(1, "dropped already")
	c.call("amend", toolArgs{"retry": 2}).exits(1, "conflicts with the branch in src/a")
	c.amends(toolArgs{"retry": 1}, "attempt 1 again").exits(0, `"progress":"done"`)
	c.amends(toolArgs{"idea": "Try e"}, "--iterations").exits(0, `"progress":"done"`)
	c.call("amend", toolArgs{"retry": 1}).exits(1, "sent already")
	c.call("amend", toolArgs{"idea": "Try e "}).exits(1, "has that idea already")
	p.hone("resume", "--iterations", "2", "--json").finishes()
	rows := p.log()
	equal(t, "the retry", rows[4].RetryOf, 1)
	equal(t, "the idea", rows[5].Idea, "Try e")
	c.call("amend", toolArgs{"retry": 1}).exits(1, "adds nothing")
	c.call("amend", toolArgs{"idea": "Try e"}).exits(0, `"not_sent"`)
}

func TestMCPSaysThatAnAmendmentWaitsOrLeavesAKeepFailing(t *testing.T) {
	t.Parallel()
	p := landingProject(t, fivePartFiles)
	h := p.start(runArgs(byIteration(part("a", 90), pause("second")+"; "+part("b", 80), part("c", 70)), 3, "--guard", `[ ! -e "$T/strict" ]`)...)
	p.await("second")
	c := p.mcp()
	c.amends(toolArgs{"drop": 1}, "before its next iteration").exits(0, `"progress":"waiting"`, "the drop of keep 1")
	c.call("amend", toolArgs{"drop": 1}).exits(1, "sent already")
	p.leave("second.go", "")
	h.wait().finishes()
	p.wantVerdicts("dropped", "improved", "improved")

	p.leave("strict", "")
	c.amends(toolArgs{"drop": 2}).exits(0, `"progress":"done"`, "But keep 3 now fails")
}
