package tune

import (
	"math"
	"slices"
)

// A domain is the values that one parameter may take. The search sees each as the interval
// from 0 to 1, in which a discrete domain gives every value a share.
type domain struct {
	choices []choice // if set, the other fields are unused

	low, high float64
	step      float64 // 0 for a continuous range
	integer   bool
	log       bool
	pow2      bool // low and high are powers of two, and so is every value
}

type choice struct {
	text   string
	quoted string // as the marker has it, quotes included
}

// resolution is the share of a continuous range below which values are rounded, to keep them readable.
const resolution = 1e-4

// size is the number of values, or 0 for a continuous range.
func (d domain) size() float64 {
	switch {
	case d.choices != nil:
		return float64(len(d.choices))
	case d.pow2:
		return math.Round(math.Log2(d.high/d.low)) + 1
	case d.step > 0:
		return math.Floor((d.high-d.low)/d.step+1e-9) + 1
	}
	return 0
}

// read returns a literal's number, or a choice's index.
func (d domain) read(text string) (float64, bool) {
	if d.choices != nil {
		i := slices.IndexFunc(d.choices, func(c choice) bool { return c.text == text })
		return float64(i), i >= 0
	}
	return parseNumber(text)
}

// write is the inverse of read, in the manner of the literal like.
func (d domain) write(x float64, like string) string {
	switch {
	case d.choices != nil:
		return d.choices[int(x)].text
	case d.integer:
		return formatInt(int64(x), like)
	}
	return formatFloat(x)
}

// source is what stands in the file for a value: a quoted choice keeps its quotes where the site has none.
func (d domain) source(text string, at site) string {
	if i, ok := d.read(text); ok && d.choices != nil && !at.inString {
		return d.choices[int(i)].quoted
	}
	return text
}

func (d domain) contains(x float64) bool { return d.choices != nil || d.low <= x && x <= d.high }

// nth returns a value of a discrete domain.
func (d domain) nth(i float64) float64 {
	switch {
	case d.choices != nil:
		return i
	case d.pow2:
		return math.Ldexp(d.low, int(i))
	case d.integer:
		return d.low + i*d.step
	}
	// Rounding removes the dust of binary fractions: three steps of 0.1 are 0.3.
	return min(roundTo(d.low+i*d.step, d.step*1e-9), d.high)
}

// unit places x between 0 and 1; a value outside the range goes to the nearer end.
func (d domain) unit(x float64) float64 {
	if d.choices != nil {
		return (x + 0.5) / d.size()
	}
	x = min(max(x, d.low), d.high)
	switch {
	case d.pow2:
		return (math.Log2(x/d.low) + 0.5) / d.size()
	case d.log:
		return math.Log(x/d.low) / math.Log(d.high/d.low)
	case d.step > 0:
		return min(((x-d.low)/d.step+0.5)/d.size(), 1)
	}
	return (x - d.low) / (d.high - d.low)
}

// at is the inverse of unit, rounded to a value of the domain.
func (d domain) at(u float64) float64 {
	u = min(max(u, 0), 1)
	n := d.size()
	if n > 0 && !d.log {
		return d.nth(min(math.Floor(u*n), n-1))
	}
	x, span := d.low+u*(d.high-d.low), d.high-d.low
	if d.log {
		x = d.low * math.Pow(d.high/d.low, u)
		span = x * math.Log(d.high/d.low)
	}
	if n > 0 {
		return d.nth(min(math.Round((x-d.low)/d.step), n-1))
	}
	return min(max(roundTo(x, span*resolution), d.low), d.high)
}

// roundTo rounds x to the decimal place of tick's first digit.
func roundTo(x, tick float64) float64 {
	if math.Abs(x) < tick {
		return 0
	}
	digits := math.Floor(math.Log10(math.Abs(x))) - math.Floor(math.Log10(tick)) + 1
	return significant(x, int(min(max(digits, 1), 17)))
}
