package run

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Agent selects an agent.
type Agent struct {
	// Name is claude, codex, opencode, gemini, pi, hermes or acp:COMMAND, or
	// cmd together with Command.
	Name string `json:"name,omitempty"`
	// Command is the shell command of a cmd agent.
	Command string `json:"command,omitempty"`
	// Args are passed to the agent as they are.
	Args []string `json:"args,omitempty"`
	// Strong serves every call that forms a hypothesis or judges one. Cheap
	// serves edits that follow a separate plan, and defaults to Strong.
	Strong Model `json:"strong,omitzero"`
	Cheap  Model `json:"cheap,omitzero"`
	// Prices, when set, replace the agent's own cost estimate.
	Prices *Prices `json:"prices,omitempty"`
}

// Validate refuses a model or an effort that an agent would read as a flag. Files
// may set them without approval.
func (c Agent) Validate() error {
	for _, value := range []string{c.Strong.Name, c.Strong.Effort, c.Cheap.Name, c.Cheap.Effort} {
		if strings.HasPrefix(value, "-") {
			return errors.New("a model or effort cannot start with a dash; pass flags to the agent with --agent-arg")
		}
	}
	return nil
}

// Model is one tier. An empty field leaves the choice to the agent.
type Model struct {
	Name   string `json:"name,omitempty"`
	Effort string `json:"effort,omitempty"`
}

// Prices are in dollars per million tokens.
type Prices struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
	Cached float64 `json:"cached"`
}

// ParsePrices reads "in=3,out=15,cached=0.3". Cached tokens cost as much as
// input unless they are priced, so that a cost cap errs on the safe side.
func ParsePrices(s string) (*Prices, error) {
	refuse := func(format string, args ...any) (*Prices, error) {
		return nil, fmt.Errorf("%s; give dollars per million tokens, as in in=3,out=15,cached=0.3", fmt.Sprintf(format, args...))
	}
	given := map[string]float64{}
	for part := range strings.SplitSeq(s, ",") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		key, value, _ := strings.Cut(part, "=")
		key = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(key)), "put")
		if key != "in" && key != "out" && key != "cached" {
			return refuse("%q is not a price", part)
		}
		if _, twice := given[key]; twice {
			return refuse("the %q price is given twice", key)
		}
		price, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(value), "$"), 64)
		if err != nil || price < 0 || math.IsNaN(price) || math.IsInf(price, 0) {
			return refuse("%q is not an amount", part)
		}
		given[key] = price
	}
	for _, key := range []string{"in", "out"} {
		if _, ok := given[key]; !ok {
			return refuse("the %q price is missing", key)
		}
	}
	if _, ok := given["cached"]; !ok {
		given["cached"] = given["in"]
	}
	return &Prices{Input: given["in"], Output: given["out"], Cached: given["cached"]}, nil
}

// String returns the form that ParsePrices reads.
func (p Prices) String() string {
	return fmt.Sprintf("in=%g,out=%g,cached=%g", p.Input, p.Output, p.Cached)
}
