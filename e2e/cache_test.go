package e2e

import (
	"strings"
	"syscall"
	"testing"
)

// crate builds as cargo does: its dependencies once, and src/value when that is newer than the program.
var crate = map[string]string{
	".gitignore": "target/\nbuild/\nanswers/\n",
	"build.sh": `[ -e $1/deps ] || { mkdir -p $1; echo "$PWD" >> "$T/full"; : > $1/deps; }
[ -e $1/app ] && [ ! src/value -nt $1/app ] && exit
grep -q '^[0-9]*$' src/value && cp src/value $1/app`,
	"app.sh": `read -r v < $1/app; echo "score: $v"`,
}

func (p *project) fullBuilds() int { return strings.Count(p.note("full"), "\n") }

func TestEachTreeBuildsFromScratchOnce(t *testing.T) {
	long(t)
	t.Parallel()
	for name, c := range map[string]struct {
		folder string
		flags  []string
	}{
		"by verify":  {"target", []string{"--verify", "sh build.sh target && sh app.sh target"}},
		"by --build": {"build", []string{"--build", "sh build.sh build", "--verify", "sh app.sh build"}},
		"by hand":    {"answers", []string{"--cache", "answers", "--verify", "sh build.sh answers && sh app.sh answers"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, crate)
			build := "; sh build.sh " + c.folder
			r := p.run(byIteration(set(200)+build, set(50)+build), 2, c.flags...)
			r.finishes()
			lacks(t, r.stderr, "does not see")
			rows := p.wantVerdicts("not_better", "improved")
			equal(t, "readings", [2]float64{*rows[1].Value, *rows[2].Value}, [2]float64{200, 50})
			equal(t, "full builds in the agent's tree and the one that an exact metric needs", p.fullBuilds(), 2)
		})
	}
}

func TestCachesOutliveAKillAndServeLand(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t, crate)
	p.Git("config", "user.name", "A")
	p.Git("config", "user.email", "a@example.com")
	h := p.start(runArgs(byIteration(pause("agent")+"; "+set(50)), 1, "--verify", "sh build.sh target && sh app.sh target")...)
	p.await("agent")
	h.signal(syscall.SIGKILL)
	h.wait()
	p.leave("agent.go", "")
	p.hone("resume", "--json").finishes()
	equal(t, "full builds of the run", p.fullBuilds(), 1)
	p.hone("land").exits(0)
	equal(t, "full builds with land's", p.fullBuilds(), 2)
}

func TestFolderThatIsNoBuildOutputIsNotKept(t *testing.T) {
	t.Parallel()
	p := newProject(t, crate)
	p.run(byIteration(set(50)), 1, "--verify", "mkdir -p answers; [ -e answers/app ] || cp src/value answers/app; sh app.sh answers").finishes()
	p.wantVerdicts("improved")
}

func TestCachesAreGivenUpWhenTheCommandsCannotBeTrustedWithThem(t *testing.T) {
	long(t)
	t.Parallel()
	for advice, flags := range map[string][]string{
		"`set -e`":   {"--verify", "sh build.sh target; test -e target/app && sh app.sh target"},
		"`mkdir -p`": {"--build", "mkdir build && sh build.sh build", "--verify", "sh app.sh build"},
	} {
		t.Run(advice, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, crate)
			r := p.run(byIteration("echo nonsense > src/value", set(50)), 2, flags...)
			r.exits(0, "is not kept", advice)
			lacks(t, r.stderr, "does not see")
			reasons := verdicts(p.log())
			equal(t, "the last two verdicts", [2]string(reasons[len(reasons)-2:]), [2]string{"crash", "improved"})
		})
	}
}
