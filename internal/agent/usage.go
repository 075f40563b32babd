package agent

import (
	"math"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/run"
)

// tokens are counted in classes that do not overlap, whatever the agent's habit.
type tokens struct {
	input  int64 // with cache writes, without cache reads
	cached int64 // cache reads
	output int64 // with reasoning
}

func (t tokens) plus(other tokens) tokens {
	return tokens{t.input + other.input, t.cached + other.cached, t.output + other.output}
}

func (t tokens) total() int64 { return t.input + t.cached + t.output }

// withCached sorts the tokens of an agent whose input includes the cached ones.
func withCached(input, cached, output int64) tokens {
	cached = min(cached, input)
	return tokens{input - cached, cached, output}
}

// usage is what an agent has reported about one call.
type usage struct {
	tokens
	usd float64
	// free is set when a cost of zero is meant. Most agents also say zero for a
	// model that is missing from their price table.
	free bool
}

// atLeast takes a second count of the whole call, unless that one missed something.
func (u *usage) atLeast(t tokens) {
	if t.total() >= u.total() {
		u.tokens = t
	}
}

// Reported amounts are clamped, so that no sum of them overflows or shrinks.
const maxAmount = 1e15

func amount(value gjson.Result) float64 {
	if n := value.Float(); !math.IsNaN(n) {
		return min(max(n, 0), maxAmount)
	}
	return 0
}

// count adds up the named fields of an object.
func count(object gjson.Result, fields ...string) int64 {
	var sum int64
	for _, field := range fields {
		sum += int64(amount(object.Get(field)))
	}
	return sum
}

func (c *call) spend() run.Spend {
	u, prices := c.usage, c.config.Prices
	spend := run.Spend{Tokens: u.total(), USD: u.usd}
	switch {
	case prices != nil && spend.Tokens > 0:
		spend.USD = (float64(u.input)*prices.Input + float64(u.cached)*prices.Cached + float64(u.output)*prices.Output) / 1e6
	case u.usd == 0 && !u.free:
		// Only a call that was turned away is known to have cost nothing.
		spend.Unpriced = c.worked || spend.Tokens > 0 || c.failure == nil
	}
	return spend
}
