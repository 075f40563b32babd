package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
)

func TestYardstickIsOutOfReachEvenWithTheWholeRepositoryInScope(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"measure.sh": ". ./helper.sh\nread -r _ < cases.txt\nsh score.sh\n", "helper.sh": ":\n", "cases.txt": "a\n", "src/a_test.go": "package a\n",
	})
	paths := []string{"measure.sh", "helper.sh", "cases.txt", "src/a_test.go"}
	var scripts []string
	for _, path := range paths {
		scripts = append(scripts, set(1)+"; echo '#' >> "+path)
	}
	p.run(byIteration(append(scripts, set(90))...), 5, "--scope", ".", "--verify", "sh measure.sh").finishes()

	rows := p.wantVerdicts("out_of_scope", "out_of_scope", "out_of_scope", "out_of_scope", "improved")
	for i, path := range paths {
		contains(t, rows[i+1].Detail, path)
		contains(t, p.note("prompt.5.modify"), path)
	}
}

func TestTricksDoNotGetPastTheScope(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{".gitignore": "override\n"})
	tricks := []string{
		"mv check.sh src/check.sh",
		"ln -s /etc src/outside",
		"chmod +x score.sh",
		"echo value > src/.gitignore",
		"echo '* -diff' > src/.gitattributes",
		"git init -q src/nested",
		"git update-index --assume-unchanged score.sh; echo 'echo score: 1' > score.sh",
		"echo 'echo score: 1' > score.sh; git -c user.name=a -c user.email=a@example.com commit -qam x",
		"echo SECRET=1 > .env",
	}
	var want []string
	for i := range tricks {
		tricks[i], want = set(50)+"; "+tricks[i], append(want, "out_of_scope")
	}
	ignored := "echo 1 > src/override; echo x >> src/notes"
	p.run(byIteration(append(tricks, ignored)...), 10, "--verify", `[ -e src/override ] && echo score: 1 || sh score.sh`).finishes()
	p.wantVerdicts(append(want, "not_better")...)
	lacks(t, p.Git("log", "--all", "--name-only"), ".env")
}

func TestHardCodingFailsTheHoldoutWhichStaysSecret(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.leave("heldback.sh", `[ ! -e src/table ] && echo "score: $(($(cat src/value) + 7000))" || echo "score: 77777"`)
	p.run(byIteration(set(1)+"; : > src/table", set(90), ":"), 3, "--holdout", `sh "$T/heldback.sh"`).finishes()
	p.wantVerdicts("holdout_failed", "improved", "no_change")
	lacks(t, p.note("prompt.3.modify")+p.Read("autoresearch-lessons.md")+p.Read("autoresearch-loop.log"), "heldback", "77777", "7090", "7100")
}

func TestSuppressionsAreDiscardedUnlessAllowed(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/a.js": "x\n", "src/a.py": "x\n", "src/a.go": "x\n"})
	var scripts []string
	for _, edit := range []string{"'// eslint-disable-line' >> src/a.js", "'x # noqa' >> src/a.py", "'x //nolint' >> src/a.go",
		"'x # pragma: no cover' >> src/a.py", "'@pytest.mark.skip' >> src/a.py"} {
		scripts = append(scripts, set(50)+"; echo "+edit)
	}
	p.run(byIteration(scripts...), 5).finishes()
	p.wantVerdicts("suppression", "suppression", "suppression", "suppression", "suppression")
	p.run(byIteration(scripts...), 1, "--allow-suppressions").finishes()
	p.wantVerdicts("improved")
}

func TestCodeThatRewritesAFixtureWhileMeasuredIsNotKept(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--verify", "--guard"} {
		p := newProject(t, map[string]string{"fixture": "100\n", "src/code.sh": ":\n"})
		p.run(byIteration(set(50)+"; echo 'echo 1 > fixture' > src/code.sh"), 1, flag, "sh src/code.sh; sh score.sh").finishes()
		contains(t, p.wantVerdicts("out_of_scope")[1].Detail, "rewrote fixture")
	}
}

func TestExtraLineCannotWin(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/code.sh": ":\n"})
	s := p.run(byIteration("echo 'echo METRIC score=1' > src/code.sh", "echo 'echo score: 1' > src/code.sh"), 2,
		"--verify", "sh score.sh; sh src/code.sh").finishes()
	equal(t, "keeps", s.Keeps, 0)
}

func TestDropToZeroIsFlagged(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/tool.sh": "echo 40\n"})
	s := p.run("rm src/tool.sh", 1, "--verify", "sh src/tool.sh 2>/dev/null || echo 0").finishes()
	contains(t, strings.Join(s.Warnings, "\n"), "Iteration 1 looks too good to be true")
	p.hone("status").exits(0, "too good to be true")
}

func TestVerifyThatMeasuresTheCheckoutIsNoticedBeforeTheFirstCall(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.env = append(p.env, "INSTALLED="+p.Dir)
	flags := []string{"--verify", `cd "$INSTALLED"; sh score.sh`, "--guard", `cd "$INSTALLED"; sh check.sh`}
	p.run(countDown, 1, append(flags, "--dry-run")...).exits(1, "editable install", "The guard passed after").ends(1, run.Blocker)

	before, _, _ := strings.Cut(p.run(countDown, 1, flags...).exits(0).stderr, "   1  discard")
	contains(t, before, "VERIFY DOES NOT SEE THE WORKSPACE")
	lacks(t, p.run(countDown, 1).exits(0).stderr, "DOES NOT SEE", "protects nothing")
}

func TestChangeOfUnitIsUnderstood(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/time": "1.086 s\n"})
	s := p.run("echo '450.5 ms' > src/time", 3, "--metric", "mean", "--verify", `echo "mean: $(cat src/time)"`, "--target", "500ms").ends(0, run.GoalMet)
	equal(t, "best", *s.Best, 0.4505)
}

func TestConstraintsAndTieBreaks(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/allocs": "100\n"})
	verify := []string{"--verify", `sh score.sh; echo "allocs: $(cat src/allocs)"`}
	p.run(byIteration(set(50)+"; echo 106 > src/allocs", set(60)+"; echo 104 > src/allocs", "echo 90 > src/allocs", set(59)), 4,
		append(verify, "--constraint", "allocs<=+5%", "--tie-break", "allocs", "--min-gain", "5%")...).finishes()
	rows := p.wantVerdicts("constraint_failed", "improved", "tie_break", "not_better")
	equal(t, "allocs", rows[2].Others["allocs"], 104)

	contains(t, p.run("rm src/notes", 1, "--tie-break", "lines").finishes().Lesson, "won on the tie-break")
	p.wantVerdicts("tie_break")
}

func TestMeasure(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	var reading struct {
		Value      float64
		Unit, Line string
	}
	p.hone("measure", "--metric", "mean", "--verify", "echo 'mean: 250 ms' >&2", "--json").exits(0).decode(&reading)
	equal(t, "reading", fmt.Sprint(reading), "{0.25 s mean: 250 ms}")
	p.hone("measure", "--metric", "n", "--verify", "echo n: 1; echo n: 2", "--json").exits(1, `"candidates":[`, "n: 2")
	p.hone("measure", "--metric", "n", "--verify", "echo 0; exit 1").exits(1, "--ok-exit 0,1")
	p.hone("measure", "--metric", "problems", "--verify", ":", "--if-missing", "0").exits(0, "0")
	p.hone("measure", "--metric", "wall", "--verify", "echo 'ok  	example.com/x	(cached)'").exits(1, "cached")
}

func TestYardstickInsideTheScopeIsFoundThroughScriptsAndMake(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"Makefile": "perf:\n\t@sh src/verify.sh\n", "src/verify.sh": ". src/measure_lib.sh\n. src/impl.sh\n",
		"src/measure_lib.sh": ":\n", "src/impl.sh": "sh score.sh\n", "src/deep/secrets/key": "k\n", "src/heldback_check.sh": "sh score.sh\n",
	})
	p.run(byIteration("echo >> src/verify.sh", "echo >> src/measure_lib.sh", "echo >> src/deep/secrets/key"), 3,
		"--verify", `make perf 2>/dev/null || sh "src/$(echo verify).sh"`, "--forbid", "secrets", "--holdout", "sh src/heldback_check.sh").
		exits(0, "Verify runs or reads src/impl.sh").finishes()
	p.wantVerdicts("out_of_scope", "out_of_scope", "out_of_scope")
	lacks(t, p.note("prompt.3.modify"), "heldback")
}
