package loop

import "slices"

// Offer is a change that the user wants judged like an agent's. Its Iteration is
// the attempt that first made it, or 0 if it is their own.
type Offer struct {
	Change
	Hypothesis string `json:"hypothesis"`
	// Review is set for an agent's change that no review or person has ruled on.
	Review bool `json:"review,omitempty"`
}

// triesOffer reports whether an offer has yet to get its verdict.
func (m *Machine) triesOffer() bool {
	return len(m.offers) > 0 || slices.ContainsFunc(m.Open, func(a *Attempt) bool { return a.Offer != nil })
}

// offerAction opens the next offer, if it may start. It calls no agent, so of the
// limits only time holds it back.
func (m *Machine) offerAction() []Action {
	action, free := m.grafting(m.started+1, m.offers[0].Change)
	if !free || m.cannotMeasure() || m.Stopping != nil || m.shelf.stint != nil {
		return nil
	}
	return []Action{action}
}

func (m *Machine) takeOffer(a *Attempt) {
	a.Offer, m.offers = &m.offers[0], m.offers[1:]
	if m.Cap > 0 {
		m.Cap = max(m.Cap, m.started)
	}
}

func (m *Machine) grafting(iteration int, change Change) (Action, bool) {
	slot, free := m.freeSlot()
	action := m.action(Graft, PhaseModify, iteration, m.Head)
	action.Slot, action.Changes = slot, []Change{change}
	return action, free
}
