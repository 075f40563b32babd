package contract

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/hone/hone/internal/run"
)

// SameMetric reports whether two contracts read the same number from the same command.
func (c Contract) SameMetric(other Contract) bool {
	return c.Verify == other.Verify && c.Metric == other.Metric && c.Direction == other.Direction && c.Measuring.Pattern == other.Measuring.Pattern
}

// SameBaseline reports whether what was learnt of one contract's starting commit holds for the other's.
func (c Contract) SameBaseline(other Contract) bool {
	conditions := func(c Contract) []any {
		m, w := c.Measuring, c.Workspace
		return []any{c.Start, c.Metrics(), m.Pairing == Together, m.MaxPairs == 1, m.IfMissing, w.Setup, w.Build, fmt.Sprint(m.OKExit, w.Copy, w.Link), c.Sandbox}
	}
	return c.SameMetric(other) && reflect.DeepEqual(conditions(c), conditions(other))
}

// SameScope reports whether two contracts allow the same changes.
func (c Contract) SameScope(other Contract) bool {
	return fmt.Sprint(c.Scope) == fmt.Sprint(other.Scope)
}

// SameGates reports whether a commit that passes one contract's checks passes the other's.
func (c Contract) SameGates(other Contract) bool {
	return c.Guard == other.Guard && c.Holdout == other.Holdout && slices.Equal(c.Measuring.Constraints, other.Measuring.Constraints)
}

// ChangesTo returns each clause that reads otherwise in next, as it will be and as it was.
func (c Contract) ChangesTo(next Contract) (changes []run.Clause) {
	old, now := c.Clauses(), next.Clauses()
	find := func(clauses []run.Clause, label string) string {
		if i := slices.IndexFunc(clauses, func(c run.Clause) bool { return c.Label == label }); i >= 0 {
			return clauses[i].Text
		}
		return ""
	}
	for _, clause := range slices.Concat(now, old) {
		was, is := find(old, clause.Label), find(now, clause.Label)
		if was != is && find(changes, clause.Label) == "" {
			changes = append(changes, run.Clause{Label: clause.Label, Text: fmt.Sprintf("%s\nwas: %s", cmp.Or(is, "none"), cmp.Or(was, "none"))})
		}
	}
	return changes
}
