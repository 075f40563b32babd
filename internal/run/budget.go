package run

import (
	"math"
	"time"
)

// Spend is what agent calls have used.
type Spend struct {
	// Tokens counts input, output, reasoning and cached tokens.
	Tokens int64   `json:"tokens,omitempty"`
	USD    float64 `json:"usd,omitempty"`
	// Unpriced is set once a call has reported no cost. USD is then only a
	// lower bound, and must not be shown as the total.
	Unpriced bool `json:"unpriced,omitempty"`
}

// Plus returns the sum of two spends. It rounds the cost to a billionth of a
// dollar, or ten calls at $0.10 would leave room under a cap of $1.
func (s Spend) Plus(other Spend) Spend {
	const steps = 1e9
	return Spend{s.Tokens + other.Tokens, math.Round((s.USD+other.USD)*steps) / steps, s.Unpriced || other.Unpriced}
}

// Cost returns the cost in dollars, or nil when it is not known.
func (s Spend) Cost() *float64 {
	if s.Unpriced {
		return nil
	}
	return &s.USD
}

// Caps bound a run. A zero field is no cap.
type Caps struct {
	Duration time.Duration `json:"duration,omitempty"`
	USD      float64       `json:"usd,omitempty"`
	Tokens   int64         `json:"tokens,omitempty"`
}

// NoCap takes the cap on cost or tokens away, when a resume adds it.
const NoCap = -1

// Reached names the first cap that has been used up: "time", "cost" or
// "tokens". It returns "" while there is room under all of them.
func (c Caps) Reached(spent Spend, elapsed time.Duration) string {
	switch {
	case c.Duration > 0 && elapsed >= c.Duration:
		return "time"
	case c.USD > 0 && spent.USD >= c.USD:
		return "cost"
	case c.Tokens > 0 && spent.Tokens >= c.Tokens:
		return "tokens"
	}
	return ""
}

// Unmetered names a cap, "cost" or "tokens", that a finished call which reported
// this spend has escaped. It returns "" when the caps can be held.
func (c Caps) Unmetered(call Spend) string {
	switch {
	case c.USD > 0 && call.Unpriced:
		return "cost"
	case c.Tokens > 0 && call.Tokens == 0:
		return "tokens"
	}
	return ""
}

// UnmeteredAdvice says how to go on with a run that is blocked by the cap that Unmetered named.
func UnmeteredAdvice(unmetered string) string {
	flag, field := "--max-cost", "cost_usd"
	if unmetered == "tokens" {
		flag, field = "--max-tokens", "tokens"
	}
	return "`hone resume " + flag + " none` goes on without that cap. To keep it instead, have your agent's command write " +
		field + " to $HONE_RESULT_FILE before you resume."
}

// Left returns the room under each cap. Call it only while no cap is reached,
// because a cap with no room would read as no cap.
func (c Caps) Left(spent Spend, elapsed time.Duration) Caps {
	var left Caps
	if c.Duration > 0 {
		left.Duration = c.Duration - elapsed
	}
	if c.USD > 0 {
		left.USD = c.USD - spent.USD
	}
	if c.Tokens > 0 {
		left.Tokens = c.Tokens - spent.Tokens
	}
	return left
}
