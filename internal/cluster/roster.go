package cluster

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hone/hone/internal/loop"
)

// rollCallEvery paces the roll calls while jobs wait in a queue.
const rollCallEvery = 15 * time.Second

// roster chooses the worker that a measurement is offered to first. A trial
// stays where its trees are built, and the baseline and the final measurement
// share one machine, so that the run's numbers and its target have one scale.
// No verdict depends on the choice. It is safe for concurrent use.
type roster struct {
	mu    sync.Mutex
	seats map[string]*seat
	// reference is the worker that measured the baseline, which starts again if it moves.
	reference string

	calling sync.Mutex
	called  time.Time
	members []member
}

// seat is a worker that is believed to be alive.
type seat struct {
	measures bool
	booked   int
	// trial is what its trees were last prepared for.
	trial string
}

func newRoster() *roster { return &roster{seats: map[string]*seat{}} }

// update makes members the workers that are alive.
func (r *roster) update(members []member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	seats := map[string]*seat{}
	for _, m := range members {
		seats[m.Name] = cmp.Or(r.seats[m.Name], &seat{})
		seats[m.Name].measures = m.Measures
	}
	r.seats = seats
}

// refresh returns the answers to a recent roll call, making one if need be.
func (r *roster) refresh(rollCall func() ([]member, error)) ([]member, error) {
	r.calling.Lock()
	defer r.calling.Unlock()
	if time.Since(r.called) > rollCallEvery {
		members, err := rollCall()
		if err != nil {
			return nil, err
		}
		r.called, r.members = time.Now(), members
		r.update(members)
	}
	return r.members, nil
}

func (r *roster) names() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.seats))
}

// book returns the worker to offer an action to, or "" for whichever has room.
func (r *roster) book(a loop.Action) string {
	if !a.Kind.Measures() {
		return ""
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var chosen string
	for _, name := range slices.Sorted(maps.Keys(r.seats)) {
		s := r.seats[name]
		if s.measures && s.booked == 0 && (chosen == "" || s.trial == a.Trial) {
			chosen = name
		}
	}
	if a.Iteration == 0 && len(a.Members) == 0 && r.seats[r.reference] != nil {
		chosen = r.reference
	}
	if chosen != "" {
		r.seats[chosen].booked++
	}
	return chosen
}

// release ends a booking. did is the worker that answered, if one did.
func (r *roster) release(a loop.Action, booked, did string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.seats[booked]; s != nil {
		s.booked = max(0, s.booked-1)
	}
	if !validName(did) {
		return
	}
	s := cmp.Or(r.seats[did], &seat{})
	r.seats[did] = s
	if !a.Kind.Measures() {
		return
	}
	s.measures, s.trial = true, a.Trial
	if a.Phase == loop.PhaseInit {
		r.reference = did
	}
}

// drop forgets a worker that has let a job go, until it answers again.
func (r *roster) drop(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.seats, name)
}
