package step

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/contract"
	loopfiles "github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/run/trust"
)

// Refusal is the trust gate's no. Nothing was run.
type Refusal struct {
	Problem string
	Gaps    []trust.Gap
	Remedy  string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s, so nothing was run:\n%s%s", r.Problem, trust.Explain(r.Gaps), r.Remedy)
}

const (
	byApproval = "`hone approve` for a settings file and `hone approve --state` for the state file"
	byVariable = "or give the exact commands in HONE_APPROVED_VERIFY and HONE_APPROVED_GUARD"
)

// Typed returns those of the typed grants that count as approved. They come from
// outside the repository, but verify and guard start a run, and that takes a yes.
func Typed(typed []run.Grant, yes bool) []run.Grant {
	return slices.DeleteFunc(slices.Clone(typed), func(g run.Grant) bool {
		return !yes && (g.Setting == "verify" || g.Setting == "guard")
	})
}

// StateGrants returns the commands in a state file.
func StateGrants(state *statefile.State) []run.Grant {
	grants := []run.Grant{{Setting: "verify", Value: state.Text("verify")}, {Setting: "guard", Value: state.Text("guard")}}
	return slices.DeleteFunc(grants, func(g run.Grant) bool { return g.Value == "" })
}

// Dropped refuses a contract that has an approved verify command without the
// guard or the holdout that was approved with it, and otherwise returns nil.
// Deleting a safeguard would else be the one edit that needs no approval.
func Dropped(s *host.Site, c contract.Contract, typed []run.Grant) (*Refusal, error) {
	verify := run.Grant{Setting: "verify", Value: c.Verify}
	if slices.Contains(typed, verify) {
		return nil, nil
	}
	var refusal *Refusal
	for _, subject := range []string{s.Root(), statefile.In(s.Root()).State} {
		approval, err := s.Trust().Load(subject)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(approval.Grants, verify) {
			continue
		}
		var gaps []trust.Gap
		for _, g := range approval.Grants {
			if (g.Setting == "guard" && c.Guard == "") || (g.Setting == "holdout" && c.Holdout == "") {
				gaps = append(gaps, trust.Gap{Grant: run.Grant{Setting: g.Setting}, Approved: g.Value})
			}
		}
		if gaps == nil {
			return nil, nil
		}
		refusal = &Refusal{"the contract lacks a safeguard that you approved with its verify command", gaps,
			"Put it back. If it is meant to be gone, run " + byApproval + "."}
	}
	return refusal, nil
}

// Unapproved is the refusal of a contract that has no run yet.
func Unapproved(gaps []trust.Gap) *Refusal {
	return &Refusal{"the run in " + statefile.StateName + " needs approval", gaps, "Read them, then run " + byApproval + ", " + byVariable + "."}
}

// refusedAt is the key that holds the iteration count at which the trust gate
// raised needs_human in a state file that no run stands behind.
const refusedAt = "hone.refused_at"

// Refuse turns down a contract that has no run yet, and raises the needs_human
// flag. If there is no state file it writes one, which a later step adopts.
// digest is that of the settings file, if the contract is from one.
func Refuse(s *host.Site, c contract.Contract, digest string, refusal *Refusal) error {
	return flagged(refusal, flagWithoutRun(s, c, digest))
}

func flagWithoutRun(s *host.Site, c contract.Contract, digest string) error {
	files := statefile.In(s.Root())
	unlock, err := files.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := files.Read(); errors.Is(err, fs.ErrNotExist) {
		state := loopfiles.NewState(s, store.NewID(time.Now()), c, time.Now())
		state.Set(draftedFrom, digest)
		if err := errors.Join(host.Exclude(s, statefile.Folder), files.Write(files.State, state.Bytes())); err != nil {
			return err
		}
	}
	_, err = files.Update(func(state *statefile.State) error {
		state.Set(statefile.NeedsHuman, true)
		state.Set(refusedAt, state.Count("stats.total_iterations"))
		return nil
	})
	return err
}

// Check refuses a run that is not approved, or whose state file shows other
// commands than it would run, and then raises the needs_human flag.
func (s *Step) Check(gate trust.Gate) error {
	c := s.Machine.Contract
	if err := c.Validate(); err != nil {
		return err
	}
	var changed []trust.Gap
	if state := s.Mirror.State(); state != nil {
		for _, own := range []run.Grant{{Setting: "verify", Value: c.Verify}, {Setting: "guard", Value: c.Guard}} {
			if found := state.Text(own.Setting); found != own.Value {
				changed = append(changed, trust.Gap{Grant: run.Grant{Setting: own.Setting, Value: found}, Approved: own.Value})
			}
		}
	}
	var refusal *Refusal
	switch gaps := gate.Gaps(c.Grants()); {
	case len(gaps) > 0:
		refusal = &Refusal{"run " + s.Run.ID + " needs approval", gaps,
			"Read them, then run `hone approve --run " + s.Run.ID + "`, " + byVariable + ".\nTo change them instead, start over with `hone init --fresh-start`."}
	case len(changed) > 0:
		refusal = &Refusal{statefile.StateName + " no longer holds the commands of run " + s.Run.ID, changed,
			"Put them back, or delete the file and hone writes it again. For other commands, start over with `hone init --fresh-start`."}
	default:
		return nil
	}
	return flagged(refusal, s.Mirror.Set(statefile.NeedsHuman, true))
}

func flagged(refusal *Refusal, err error) error {
	if err != nil {
		refusal.Remedy += "\nThe needs_human flag could not be set: " + err.Error()
	}
	return refusal
}
