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
	member
	// booked counts its measurements, and calls the agent calls that it was offered.
	booked, calls int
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
		seats[m.Name].member = m
	}
	r.seats = seats
}

// refresh returns the answers to a roll call that was made after since, making one if need be.
func (r *roster) refresh(since time.Time, rollCall func() ([]member, error)) ([]member, error) {
	r.calling.Lock()
	defer r.calling.Unlock()
	if !r.called.After(since) {
		began := time.Now()
		members, err := rollCall()
		if err != nil {
			return nil, err
		}
		r.called, r.members = began, members
		r.update(members)
	}
	return r.members, nil
}

func (r *roster) names() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.seats))
}

// divided reports whether some worker refuses the run.
func (r *roster) divided() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.anyRefuses()
}

func (r *roster) anyRefuses() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.seats)), func(s *seat) bool { return s.Refusal != "" })
}

// book returns the worker to offer an action to, or "" for whichever has room.
// A worker that refuses the run always has room, so beside one every job is given by name.
func (r *roster) book(a loop.Action) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	work, divided := roleFor(a.Kind), r.anyRefuses()
	if work == proposing && !divided {
		return ""
	}
	var chosen *seat
	for _, name := range slices.Sorted(maps.Keys(r.seats)) {
		s := r.seats[name]
		if s.Refusal != "" || !s.serves(work) {
			continue
		}
		if work == measuring && a.Iteration == 0 && len(a.Members) == 0 && name == r.reference {
			chosen = s
			break
		}
		if !divided && s.booked > 0 {
			continue
		}
		if chosen == nil || s.load(work) < chosen.load(work) || s.load(work) == chosen.load(work) && work == measuring && s.trial == a.Trial {
			chosen = s
		}
	}
	if chosen == nil {
		return ""
	}
	*chosen.bookings(work)++
	return chosen.Name
}

func (s *seat) bookings(work role) *int {
	if work == measuring {
		return &s.booked
	}
	return &s.calls
}

// load is how many turns a further job would wait.
func (s *seat) load(work role) int {
	if work == measuring {
		return s.booked
	}
	return s.calls / s.Slots
}

// release ends a booking. did is the worker that did the job, if one did.
func (r *roster) release(a loop.Action, booked, did string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.seats[booked]; s != nil {
		count := s.bookings(roleFor(a.Kind))
		*count = max(0, *count-1)
	}
	if !validName(did) {
		return
	}
	s := cmp.Or(r.seats[did], &seat{member: member{Name: did}})
	r.seats[did] = s
	if !a.Kind.Measures() {
		return
	}
	s.Measures, s.trial = true, a.Trial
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
