package cluster

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/loop/worker"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text/sha"
)

// protocol changes whenever a worker could misread a coordinator of another version.
const protocol = 2

// The activities that a worker registers.
const (
	workActivity    = "hone.work"
	greetActivity   = "hone.greet"
	dismissActivity = "hone.dismiss"
)

// role is a kind of work.
type role string

const (
	proposing role = "agent"
	measuring role = "measure"
)

func roleFor(kind loop.Kind) role {
	if kind.Measures() {
		return measuring
	}
	return proposing
}

// queue names a fleet, and the Temporal task queues that belong to it.
type queue string

// shared is served by whichever worker of that role has room.
func (q queue) shared(r role) string { return string(q) + "/" + string(r) }

// own is served by one worker, at once.
func (q queue) own(worker string) string { return string(q) + "/worker/" + worker }

// presence never has a task, so even a busy worker is among its pollers.
func (q queue) presence() string { return string(q) + "/presence" }

// workflows is served by one coordinator.
func (q queue) workflows(id string) string { return string(q) + "/run/" + id }

var (
	validName     = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,99}$`).MatchString
	validActionID = regexp.MustCompile(`^\d{1,9}\.\d{1,12}-[a-z]{1,20}$`).MatchString
)

func checkName(flag, name string) error {
	if !validName(name) {
		return fmt.Errorf("--%s is up to 100 letters, digits, dots, - and _, not %q", flag, name)
	}
	return nil
}

// job is an order on its way to a worker.
type job struct {
	Protocol int    `json:"protocol"`
	Run      string `json:"run"`
	// Contract is the share of the order's role.
	Contract contract.Contract `json:"contract"`
	Order    worker.Order      `json:"order"`
	// Patience is how long to wait for a remote that does not answer.
	Patience time.Duration `json:"patience,omitempty"`
}

// share returns what a role needs of a contract, and so what its workers must
// approve. Agents' machines never learn the holdout.
func share(c contract.Contract, r role) contract.Contract {
	s := c
	s.Goal, s.Context, s.Hooks, s.Cluster = "", nil, contract.Hooks{}, contract.Cluster{}
	s.IdeasFile, s.Ideas, s.Inherited, s.Source = "", nil, contract.Inheritance{}, contract.Source{}
	s.Log, s.Lessons = run.DefaultLog, run.DefaultLessons
	if r == measuring {
		s.Agent, s.Research = run.Agent{}, contract.ResearchOff
	} else {
		s.Verify, s.Guard, s.Holdout, s.Profile, s.Workspace.Build = "", "", "", "", ""
	}
	return s
}

// shares returns the share of each role that a run needs.
func shares(c contract.Contract) map[role]contract.Contract {
	all := map[role]contract.Contract{measuring: share(c, measuring)}
	if !c.TunerOnly() {
		all[proposing] = share(c, proposing)
	}
	return all
}

// commits returns those that a worker needs for an action.
func commits(a loop.Action) []sha.Commit {
	needed := []sha.Commit{a.Base}
	if a.Commit != "" {
		needed = append(needed, a.Commit)
	}
	for _, take := range a.Takes {
		needed = append(needed, take.Commit)
	}
	return needed
}

func checkProtocol(theirs int) error {
	if theirs != protocol {
		return fmt.Errorf("it speaks protocol %d and the coordinator %d; install the same hone-cluster on both", protocol, theirs)
	}
	return nil
}

// check refuses a job that no coordinator would send.
func (j job) check() error {
	if err := checkProtocol(j.Protocol); err != nil {
		return err
	}
	a := j.Order.Action
	switch {
	case !store.ValidID(j.Run) || !validActionID(a.ID):
		return fmt.Errorf("%q and %q do not name a run and an action", j.Run, a.ID)
	case !a.Kind.Measures() && !a.Kind.CallsAgent():
		return fmt.Errorf("%q is not work for a worker", a.Kind)
	case a.Kind.CallsAgent() && j.Contract.Agent.Name == "":
		return errors.New("the job names no agent")
	case a.Kind.Measures() && (len(a.Takes) < 1 || len(a.Takes) > 2),
		slices.ContainsFunc(a.Takes, func(t loop.Take) bool { return t.Tree != 0 && t.Tree != 1 }):
		return errors.New("a measurement is one or two takes, in tree 0 or 1")
	case slices.ContainsFunc(commits(a), func(id sha.Commit) bool { return !id.Valid() }):
		return errors.New("the job names a commit by something other than its id")
	case a.Web && j.Contract.Research == contract.ResearchOff:
		return errors.New("the job opens the web, which its contract does not allow")
	}
	return nil
}

// dispatch is the input of an action's workflow.
type dispatch struct {
	Job   job   `json:"job"`
	Queue queue `json:"queue"`
	// Prefer names the worker to try first, if any.
	Prefer    string        `json:"prefer,omitempty"`
	LostAfter time.Duration `json:"lost_after"`
}

// result is what came of a job.
type result struct {
	Outcome loop.Outcome `json:"outcome"`
	Logs    []logFile    `json:"logs,omitempty"`
	// Problem says why there is no outcome but its spend.
	Problem string `json:"problem,omitempty"`
	// Left means that the worker was shut down, and another should do the job.
	Left bool `json:"left,omitempty"`
	// PassedOver names the preferred worker, if it did not see the job through.
	PassedOver string `json:"passed_over,omitempty"`
	// Lost counts the tries whose worker fell silent.
	Lost int `json:"lost,omitempty"`
}

// check refuses an outcome that does not answer the order. Once in the journal,
// it would be there for good.
func (r result) check(o worker.Order) error {
	a, out := o.Action, r.Outcome
	read := (a.Kind == loop.Sample || a.Kind == loop.Holdout) && out.Fault == nil
	// An agent that ran out of time may have left edits.
	salvaged := out.Failure != nil && out.Failure.Kind == run.TimedOut && out.Proposal != nil
	changed := (a.Kind == loop.Modify || a.Kind == loop.Rework) && (out.Failure == nil || salvaged)
	switch {
	case !validName(out.Worker):
		return errors.New("it names no worker")
	case read && len(out.Readings) != len(a.Takes):
		return fmt.Errorf("it has %d readings for %d takes", len(out.Readings), len(a.Takes))
	case read && o.Form == nil && out.Readings[0].Form == nil:
		return errors.New("it does not say how the output was read")
	case changed != (out.Proposal != nil):
		return errors.New("its proposal is missing or was not asked for")
	case changed && out.Proposal.Commit != "" && !out.Proposal.Commit.Valid():
		return errors.New("its commit is not an id")
	}
	return nil
}

// greeting asks a worker what it offers, and whether it would do these shares.
type greeting struct {
	Protocol int                        `json:"protocol"`
	Shares   map[role]contract.Contract `json:"shares,omitempty"`
}

// member is a worker's answer to a greeting.
type member struct {
	Name     string `json:"name"`
	Measures bool   `json:"measures,omitempty"`
	// Slots is how many agent calls it takes at once, and Agents those that it allows by name.
	Slots   int      `json:"slots,omitempty"`
	Agents  []string `json:"agents,omitempty"`
	Refusal string   `json:"refusal,omitempty"`
}

func (m member) serves(r role) bool {
	if r == measuring {
		return m.Measures
	}
	return m.Slots > 0
}
