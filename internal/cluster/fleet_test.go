package cluster

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
)

func TestDefaultsFollowTheWorkers(t *testing.T) {
	c := frozenJob(t).Contract
	c.Machines = 0
	members := []member{{Slots: 2, Agents: []string{"pi", "codex"}}, {Slots: 1, Measures: true, Agents: []string{"codex"}}, {Measures: true}}
	if err := fit(&c, members, false); err != nil || c.Machines != 2 || c.Parallel != 3 || c.Agent.Name != "codex" {
		t.Errorf("%d machines, %d agents, %q, %v", c.Machines, c.Parallel, c.Agent.Name, err)
	}
	c.Agent.Name = ""
	wantError(t, fit(&c, append(members, member{Slots: 1}), false), "--allow-agent")
}

func TestATrialStaysOnItsWorkerAndTheHeadlineOnTheBaselines(t *testing.T) {
	r := newRoster()
	r.update([]member{{Name: "a", Slots: 1}, {Name: "b", Measures: true}, {Name: "c", Measures: true}})
	first := loop.Action{Kind: loop.Sample, Iteration: 1, Trial: "1.1"}
	second := loop.Action{Kind: loop.Sample, Iteration: 2, Trial: "2.1"}
	for _, name := range []string{"b", "c"} { // the baseline moved
		r.release(loop.Action{Kind: loop.Sample, Phase: loop.PhaseInit}, "", name)
	}
	got := []string{r.book(first), r.book(second), r.book(loop.Action{Kind: loop.Sample, Iteration: 3})}
	r.release(first, "b", "b")
	r.release(second, "c", "c")
	got = append(got, r.book(second), r.book(loop.Action{Kind: loop.Sample, Phase: loop.PhaseReport}))
	r.drop("b")
	got = append(got, r.book(first))
	if want := []string{"b", "c", "", "c", "c", ""}; !slices.Equal(got, want) {
		t.Errorf("booked %q, want %q", got, want)
	}
}

// tryInTurn runs an action's workflow, whose nth try goes as try says.
func tryInTurn(t *testing.T, try func(n int) (result, error)) (r result, queues []string, err error) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment().SetTestTimeout(longest)
	env.RegisterActivityWithOptions(func(ctx context.Context, _ job) (result, error) {
		queues = append(queues, activity.GetInfo(ctx).TaskQueue)
		return try(len(queues))
	}, activity.RegisterOptions{Name: workActivity})
	env.ExecuteWorkflow(actionWorkflow, dispatch{Job: frozenJob(t), Queue: "q", Prefer: "a"})
	if err = env.GetWorkflowError(); err == nil {
		err = env.GetWorkflowResult(&r)
	}
	return r, queues, err
}

func TestEveryTrysSpendCountsOnce(t *testing.T) {
	silent := temporal.NewTimeoutError(enums.TIMEOUT_TYPE_HEARTBEAT, nil)
	r, queues, err := tryInTurn(t, func(n int) (result, error) {
		if n == 2 {
			return result{}, silent
		}
		return result{Outcome: loop.Outcome{Spend: run.Spend{Tokens: int64(n)}}, Left: n == 1}, nil
	})
	if err != nil || r.Outcome.Spend.Tokens != 1+3 || r.Lost != 1 || r.PassedOver != "a" || !slices.Equal(queues, []string{"q/worker/a", "q/measure", "q/measure"}) {
		t.Errorf("%+v by %q, %v", r, queues, err)
	}
	_, queues, err = tryInTurn(t, func(int) (result, error) { return result{}, silent })
	if problem, ok := errors.AsType[*temporal.ApplicationError](err); !ok || problem.Type() != problemType || len(queues) != maxLost {
		t.Errorf("%d tries, %v", len(queues), err)
	}
}

type deaf struct{ engine.Watcher }

func (deaf) Warn(string) {}

func TestALostCallIsChargedOnlyUnderACap(t *testing.T) {
	c := &coordinator{watcher: deaf{}}
	a := loop.Action{Kind: loop.Modify}
	r := result{Lost: 2, Outcome: loop.Outcome{Spend: run.Spend{USD: 3}}}
	uncapped := c.lostSpend(a, r)
	a.Left.USD, a.Reserve.USD = 100, 100 // a lone call is allowed all that is left
	if capped := c.lostSpend(a, r); uncapped.USD != 0 || capped.USD != 6 {
		t.Errorf("$%g without a cap and $%g with one", uncapped.USD, capped.USD)
	}
}
