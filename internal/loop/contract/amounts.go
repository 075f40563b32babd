package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
)

// TieBreakLines is the tie-break that needs no reading: fewer lines of code.
const TieBreakLines = "lines"

// Terms are the contract's amounts in the units of the first reading.
type Terms struct {
	Judge    judge.Config
	Target   *float64
	Baseline *float64
}

// Metrics returns the names to read from verify's output: the main metric, then
// those that constraints and the tie-break need.
func (c Contract) Metrics() []string {
	var others []string
	for _, text := range c.Measuring.Constraints {
		if b, err := parseBound(text); err == nil && !c.boundsEach(b) {
			others = append(others, b.name)
		}
	}
	if t := c.Measuring.TieBreak; t != "" && t != TieBreakLines {
		others = append(others, t)
	}
	slices.Sort(others)
	return append([]string{c.Metric}, slices.Compact(others)...)
}

// boundsEach reports whether a constraint is about every case of a suite. Without
// a suite, "each" is a name like any other.
func (c Contract) boundsEach(b bound) bool { return b.name == "each" && metric.Suite(c.Metric) }

// Terms converts the amounts to the units of the baseline's reading.
func (c Contract) Terms(form bench.Form) (Terms, error) {
	units := form.Units
	unit := units[c.Metric]
	t := Terms{Judge: judge.Config{
		Higher:      c.Direction == run.Higher,
		MaxPairs:    cmp.Or(c.Measuring.MaxPairs, c.Measuring.FirstPairs),
		MeasureTime: c.Measuring.Time,
		Timing:      metric.Timing(unit),
		TieBreak:    c.Measuring.TieBreak,
	}}
	t.Judge.Percent = unit == "%"
	if len(form.Pins) > 0 {
		t.Judge.Cases = form.Pins[0].CaseNames()
	}
	// Other machines differ, and so does this one while other agents build.
	beside := c.Parallel > 1 || c.Measuring.Overlap
	t.Judge.Together = c.Measuring.Pairing == Together
	t.Judge.PairsOnly = c.Machines > 0 || t.Judge.Together || (beside && t.Judge.Timing)
	t.Judge.Crowded = beside || t.Judge.Together

	var err error
	t.Target, err = optionalAmount("target", c.Target, unit)
	if err != nil {
		return t, err
	}
	t.Baseline, err = optionalAmount("baseline", c.Baseline, unit)
	if err != nil {
		return t, err
	}
	t.Judge.MinGain, err = Amount(c.Measuring.MinGain, unit)
	if err != nil {
		return t, fmt.Errorf("--min-gain: %w", err)
	}
	for _, text := range c.Measuring.Constraints {
		b, err := parseBound(text)
		if err != nil {
			return t, err
		}
		constraint, err := b.in(units[b.name])
		if err != nil {
			return t, fmt.Errorf("--constraint %q: %w", text, err)
		}
		constraint.Text = text
		if c.boundsEach(b) {
			t.Judge.Each = &constraint
		} else {
			t.Judge.Constraints = append(t.Judge.Constraints, constraint)
		}
	}
	return t, nil
}

func (c Contract) validateAmounts() error {
	for _, a := range []struct{ flag, text string }{{"target", c.Target}, {"baseline", c.Baseline}, {"min-gain", c.Measuring.MinGain}} {
		if a.text == "" {
			continue
		}
		q, err := metric.ParseQuantity(a.text)
		if err != nil {
			return fmt.Errorf("--%s: %w", a.flag, err)
		}
		if a.flag == "min-gain" && q.Value < 0 {
			return fmt.Errorf("--min-gain cannot be negative; write %s whatever the direction", strings.TrimPrefix(a.text, "-"))
		}
	}
	for _, text := range c.Measuring.Constraints {
		b, err := parseBound(text)
		switch {
		case err != nil:
			return err
		case c.boundsEach(b) && (!b.relative || b.op == "=="):
			return fmt.Errorf("--constraint %q must bound each case against its own baseline; write it like 'each<=+2%%' or 'each>=-2%%'", text)
		case c.boundsEach(b) && c.Direction != "" && (b.op[0] == '<') != (c.Direction == run.Lower):
			return fmt.Errorf("--constraint %q would bound the gains, because %s is better; write 'each<=+2%%' where lower is better, and 'each>=-2%%' where higher is", text, c.Direction)
		}
	}
	return nil
}

func optionalAmount(flag, text, unit string) (*float64, error) {
	if text == "" {
		return nil, nil
	}
	q, err := metric.ParseQuantity(text)
	if err == nil {
		q.Value, err = q.In(unit)
	}
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	return &q.Value, nil
}

// Amount reads a percentage as a share of the incumbent, unless the metric is
// itself a percentage: then it means points.
func Amount(text, unit string) (judge.Amount, error) {
	if text == "" {
		return judge.Amount{}, nil
	}
	q, err := metric.ParseQuantity(text)
	if err != nil {
		return judge.Amount{}, err
	}
	if q.Unit == "%" && unit != "%" {
		return judge.Amount{Value: q.Value / 100, Relative: true}, nil
	}
	value, err := q.In(unit)
	return judge.Amount{Value: value}, err
}

// bound is a parsed --constraint.
type bound struct {
	name, op string
	amount   metric.Quantity
	// relative is a signed percentage, which is against the baseline.
	relative bool
}

func parseBound(text string) (bound, error) {
	for _, op := range []string{"<=", ">=", "==", "<", ">"} {
		name, amount, found := strings.Cut(text, op)
		name, amount = strings.TrimSpace(name), strings.TrimSpace(amount)
		if !found || name == "" || amount == "" {
			continue
		}
		q, err := metric.ParseQuantity(strings.TrimPrefix(amount, "+"))
		if err != nil {
			return bound{}, fmt.Errorf("--constraint %q: %w", text, err)
		}
		return bound{name, op, q, q.Unit == "%" && strings.ContainsAny(amount[:1], "+-")}, nil
	}
	return bound{}, fmt.Errorf("--constraint %q is not NAME, a comparison and an amount; write it like 'rss<=512MB', 'allocs<=+5%%' or 'files==120'", text)
}

func (b bound) in(unit string) (judge.Constraint, error) {
	if b.relative {
		return judge.Constraint{Name: b.name, Op: b.op, Bound: judge.Amount{Value: b.amount.Value / 100, Relative: true}}, nil
	}
	value, err := b.amount.In(unit)
	return judge.Constraint{Name: b.name, Op: b.op, Bound: judge.Amount{Value: value}}, err
}

// Commands returns what the measuring trees need of the contract.
func (c Contract) Commands() bench.Commands {
	commands := bench.Commands{
		Verify: c.Verify, Guard: c.Guard, Holdout: c.Holdout, Profile: c.Profile, Build: c.Workspace.Build,
		Timeout: c.VerifyTimeout, OKExit: c.Measuring.OKExit, Scope: c.Scope,
	}
	for _, name := range c.Metrics() {
		q := metric.Query{Name: name}
		if name == c.Metric {
			q.Pattern, q.IfMissing = c.Measuring.Pattern, c.Measuring.IfMissing
		}
		commands.Metrics = append(commands.Metrics, q)
	}
	return commands
}
