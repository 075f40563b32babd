package judge

import "math"

// judgeScreening spares a slow verify the second half of a pair. The candidate
// has run alone, and the incumbent follows only if that run looks promising
// beside its stored samples. Stored samples can thus end a trial, but never win one.
func (e *evidence) judgeScreening() finding {
	const promising = 1.1 // standard errors
	if lead, noise := e.screening(); lead < promising*noise {
		return e.giveUp()
	}
	return finding{next: &Request{Incumbent: true, Seed: Same}}
}

// screening returns by how much a lone run leads the stored samples, and the standard error of that.
func (e *evidence) screening() (lead, noise float64) {
	lead = e.surplus(pair{e.candidate[0], e.reference()})
	if e.m.Seeded || e.base == nil {
		return lead, e.pairNoise()
	}
	return lead, e.pooled().sd * math.Sqrt(1+1/float64(max(len(e.base.stored()), 1)))
}

// machineChanged reports whether the trial's first incumbent sample, in last,
// lies so far from the stored ones that they had better be forgotten.
func (e *evidence) machineChanged(last Round) bool {
	const far = 4 // standard deviations
	if !e.screened() || e.base == nil || last.Incumbent == nil || len(e.incumbent) > 1 || e.m.AnySeed.Seen == 0 {
		return false
	}
	return math.Abs(e.m.distance(last.Incumbent.Value, mean(e.base.stored()))) > far*e.pooled().sd
}
