package judge

import "cmp"

// Credit is a run's allowance for false keeps. Every trial that can end in a keep
// pays a share of it, and must then multiply its stake by one over that payment.
// Every proven gain earns some back, which lowers the threshold of later trials.
//
// This is alpha-investing (Foster and Stine, 2008). A run in which nothing helps
// keeps anything with a chance of at most falseKeeps, however long it is, and a
// productive run expects about that share of its discoveries to be false. The
// zero value is a new run's.
type Credit struct {
	// Attempts is how many the run is to make, or 0 if that is open. A short run
	// need not spread its credit as thinly.
	Attempts int

	earned, paid float64
	// dry counts the trials since the last discovery.
	dry int
}

const falseKeeps = 0.05

// The weights of a trial: how many ordinary shares of the credit it pays.
const (
	// FirstTrial is an attempt's own.
	FirstTrial = 1
	// ChosenTrial is of attempts that earlier samples spoke for, so it is likelier to pay off.
	ChosenTrial = 3
	// LastTrial has few others to save for.
	LastTrial = 16
)

// Threshold returns the stake that a trial of that weight would have to reach.
func (c Credit) Threshold(weight float64) float64 {
	const fewestShares, mostShares, lowest = 10, 40, 20
	shares := float64(clamp(cmp.Or(c.Attempts, mostShares), fewestShares, mostShares))
	// Shares shrink during a dry spell, so that the credit never runs out.
	payment := (falseKeeps + c.earned - c.paid) * weight / (shares + weight + float64(c.dry))
	return max(1/payment, lowest)
}

// Pay charges a trial that begins with that threshold.
func (c *Credit) Pay(threshold float64) {
	c.paid += 1 / threshold
	c.dry++
}

// Earn rewards a discovery. A group is one, however many members it has.
func (c *Credit) Earn() {
	c.earned += falseKeeps
	c.dry = 0
}
