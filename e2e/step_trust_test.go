package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// plant is a command that leaves a trace.
const plant = `echo > "$T/planted"; sh score.sh`

func (p *project) wantNothingPlanted() {
	p.t.Helper()
	if traces, _ := os.ReadDir(p.scratch); len(traces) > 0 {
		p.t.Fatalf("%s was written outside the repository", traces[0].Name())
	}
}

func TestStepRunsOnlyWhatIsApproved(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.writeConfig(map[string]any{"goal": "g", "metric": "score", "verify": plant, "guard": "sh check.sh"})
	p.hone("step", "--yes", "--agent-cmd", countDown).exits(3, plant, "hone approve --run")
	p.wantState("flags.needs_human", "true")
	p.hone("step", "--approved-verify", plant+" ", "--approved-guard", "sh check.sh").exits(3, "found:", "approved:")
	p.hone("step", "--approved-verify", plant).exits(3, "sh check.sh")
	p.hone("resume").exits(3)
	p.wantNothingPlanted()

	// An approval that is stated holds for that call only.
	p.step("--approved-verify", plant, "--approved-guard", "sh check.sh")
	p.wantState("flags.needs_human", "false")
	p.hone("step").exits(3)
	p.hone("approve", "--yes").exits(0)

	p.editState("guard", "")
	p.hone("step").exits(3, "no longer holds", "sh check.sh")
	p.wantState("flags.needs_human", "true")
	p.editState("guard", "sh check.sh")
	p.hone("step", "--verify", "sh other.sh", "--yes").exits(0, "--verify is ignored", "Iteration 1, modify")
}

// foreignState leaves another tool's state file, whose paths all lead out of the repository.
func (p *project) foreignState(verify string) {
	p.hone("autoresearch", "init", "-g", "g", "-m", "score", "-v", verify, "--run-tag", "../../../.."+p.scratch+"/planted").exits(0)
	p.editState("artifact_paths.results", p.scratch+"/planted")
	p.editState("hone.run", "../../..")
}

func TestHostileRepositoryGetsNothingFromSteps(t *testing.T) {
	t.Parallel()
	for name, plantIn := range map[string]func(*project){
		"config without an agent": func(p *project) { p.writeConfig(map[string]any{"goal": "g", "metric": "score", "verify": plant}) },
		"state":                   func(p *project) { p.foreignState(plant) },
		"settings beside an approved verify": func(p *project) {
			p.Write("hone.yaml", "goal: g\nmetric: score\ndirection: lower\nscope: src\nverify: sh score.sh\nagent_cmd: '"+plant+"'\non_end: '"+plant+
				"'\nlog: "+p.scratch+"/planted\n")
		},
		"links": func(p *project) {
			p.writeConfig(map[string]any{"goal": "g", "metric": "score", "verify": "sh score.sh", "agent_cmd": plant})
			p.Sh("ln -s " + p.scratch + " .autoresearch && ln -s " + p.scratch + "/planted " + resultsFile)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			plantIn(p)
			p.env = append(p.env, "HONE_APPROVED_VERIFY=sh score.sh")
			if step := p.hone("step", "--yes"); name == "links" {
				step.exits(2, "is a link")
			} else {
				step.exits(3)
				p.wantState("flags.needs_human", "true")
			}
			p.hone("resume")
			p.wantNothingPlanted()
		})
	}
}

func TestStepAdoptsAnotherToolsState(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.hone("autoresearch", "init", "-g", "Lower it", "-m", "score", "-v", "sh score.sh", "-i", "3", "--baseline", "5", "--run-tag", "../nightly").exits(0)
	p.hone("autoresearch", "record", "--decision", "keep", "--metric-value", "1").exits(0)
	p.hone("autoresearch", "record", "--decision", "needs_human").exits(0)
	p.editState("subagent_pool.size", 6)
	p.steps("none")

	p.editState("flags.needs_human", false)
	p.hone("step", "--agent-cmd", phased(countDown)).exits(3, "hone approve --state")
	p.hone("approve", "--yes").exits(0, "sh score.sh")
	equal(t, "the first step", p.step("--agent-cmd", phased(countDown)).Step, "plan")
	p.wantState("metric.baseline", "100", "metric.best", "100", "flags.needs_human", "false")
	p.hone("autoresearch", "record", "--decision", "keep").exits(2, "hone step")

	p.hone("resume", "--json").finishes()
	p.wantState("run_id", "../nightly", "status", "completed", "stats.total_iterations", "3", "stats.kept", "2", "subagent_pool.size", "6")
	equal(t, "results", p.resultColumns(1, 2, 5), "1 keep skip, 2 needs_human skip, 3 keep skip")
	archived, _ := filepath.Glob(p.Path(".autoresearch/archive/*nightly.json"))
	equal(t, "archived files", len(archived), 1)
}

func TestAdoptionSaysWhyItStartsAtPlan(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.hone("autoresearch", "init", "-g", "Lower it", "-m", "score", "-v", "sh score.sh").exits(0)
	p.editState("memory.hermes_phase", "verify")
	p.hone("approve", "--yes").exits(0)
	p.hone("step", "--agent-cmd", phased(countDown)).exits(0, "Its next phase is verify, but hone starts at plan", "stays there, unjudged")
	p.wantState("memory.hermes_phase", "modify")
}

func TestStepConcludesAnotherToolsFinishedState(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.hone("autoresearch", "launch", "-g", "g", "-m", "score", "-v", plant, "-i", "1").exits(0)
	p.hone("autoresearch", "record", "--decision", "discard").exits(0)
	contains(t, p.steps("report").Message, "hone measured none of it")
	p.wantState("status", "completed")
	p.steps("none")
	p.wantNothingPlanted()
}

func TestStepNoticesADeletedGuard(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	config := map[string]any{"goal": "g", "metric": "score", "verify": "sh score.sh", "guard": "sh check.sh", "agent_cmd": phased(countDown)}
	p.writeConfig(config)
	p.hone("approve", "--yes").exits(0)

	// A state file takes precedence over the settings file.
	p.hone("autoresearch", "init", "-g", "g", "-m", "score", "-v", "sh score.sh").exits(0)
	p.hone("step").exits(3, "lacks a safeguard", "approved: sh check.sh")
	p.wantState("flags.needs_human", "true")
	p.Sh("rm -r .autoresearch")

	delete(config, "guard")
	p.writeConfig(config)
	p.hone("init", "--yes").exits(3, "lacks a safeguard")
	p.hone("step").exits(3, "lacks a safeguard")
	p.hone("step").exits(3, "lacks a safeguard")
	p.hone("approve", "--yes").exits(0)
	p.steps("plan")
}

func TestStepFollowsASettingsFileThatIsMendedAfterARefusal(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	config := map[string]any{"goal": "g", "metric": "score", "verify": "sh score.sh", "agent_cmd": phased(countDown)}
	p.writeConfig(config)
	p.hone("step").exits(3)
	p.Write("autoresearch-config.json", "{")
	p.hone("step").exits(2, "autoresearch-config.json")

	config["guard"], config["max_iterations"] = "sh check.sh", 5
	p.writeConfig(config)
	p.hone("approve", "--yes").exits(0)
	p.steps("init")
	p.wantState("guard", "sh check.sh", "iterations_cap", "5", "flags.needs_human", "false")

	// Once there is a baseline the contract is fixed, whatever the state file claims.
	config["max_iterations"] = 50
	p.writeConfig(config)
	p.editState("status", "initialized")
	p.steps("plan")
	p.wantState("iterations_cap", "5")
}
