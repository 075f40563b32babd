//go:build cluster

package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/run"
)

func TestARunSurvivesAWorkerTheServerAndTheCoordinator(t *testing.T) {
	t.Parallel()
	f := newFleet(t, score)
	// Three iterations wait for their disaster. Spare slots keep the waiting ones from filling the fleet.
	contract := lowerScore(`case $HONE_ITERATION in 2) ` + hold("worker") + `;; 5) ` + hold("server") + `;; 8) ` + hold("coordinator") + `;; esac; ` +
		`if [ $((HONE_ITERATION % 3)) = 2 ]; then ` + gain + `; else ` + noOp + `; fi`)
	workers := map[string]worker{}
	for _, name := range []string{"a", "b", "c"} {
		m := f.clone(name)
		m.approve(contract)
		workers[name] = f.serve(m, name, "--slots", "2")
	}
	stored := f.run(contract, "--iterations", "10", "--parallel", "3")

	workers[f.await(stored, "worker")].kill()
	f.release("worker")
	stored.says("fell silent during 2.")

	f.await(stored, "server")
	f.server.kill()
	stored.says("does not answer")
	f.startServer()
	f.release("server")

	f.await(stored, "coordinator")
	stored.kill()
	f.release("coordinator")
	// hone hands the run to the hone-cluster beside it.
	s := f.start("hone", "resume", "--json").ends(0, run.CapReached)

	for _, row := range f.rows(10)[1:] {
		equal(t, row.Description+" is kept", row.Status == run.Keep, row.Iteration%3 == 2)
		equal(t, row.Description+" is pinned", f.Git("for-each-ref", "--points-at", string(row.Commit), "refs/hone") != "", true)
	}
	equal(t, "best", *s.Best, 970)
	equal(t, "tokens", s.Tokens, 100)
	equal(t, "commits on the branch", f.Git("rev-list", "--count", "HEAD.."+s.Branch), "3")
	equal(t, "refs on the remote", f.Git("-C", f.remote, "for-each-ref", "--format=%(refname)"), "refs/heads/main")
	f.start("hone", "diff", "8").exits(0, "src/gain-8")
	f.start("hone", "show", "8").exits(0, "idea 8", "-modify.prompt.md", "-verify.log")
}

func TestALateWorkerTakesOverTheBaselineFromOneThatDiedMeasuring(t *testing.T) {
	t.Parallel()
	f := newFleet(t, `if [ $WORKER = a ] && ! mkdir "$T/first"; then `+hold("second")+`; fi; echo "score: $((v * ${SLOWNESS:-1}))"`)
	contract := lowerScore(gain)
	first := f.hire(contract, "a")["a"]
	stored := f.run(contract, "--iterations", "1", "--lost-after", "10s")
	f.await(stored, "second")

	late := f.clone("b", "SLOWNESS=2")
	late.approve(contract)
	late.start("hone-cluster", "worker", "--name", "a", "--remote", f.remote).exits(2, "already serves the queue")
	f.serve(late, "b")
	first.kill()

	stored.ends(0, run.CapReached, "fell silent during 0.", "The metric is exact")
	rows := f.rows(1)
	equal(t, "baseline", *rows[0].Value, 2000)
	equal(t, "keep", *rows[1].Value, 1980)
}

func TestARestartedCoordinatorRepeatsNoCall(t *testing.T) {
	t.Parallel()
	f := newFleet(t, score)
	contract := lowerScore(`case $HONE_ITERATION in 1) ` + hold("finished") + `;; 2) ` + hold("running") + `;; esac; ` + gain)
	w := f.hire(contract, "a")["a"]
	stored := f.run(contract, "--iterations", "2")

	f.await(stored, "finished")
	stored.kill()
	f.release("finished")
	w.says("-modify: done")
	stored = f.start("hone-cluster", "resume", "--json")

	f.await(stored, "running")
	stored.kill()
	stored = f.start("hone-cluster", "resume", "--json")
	stored.says("Workers: a")
	f.release("running")

	equal(t, "tokens", stored.ends(0, run.CapReached).Tokens, 20)
	equal(t, "calls", f.note("calls"), "1 a\n2 a\n")
	equal(t, "refs left on the worker", w.Git("for-each-ref", "refs/hone"), "")
}

func TestAStoppedCallEndsOnItsWorkerAndRunsAgainOnResume(t *testing.T) {
	t.Parallel()
	f := newFleet(t, score)
	contract := lowerScore(hold("agent") + "; " + gain)
	w := f.hire(contract, "a")["a"]
	stored := f.run(contract, "--iterations", "1")
	f.await(stored, "agent")
	f.start("hone", "stop", "--now").exits(0)
	stopped := stored.ends(0, run.UserStop)
	w.says("the coordinator called it off")

	f.release("agent")
	s := f.start("hone-cluster", "resume", "--json").ends(0, run.CapReached)
	equal(t, "keeps", s.Keeps, 1)
	equal(t, "tokens", s.Tokens, stopped.Tokens+10)
	equal(t, "calls", f.note("calls"), "1 a\n1 a\n")
}

func TestTheTimeBudgetEndsACommandOnItsWorker(t *testing.T) {
	t.Parallel()
	f := newFleet(t, hold("verify"))
	contract := lowerScore(gain)
	w := f.hire(contract, "a")["a"]
	f.run(contract, "--duration", "8s").ends(0, run.BudgetReached)
	if f.note("verify") != "" { // a loaded machine may not get that far in time
		w.says("the coordinator called it off")
	}
}

func TestAMissingServerOrWorkerIsNamed(t *testing.T) {
	t.Parallel()
	f := newFleet(t, score)
	contract := lowerScore(hold("agent") + "; " + gain)
	f.run(contract).exits(1, "no worker is polling for measurements")

	w := f.hire(contract, "a")["a"]
	stored := f.run(contract, "--iterations", "1", "--patience", "1s")
	f.await(stored, "agent")
	w.signal(syscall.SIGTERM)
	w.exits(0, "the worker is shutting down")
	stored.ends(1, run.Blocker, "no worker is polling for agent calls")

	f.server.kill()
	f.start("hone-cluster", "resume").exits(1, "no Temporal server answers at 127.0.0.1:"+f.port)
	equal(t, "calls", strings.Count(f.note("calls"), "\n"), 1)
}
