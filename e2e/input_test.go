package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
)

func TestBadInputGetsOneClearMessage(t *testing.T) {
	t.Parallel()
	projectAt(t, gittest.At(t, t.TempDir())).run(countDown, 1).exits(2, "git init")
	projectAt(t, gittest.New(t, nil)).run(countDown, 1).exits(2, "commit")

	p := newProject(t)
	for want, flags := range map[string][]string{
		"--direction is lower or higher": {"--direction", "down"},
		"with its unit":                  {"--duration", "90"},
		"unknown flag":                   {"--iteration", "3"},
		"--iterations must be 1 or more": {"--iterations", "0"},
		"in quotes":                      {"a", "second", "goal"},
		"--hide works only with":         {"--hide", "/tmp"},
		"rss<=512MB":                     {"--constraint", "small"},
		"--context nope.md":              {"--context", "nope.md"},
		"in git's own folder":            {"--log", ".git/config"},
		"forbidden or frozen":            {"--forbid", "src"},
		"give one of them":               {"--agent", "claude"},
		"nope":                           {"--from", "nope"},
		"pattern":                        {"--pattern", "("},
	} {
		p.run(countDown, 1, flags...).exits(2, want)
	}
	p.hone("run", "Goal", "--metric", "score").exits(3, "--direction, --verify, --scope")
	p.hone("run", "Goal", "--metric", "score", "--yes").exits(2, "--direction, --verify, --scope")
	base := []string{"run", "Goal", "--metric", "score", "--direction", "lower", "--verify", "sh score.sh", "--yes"}
	p.hone(append(base, "--scope", "sauce", "--agent-cmd", ":")...).exits(2, "--scope sauce matches no committed file")
	p.hone(append(base, "--scope", "value", "--agent-cmd", ":")...).exits(2, "try --scope src/value")
	p.hone(append(base, "--scope", "src", "--agent-cmd", ":", "--background")...).exits(2, "add --iterations")
	p.hone(append(base, "--scope", "src", "--agent", "tune")...).exits(2, "hone:tune")
	p.hone(append(base, "--scope", "src", "--agent", "clippy")...).exits(2, "unknown agent")
	p.hone(append(base, "--scope", "src")...).exits(3, "no agent")
	p.hone("frobnicate").exits(2, "unknown command")
	p.hone("status", "--run", "../..").exits(2, "no such run")

	p.Write("hone.yaml", "goal: x\nverfiy: sh score.sh\n")
	p.run(countDown, 1).exits(2, `hone.yaml, line 2: unknown key "verfiy"; did you mean "verify"?`)
	equal(t, "refs", p.Git("for-each-ref", "--format=%(refname:short)"), "main")
}

const settingsFile = `goal: Lower the score
metric: score
direction: lower
verify: echo ran >> "$T/ran"; sh score.sh
scope: [src]
iterations: 1
`

func TestCommandsFromTheRepositoryRunOnlyOnceApproved(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"hone.yaml": settingsFile + "agent_cmd: '" + countDown + "'\n"})
	p.hone("run").exits(3, "hone approve")
	p.hone("run", "--yes").exits(3, "--yes covers only what is typed")
	p.hone("run", "--yes", "--dry-run").exits(3)
	p.hone("approve").exits(3, "--yes")
	equal(t, "commands run", p.note("ran"), "")

	p.hone("approve", "--yes").exits(0, "sh score.sh")
	equal(t, "keeps", p.hone("run", "--json").finishes().Keeps, 1)

	p.leave("ran", "")
	p.Write("hone.yaml", strings.Replace(p.Read("hone.yaml"), "sh score.sh", "sh  score.sh", 1))
	p.hone("run", "--yes").exits(3, `found:    echo ran >> "$T/ran"; sh  score.sh`, `approved: echo ran >> "$T/ran"; sh score.sh`)
	equal(t, "commands run", p.note("ran"), "")
}

func TestEverySettingThatRunsOrWritesNeedsApproval(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{".gitignore": "deps\n"})
	p.Write("deps/x", "")
	for _, line := range []string{"setup: x", "build: x", "holdout: x", "on_keep: x", "on_blocker: x", "on_end: x", "agent_arg: [x]",
		"log: ../x", "lessons: ../x", "context: score.sh", "copy: deps", "link: deps", "research: auto\nconfirm_data_boundary: true"} {
		p.Write("hone.yaml", line)
		p.run(countDown, 1).exits(3, "have not approved")
	}
}

func TestTypedContractNeedsYesAndStatedApprovalsMustMatch(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run(countDown, 1, "--yes=false").exits(3, "--yes")

	p.Write("hone.yaml", settingsFile)
	p.hone("run", "--agent-cmd", countDown, "--yes", "--approved-verify", "sh score.sh").exits(3, "approved: sh score.sh")
	p.env = append(p.env, `HONE_APPROVED_VERIFY=echo ran >> "$T/ran"; sh score.sh`)
	p.hone("run", "--agent-cmd", countDown, "--yes", "--json").finishes()
}

func TestStoredRunIsNotTrustedOnAnotherMachine(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	s := p.run(countDown, 1).finishes()
	p.env = append(p.env, "HOME="+t.TempDir())
	p.hone("resume", "--iterations", "1", "--yes").exits(3, "hone approve --run "+s.RunID)
	p.hone("approve", "--run", s.RunID, "--yes").exits(0)
	equal(t, "keeps", p.hone("resume", "--iterations", "1", "--json").finishes().Keeps, 2)
}

func TestLinkInPlaceOfARunFileIsNotFollowed(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.leave("private", "the user's private text\n")
	p.Sh("ln -s " + p.scratch + "/private autoresearch-lessons.md; ln -s " + p.scratch + "/made autoresearch-loop.log")
	p.run(byIteration(set(1)), 1).exits(0, "not a regular file").finishes()
	equal(t, "targets", p.note("private")+p.note("made"), "the user's private text\n")
	lacks(t, p.note("prompt.1.modify"), "private text")
}

func TestDryRunCallsNoAgentAndLeavesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	s := p.run(byIteration(set(1)), 3, "--dry-run").exits(0, "The metric is exact").ends(0, run.Waiting)
	equal(t, "baseline", *s.Baseline, 100)
	equal(t, "traces", p.note("prompt.1.modify")+p.Git("status", "--porcelain", "--ignored")+p.Git("for-each-ref", "--format=%(refname:short)"), "main")
	p.hone("status").exits(2)
	lacks(t, p.run(":", 3, "--dry-run", "--guard", "exit 1").ends(1, run.Blocker).Detail, "hone amend", "resume")
}

func TestDoctorFindsAStandIn(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.hone("doctor").exits(0, "git version", "no agent found")
	p.standIn("codex", "echo codex-cli 9.8.7")
	p.hone("doctor").exits(0, "codex is the default", "9.8.7")
}

func TestApprovedGuardCannotBeDroppedQuietly(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"hone.yaml": settingsFile + "guard: sh check.sh\n"})
	p.hone("approve", "--yes").exits(0)
	p.Write("hone.yaml", settingsFile)
	p.hone("run", "--yes", "--agent-cmd", countDown).exits(3, "no longer has the guard")
}

func TestLinksPlantedInGitAreNotWrittenThrough(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.leave("victim", "intact\n")
	p.Sh("mkdir -p .git/info; ln -sf " + p.scratch + "/victim .git/info/exclude")
	dir := ".git/hone/runs/" + p.run(countDown, 1).finishes().RunID

	p.Sh("ln -sf " + p.scratch + "/made " + dir + "/lock")
	p.hone("status").exits(0)
	p.hone("steer", "x").exits(2, "is a link")
	p.hone("resume", "--iterations", "1").exits(1, "is a link")
	equal(t, "files outside", readTree(t, p.scratch), "intact\n")
	_, err := os.Stat(p.scratch + "/made")
	equal(t, "the lock's target was made", err == nil, false)
}
