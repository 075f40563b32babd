package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
)

func TestSharedOutputFolderBecomesOneForEachTree(t *testing.T) {
	long(t)
	t.Parallel()
	for name, share := range map[string]func(p *project){
		"variable": func(p *project) { p.env = append(p.env, "CARGO_TARGET_DIR="+p.scratch+"/shared") },
		"config": func(p *project) {
			p.env = append(p.env, "CARGO_HOME="+p.scratch)
			p.leave("config.toml", "build.target-dir = '"+p.scratch+"/shared'\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, crate)
			share(p)
			const build = `sh build.sh "${CARGO_TARGET_DIR:?}"`
			r := p.run(byIteration(set(200)+"; "+build, set(50)+"; "+build), 2, "--build", build, "--verify", `sh app.sh "$CARGO_TARGET_DIR"`)
			r.exits(0, "each gets a folder of its own")
			equal(t, "warnings", len(r.finishes().Warnings), 0)
			equal(t, "files kept", strings.Join(p.wantVerdicts("not_better", "improved")[2].Files, " "), "src/value")
			equal(t, "full builds, in the agent's tree and the measuring one", p.fullBuilds(), 2)
			if _, err := os.Stat(filepath.Join(p.scratch, "shared")); err == nil {
				t.Error("the shared folder was written to")
			}
			p.run("true", 1, "--dry-run", "--verify", "cat "+p.scratch+"/shared/app").exits(1, "Write $CARGO_TARGET_DIR instead")
		})
	}
}

func TestBuildInAFixedPlaceIsRefused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ build, verify, place string }{
		"compiled":     {`sh build.sh "$T/out"`, `sh app.sh "$T/out"`, "/out"},
		"by verify":    {"", `sh build.sh "$T/out" && sh app.sh "$T/out"`, "/out"},
		"computed way": {`cp src/value "${T%/}/app"`, `sh app.sh "${T%/}"`, "a place outside them"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, crate)
			s := p.run(countDown, 1, "--build", c.build, "--verify", c.verify).exits(2, "Build into the tree").ends(2, run.Blocker)
			contains(t, s.Reason, "share one build", c.place)
			equal(t, "iterations after a resume", p.hone("resume", "--json").ends(2, run.Blocker).Iterations, 0)
		})
	}
}

func TestBuildThatStaysApartIsLeftAlone(t *testing.T) {
	long(t)
	t.Parallel()
	for name, c := range map[string]struct{ build, verify string }{
		"with a log outside": {`echo built >> "$T/log"; mkdir -p build; cp src/value build/app`, "sh app.sh build"},
		"in TMPDIR":          {`cp src/value "$TMPDIR/app"`, `cat "$TMPDIR/app"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, crate)
			temp := t.TempDir()
			p.env = append(p.env, "TMPDIR="+temp)
			s := p.run(countDown, 1, "--build", c.build, "--verify", c.verify).finishes()
			equal(t, "warnings", strings.Join(s.Warnings, "\n"), "")
			p.wantVerdicts("improved")
			left, _ := os.ReadDir(temp)
			equal(t, "temporary folders left", len(left), 0)
		})
	}
}

func TestInstallIntoTheUsersEnvironmentIsRefusedBeforeItRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"pip": "#!/bin/sh\necho \"$0\" >> \"$T/installs\"\n", "setup.sh": "pip install -e .\n"})
	p.leave("pip", "#!/bin/sh\necho outer >> \"$T/installs\"\n")
	p.env = append(p.env, "VIRTUAL_ENV="+p.scratch, "PATH="+p.scratch+":"+tools)
	for _, flags := range [][]string{{"--setup", "pip install -e ."}, {"--setup", "sh setup.sh"}, {"--verify", "pip install . && sh score.sh"}} {
		p.run(countDown, 1, flags...).exits(2, "`pip install", "python3 -m venv .venv")
	}
	equal(t, "installs", p.note("installs"), "")

	p.run(countDown, 1, "--setup", "mkdir -p .venv/bin && cp pip .venv/bin && chmod +x .venv/bin/pip && .venv/bin/pip install -e .").finishes()
	contains(t, p.note("installs"), ".venv/bin/pip")
	lacks(t, p.note("installs"), "outer")
}

func TestCrashThatTheShellHidesIsRefused(t *testing.T) {
	t.Parallel()
	for verify, explanation := range map[string]string{
		"sh src/prog.sh | cat":   "The pipe `sh src/prog.sh | cat`",
		"sh src/prog.sh; echo":   "goes on after `sh src/prog.sh` fails",
		"sh src/prog.sh || true": "turns every failure into a success",
		"sh bench.sh":            "Start the script with `set -e`",
	} {
		t.Run(verify, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, map[string]string{"src/prog.sh": "sleep 0.4\n", "bench.sh": "sh src/prog.sh\necho done\n"})
			p.run("echo 'exit 1' > src/prog.sh", 1, "--metric", "wall", "--max-samples", "2", "--verify", verify, "--guard", "sh check.sh | cat").
				exits(2, "a change that crashes would be kept", explanation, "The pipe `sh check.sh | cat`")
		})
	}
}

func TestPipesAndOrTrueWorkWithAPrintedMetric(t *testing.T) {
	t.Parallel()
	for verify, change := range map[string]string{"sh score.sh | cat": set(50), "grep -c notes src/notes || true": ": > src/notes"} {
		t.Run(verify, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			r := p.run(change, 1, "--verify", verify)
			r.finishes()
			lacks(t, r.stderr, "wrecked")
			p.wantVerdicts("improved")
		})
	}
}

func TestGuardThatGoesOnAfterAFailureDrawsAWarning(t *testing.T) {
	t.Parallel()
	newProject(t).run(countDown, 1, "--guard", "grep -q notes src/notes; sh check.sh").exits(0, "may not reach the guard's exit code", "with &&")
}

func TestMetricThatCountsFilesIsNotTakenForBlind(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/extra": "x\n"})
	flags := []string{"--verify", `for f in src/*; do echo; done | wc -l`}
	p.run("true", 1, append(flags, "--dry-run")...).exits(0, "the contract works")

	// This one fails when there are no files, so only a change can show that it sees them.
	r := p.run("rm src/extra", 1, "--verify", `set -- src/*; test -e "$1" && echo $#`).exits(0, "DOES NOT SEE")
	lacks(t, strings.Join(r.finishes().Warnings, "\n"), "DOES NOT SEE")
	p.wantVerdicts("improved")
}

func TestEverySettingsFileIsFrozen(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"hone.yml": "parallel: 1\n", "conf/night.yaml": "parallel: 1\n"})
	edit := func(file string) string { return set(50) + "; echo '# x' >> " + file }
	p.run(byIteration(edit("hone.yml"), edit("conf/night.yaml"), edit("refine_config.yaml"), edit("src/notes")), 4, "--scope", ".", "--config", "conf/night.yaml").finishes()
	for _, row := range p.log()[1:] {
		equal(t, "kept with "+strings.Join(row.Files, " "), row.Status == run.Keep, row.Iteration == 4)
	}
	equal(t, "keeps", p.status().Keeps, 1)
}
