package trial

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Tally counts the runs of a command that failed now and then.
type Tally struct {
	Runs, Failures int
	// Streak counts the failures since the last run that worked. A timeout counts
	// twice, because repeating it costs so much.
	Streak int
}

// Pass counts a run that worked.
func (t *Tally) Pass() { t.Runs, t.Streak = t.Runs+1, 0 }

// Fail counts a run that failed.
func (t *Tally) Fail(timedOut bool) {
	t.Runs, t.Failures, t.Streak = t.Runs+1, t.Failures+1, t.Streak+1
	if timedOut {
		t.Streak++
	}
}

// rate is how often a run fails, the present streak aside.
func (t Tally) rate() float64 {
	const assumedRuns = 20 // so that one early failure does not pass for a habit
	return float64(max(t.Failures-t.Streak, 0)) / float64(t.Runs+assumedRuns)
}

// streakBeyond reports whether failures at that rate make so long a streak less often than chance.
func (t Tally) streakBeyond(rate, chance float64) bool {
	const longest = 12
	return t.Streak >= longest || math.Pow(rate, float64(t.Streak)) <= chance
}

// Stopped reports whether a commit that used to work has failed too often in a
// row for that to be luck. It is asked after thousands of runs, so it is slow to say yes.
func (t Tally) Stopped() bool { return t.streakBeyond(max(t.rate(), 0.009), 1e-6) }

// Fail notes a round that failed, on the opponent's side or on the candidate's.
func (t *Trial) Fail(opponent, timedOut bool) {
	t.repeats++
	if !opponent {
		t.own.Fail(timedOut)
		t.lastFailure = len(t.Rounds)
	}
}

// Retry notes a pair that failed, against an opponent that is known to work, and
// reports whether to take it again. The opponent's failures count as usual ones.
func (t *Trial) Retry(usual *Tally, opponent, timedOut bool) bool {
	t.Fail(opponent, timedOut)
	if opponent {
		usual.Fail(timedOut)
	}
	return !usual.Stopped() && !t.Broken(*usual)
}

// Broken reports whether the candidate fails more often than verify usually does.
func (t *Trial) Broken(usual Tally) bool {
	const leastRate = 0.05
	// One that has never worked is asked about once. One that has is asked after
	// every round, and would soon be unlucky at the same odds.
	unlikely := 0.005
	if t.own.Runs > t.own.Failures {
		unlikely /= 20
	}
	return t.own.streakBeyond(max(usual.rate(), leastRate), unlikely) || t.own.Failures > 1 && t.luck(usual) < 4*unlikely
}

// doubtful reports whether a winner has failed often enough to be worth watching
// for some more pairs. Either it fails again and is Broken, or the doubt passes.
func (t *Trial) doubtful(r Rules) bool {
	const suspicious, watched = 0.3, 20
	rounds := len(t.Rounds)
	room := max(t.Limit, r.Model.FirstPairs(r.Config))
	return t.own.Failures > 0 && rounds < min(t.lastFailure+watched, room) && t.luck(r.Usual) < suspicious
}

// luck is the chance of the candidate's failures or more, if it is as reliable as
// usual. The usual rate is itself an estimate, which makes this a beta-binomial tail.
func (t *Trial) luck(usual Tally) float64 {
	const assumedFailures, assumedPasses = 0.5, 5
	a, b := float64(usual.Failures)+assumedFailures, float64(usual.Runs-usual.Failures)+assumedPasses
	n, fewer := float64(t.own.Runs), 0.0
	for k := 0.0; k < float64(t.own.Failures); k++ {
		ways := -math.Log(n+1) - mathext.Lbeta(n-k+1, k+1)
		fewer += math.Exp(ways + mathext.Lbeta(k+a, n-k+b) - mathext.Lbeta(a, b))
	}
	return 1 - fewer
}
