// Package host is what every kind of run needs of this machine: where hone finds
// itself, the checks before a run, the user's approvals, trees to work in, and
// the one way each to run a command and to call an agent.
//
// Invariants: whatever a command or an agent prints is masked before it is stored
// or shown; every child has a deadline and is in the run's ledger; and a stored run
// is trusted no more than the repository that holds it.
package host
