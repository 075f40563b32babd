package judge

func (e *evidence) judgePlain() finding {
	if e.c.clears(e.faceValue()) {
		return finding{reason: Improved, note: "unconfirmed, from one sample"}
	}
	return e.notBetter()
}

// faceValue is the latest comparison, with a stored value if no pair was taken.
func (e *evidence) faceValue() pair {
	if n := len(e.pairs); n > 0 {
		return e.pairs[n-1]
	}
	return pair{mean(e.candidate), e.reference()}
}

func (e *evidence) judgeExact() finding {
	if !e.c.clears(e.faceValue()) {
		return e.notBetter()
	}
	return e.confirm(finding{reason: Improved})
}

// confirm returns f once each side has given its value twice. The incumbent's
// stored value counts as one of the two unless the environment has shifted it.
func (e *evidence) confirm(f finding) finding {
	const twice = 2
	switch {
	case len(e.pairs) >= twice, len(e.pairs) > 0 && len(e.candidate) >= twice && !e.shifted():
		return f
	case e.spent():
		return finding{reason: Inconclusive, note: "too little evidence for a keep"}
	default:
		return onePair()
	}
}

// shifted reports whether the incumbent's sample in this trial's only pair,
// which Observe has stored by now, differs from the one before it.
func (e *evidence) shifted() bool {
	if e.base == nil || e.c.PairsOnly || e.base.Seen < 2 {
		return true
	}
	return e.base.Ring[(e.base.Seen-2)%len(e.base.Ring)] != e.pairs[0].incumbent
}

// repeatsAgree reports whether the trial is consistent with an exact metric.
// Across machines, only the difference between the sides has to repeat.
func (e *evidence) repeatsAgree() bool {
	if !e.c.PairsOnly {
		return constant(e.candidate) && constant(e.incumbent)
	}
	for _, p := range e.pairs {
		first := e.pairs[0]
		if p.candidate-p.incumbent != first.candidate-first.incumbent && !nearly(e.gain(p), e.gain(first)) {
			return false
		}
	}
	return true
}
