//go:build cluster

package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
)

func TestASlowWorkerCausesNoFalseKeep(t *testing.T) {
	t.Parallel()
	for name, verify := range map[string]string{
		"exact": `echo "score: $((v * SLOWNESS))"`,
		// Up to 1% of noise. One no-op in hundreds would be kept by chance, which --min-gain rules out.
		"noisy": `echo "score: $((v * SLOWNESS + $(od -An -N1 -tu1 /dev/urandom) * SLOWNESS / 25))"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, verify)
			contract := lowerScore(`if [ $HONE_ITERATION = 4 ]; then echo 200 > src/gain-4; else `+noOp+`; fi`, "--min-gain", "2%", "--max-samples", "8")
			// The baseline falls to the slow one, so whatever the others read looks like a gain.
			for name, slowness := range map[string]string{"a": "2", "b": "1", "c": "1"} {
				m := f.clone(name, "SLOWNESS="+slowness)
				m.approve(contract)
				f.serve(m, name)
			}
			s := f.run(contract, "--iterations", "12", "--target", "1200").ends(0, run.CapReached)
			for _, row := range f.rows(12)[1:] {
				equal(t, row.Description+" is kept", row.Status == run.Keep, row.Iteration == 4)
			}
			if measured := f.workersOf(s, loop.Sample); measured["a"] == 0 || len(measured) < 2 {
				t.Errorf("samples by worker: %v; want some from both speeds", measured)
			}
			if math.Abs(*s.Baseline-2000) > 30 || math.Abs(*s.Best-1600) > 30 {
				t.Errorf("from %v to %v, want 2000 to 1600, as the baseline's worker reads them", *s.Baseline, *s.Best)
			}
		})
	}
}

func TestAWorkerRunsOnlyWhatWasApprovedThere(t *testing.T) {
	t.Parallel()
	f := newFleet(t, `echo "$WORKER" >> "$T/ran"; `+score)
	contract := lowerScore(gain, "--setup", `echo "$WORKER" >> "$T/ran"`)
	w := f.serve(f.clone("a"), "a")
	f.run(contract, "--iterations", "1").ends(1, run.Blocker, "worker a refuses the run", "found:    sh score.sh")

	w.approve(append(slices.Clip(contract), "--verify", "sh  score.sh"))
	f.start("hone-cluster", "resume", "--json").ends(1, run.Blocker, "approved: sh  score.sh")
	equal(t, "what ran", f.note("ran")+f.note("calls"), "")

	w.approve(contract)
	equal(t, "keeps", f.start("hone-cluster", "resume", "--json").ends(0, run.CapReached).Keeps, 1)
}

func TestTheOthersCarryOnBesideAWorkerThatHasNotApproved(t *testing.T) {
	t.Parallel()
	for name, late := range map[string]bool{"from the start": false, "joining later": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, `echo "$WORKER" >> "$T/ran"; `+score)
			contract := lowerScore(`if [ $HONE_ITERATION = 1 ]; then ` + hold("first") + `; fi; ` + gain)
			f.hire(contract, "b")
			if !late {
				f.serve(f.clone("a"), "a")
			}
			p := f.run(contract, "--iterations", "4", "--parallel", "2")
			f.await(p, "first")
			if late {
				f.serve(f.clone("a"), "a") // b's one slot is taken, so the second call falls to a
			}
			p.says("worker a refuses the run")
			f.release("first")
			equal(t, "keeps", p.ends(0, run.CapReached).Keeps, 4)
			equal(t, "a ran something", strings.Contains(f.note("ran"), "a"), false)
		})
	}
}

func TestRolesDataAndSecretsStayOnTheirMachines(t *testing.T) {
	t.Parallel()
	const key = "dummy-agent-key-0123456789"
	f := newFleet(t, `cat data/rows || exit 1; `+score)
	contract := lowerScore(`echo "key $AGENT_API_KEY, server '$TEMPORAL_ADDRESS'"; `+gain, "--link", "data")
	for _, role := range []string{"agent", "measure"} {
		m := f.clone(role, "AGENT_API_KEY="+key)
		m.Write("data/rows", "rows of "+role+"\n")
		m.approve(contract)
		f.serve(m, role, "--only", role)
	}
	s := f.run(contract, "--iterations", "1").ends(0, run.CapReached)
	equal(t, "calls", fmt.Sprint(f.workersOf(s, loop.Modify)), "map[agent:1]")
	equal(t, "agents' samples", f.workersOf(s, loop.Sample)["agent"], 0)

	// The logs are what came through the server.
	logs := f.Sh("cat .git/hone/runs/*/logs/* .git/hone/runs/*/journal.jsonl")
	equal(t, "the key was sent", strings.Contains(logs, key), false)
	equal(t, "the agent's output was sent", strings.Contains(logs, "key [masked AGENT_API_KEY], server ''"), true)
	equal(t, "verify read its machine's data", strings.Contains(logs, "rows of measure"), true)
}

func TestAMachineCanApproveDataThatOnlyWorkersHave(t *testing.T) {
	t.Parallel()
	f := newFleet(t, `cat data/rows || exit 1; `+score)
	f.Commit("Add the contract", map[string]string{"hone.yaml": "goal: Lower the score\nmetric: score\ndirection: lower\n" +
		"verify: sh score.sh\nscope: [src]\nlink: [data]\nagent-cmd: " + gain + "\n"})
	f.Git("push", "--quiet", f.remote, "main")
	m := f.clone("a")
	m.approve(nil)
	f.serve(m, "a")
	f.run(nil, "--dry-run").exits(3, "hone-cluster approve")
	f.approve(nil)
	f.run(nil, "--dry-run").ends(1, run.Blocker, "worker a refuses the run", "--link")

	m.Write("data/rows", "rows\n")
	equal(t, "baseline", *f.run(nil, "--dry-run").ends(0, run.Waiting).Baseline, 1000)
}

// BenchmarkThroughput compares three workers with one, from the baseline's row to
// the last. The agent answers at once, and both fleets propose while they measure.
func BenchmarkThroughput(b *testing.B) {
	perMinute := func(names ...string) float64 {
		f := newFleet(b, "sleep 2; "+score)
		defer f.server.kill()
		contract := lowerScore(`if [ $((HONE_ITERATION % 5)) = 3 ]; then ` + gain + `; else ` + noOp + `; fi`)
		for _, w := range f.hire(contract, names...) {
			defer w.kill()
		}
		attempts := 20 * len(names)
		s := f.run(contract, "--iterations", strconv.Itoa(attempts), "--parallel", "3").ends(0, run.CapReached)
		equal(b, "keeps", s.Keeps, attempts/5)
		rows := f.rows(attempts)
		return float64(attempts) / rows[attempts].Time.Sub(rows[0].Time).Minutes()
	}
	for b.Loop() {
		one, three := perMinute("a"), perMinute("a", "b", "c")
		b.ReportMetric(one, "one-worker/min")
		b.ReportMetric(three, "three-workers/min")
		b.ReportMetric(three/one, "speed-up")
	}
}

func TestSmallGainsAreHeldAndCombinedAcrossWorkers(t *testing.T) {
	t.Parallel()
	// Each score counts its own runs and steps evenly through 3% of noise, which hides a gain of 1.2% without streaks of luck.
	f := newFleet(t, `n=0; [ ! -e "$T/runs$v" ] || read -r n < "$T/runs$v"; echo $((n + 1)) > "$T/runs$v"
echo "score: $((v * 100 + (n * (v / 12 % 2 ? 2929 : 3820) + 5000) % 10000 - 5000))"`)
	contract := lowerScore(`echo 12 > src/gain-$HONE_ITERATION`, "--seed", "1")
	f.hire(contract, "a", "b")
	s := f.run(contract, "--iterations", "6").ends(0, run.CapReached, "Kept as a group")

	for _, row := range f.rows(6)[1:] {
		if row.Group != nil {
			message := f.Git("log", "--max-count=1", "--format=%B", string(row.Commit))
			equal(t, row.Description+" is marked as a member", strings.Contains(message, "Hone-Group: "), true)
		}
	}
	equal(t, "most gains are kept", s.Keeps >= 4, true)
	equal(t, "commits on the branch", f.Git("rev-list", "--count", string(s.Start)+".."+s.Branch), strconv.Itoa(s.Keeps))
}

func TestAWorkerReviewsAKeep(t *testing.T) {
	t.Parallel()
	f := newFleet(t, score)
	agent := `case $HONE_PHASE$HONE_ITERATION in review1) echo "VETO: a shortcut";; review*) echo PASS;; *) ` + gain + `;; esac`
	contract := lowerScore("", "--agent-cmd", agent, "--review", "on")
	m := f.clone("a")
	m.approve(contract)
	f.serve(m, "a")
	s := f.run(contract, "--iterations", "2", "--parallel", "1").ends(0, run.CapReached)
	rows := f.rows(2)
	equal(t, "the first", rows[1].Reason, run.Vetoed)
	equal(t, "the second is reviewed", rows[2].Reviewed, true)
	equal(t, "reviews", fmt.Sprint(f.workersOf(s, loop.Review)), "map[a:2]")
}

func TestWorkersShareNotesLinesAndAnAmendment(t *testing.T) {
	t.Parallel()
	f := newFleet(t, score)
	agent := `cat > "$T/prompt.$HONE_ITERATION"; cat "$HONE_NOTES" > "$T/notes.$HONE_ITERATION"; (cd "$HONE_RECORD"; echo * */*) > "$T/record.$HONE_ITERATION"
echo "seen in $HONE_ITERATION" >> "$HONE_NOTES"
case $HONE_ITERATION in 1|2) ` + gain + `;; 5) ` + hold("fifth") + `;; esac; ` + noOp
	contract := lowerScore(agent, "--profile", "echo hot spot")
	amended := append(slices.Clip(contract), "--guard", "sh score.sh")
	f.hire(amended, "a", "b")
	p := f.run(contract, "--iterations", "8")
	f.await(p, "fifth")
	f.start("hone", "amend", "--yes", "--drop", "1", "--guard", "sh score.sh", "--explore", "--iterations", "40").exits(0, "before its next iteration")
	f.release("fifth")
	s := p.ends(0, run.CapReached, "has been amended")

	equal(t, "the result", fmt.Sprint(s.Keeps, *s.Baseline, *s.Best), "1 1000 990")
	lines, workers := map[string]bool{}, map[string]bool{}
	for _, row := range f.rows(40) {
		if row.Step != nil {
			_, worker, _ := strings.Cut(f.note("calls"), fmt.Sprintf("\n%d ", row.Iteration))
			lines[row.Step.Line], workers[worker[:1]] = true, true
		}
	}
	equal(t, "several lines, and the workers on them", fmt.Sprint(len(lines) > 1, len(workers)), "true 2")
	for n := 1; n <= 10; n++ {
		equal(t, fmt.Sprint("the note of iteration ", n), strings.Contains(f.note("notes.30"), fmt.Sprintf("seen in %d\n", n)), true)
	}
	equal(t, "the profile arrives", strings.Contains(f.note("prompt.30"), "hot spot"), true)
	equal(t, "the record arrives", strings.Contains(f.note("record.30"), "20"), true)
}
