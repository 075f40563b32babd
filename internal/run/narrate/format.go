// Package narrate puts rows and summaries into plain lines, for logs, pipes and
// terminals alike. Text from agents and commands is made safe for a terminal here.
package narrate

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// Value formats a reading that may be absent.
func Value(v *float64, unit string) string {
	if v == nil {
		return "-"
	}
	return metric.Format(*v, unit)
}

// Words spells a status or a reason out: "goal met" for goal_met.
func Words[S ~string](code S) string { return strings.ReplaceAll(string(code), "_", " ") }

// Sentence gives s a capital, if it starts with a plain lower-case letter.
func Sentence(s string) string {
	if s == "" || s[0] < 'a' || s[0] > 'z' {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

// NotMeasured goes with every value that came from another tool's file.
const NotMeasured = "not measured by hone"

// FailsNow goes before the Fails of a keep.
const FailsNow = "fails the amended contract"

// Row returns a row of the log as one line.
func Row(r run.Row, unit string) string {
	line := plainRow(r, unit)
	if r.Imported && r.Value != nil {
		line += " [" + NotMeasured + "]"
	}
	if offer := Offer(r); offer != "" {
		line += " [" + offer + "]"
	}
	if r.Fails != "" {
		line += " [" + FailsNow + ": " + text.Line(r.Fails, 200) + "]"
	}
	if r.Suspect != "" {
		line += " [suspect: " + text.Line(r.Suspect, 300) + "]"
	}
	if r.Unreviewed != "" {
		line += " [not reviewed: " + text.Line(r.Unreviewed, 200) + "]"
	}
	return line
}

// Review says how a keep's review went, or returns "" if none was due.
func Review(r run.Row) string {
	switch {
	case r.Reviewed:
		return "passed"
	case r.Unreviewed != "":
		return "none, because " + r.Unreviewed
	}
	return ""
}

// Holdout reads like "100 → 90, 10.0% better". It is "" for nil.
func Holdout(h *run.Holdout) string {
	if h == nil {
		return ""
	}
	line := metric.Format(h.Value, h.Unit)
	if h.Before != nil {
		line = metric.Format(*h.Before, h.Unit) + " → " + line
	}
	if h.Effect != nil {
		line += ", " + h.Effect.String()
	}
	return line
}

// RowHoldout is Holdout for a row, whose score may be its group's.
func RowHoldout(r run.Row) string {
	if r.Holdout != nil && r.Group != nil {
		return Holdout(r.Holdout) + ", for the whole group"
	}
	return Holdout(r.Holdout)
}

func plainRow(r run.Row, unit string) string {
	line := fmt.Sprintf("%4d  %-8s %12s", r.Iteration, Verdict(r), Reading(r, unit))
	if r.Status == run.Baseline {
		return line
	}
	line += "  " + text.Line(r.Description, 100)
	switch {
	case r.Late != nil && r.Group == nil:
		return line + " (kept later: " + why(r) + ")"
	case r.Step != nil && r.Reason != run.Explored:
		return line + " (line " + r.Step.Line + ": " + why(r) + ")"
	case r.Reason != "":
		return line + " (" + why(r) + ")"
	}
	return line
}

func why(r run.Row) string {
	if loss, measured := Loss(r); measured {
		return string(r.Reason) + ": " + loss.Inline()
	}
	switch evidence, measured := Evidence(r); {
	case r.Group != nil:
		return string(r.Reason) + ": " + evidence.Inline()
	case measured:
		return evidence.Inline()
	case r.Reason == run.NotBetter || r.Reason == run.NoChange:
		return string(r.Reason)
	case string(Verdict(r)) == string(r.Reason) && r.Detail != "":
		return text.Line(r.Detail, 200)
	}
	return strings.TrimSuffix(string(r.Reason)+": "+text.Line(r.Detail, 200), ": ")
}

// Progress sums a run up in one line.
func Progress(s run.Summary) string {
	line := fmt.Sprintf("Progress: %s iterations, %s, best %s from %s", iterations(s), Kept(s), Value(s.Best, s.Unit), Value(s.Baseline, s.Unit))
	if !s.HasMetric() {
		line = strings.TrimSuffix(fmt.Sprintf("Progress: %s %ss, %s", iterations(s), s.Traits.Noun(), s.Outcome), ", ")
	}
	if spend := Spend(s); spend != "" {
		line += ", " + spend
	}
	return line
}

// Kept reads like "3 kept", or "3 kept, 2 held".
func Kept(s run.Summary) string {
	if len(s.Held) > 0 {
		return fmt.Sprintf("%d kept, %d held", s.Keeps, len(s.Held))
	}
	return fmt.Sprintf("%d kept", s.Keeps)
}

// Spend returns the tokens and cost so far, or "" if no agent has reported any.
func Spend(s run.Summary) string {
	if s.CostAtLeast > 0 {
		return fmt.Sprintf("%d tokens, at least $%.2f (some calls reported no cost)", s.Tokens, s.CostAtLeast)
	}
	return Cost(s.Tokens, s.CostUSD)
}

// Cost is Spend for any number of calls. usd is nil if they reported no cost.
func Cost(tokens int64, usd *float64) string {
	switch {
	case tokens == 0 && (usd == nil || *usd == 0):
		return ""
	case usd == nil:
		return fmt.Sprintf("%d tokens, cost not reported", tokens)
	case *usd < 0.01:
		return fmt.Sprintf("%d tokens, $%.2g", tokens, *usd)
	}
	return fmt.Sprintf("%d tokens, $%.2f", tokens, *usd)
}

func iterations(s run.Summary) string {
	if s.IterationCap == 0 {
		return fmt.Sprint(s.Iterations)
	}
	return fmt.Sprintf("%d/%d", s.Iterations, s.IterationCap)
}

// Summary prints the account of a run. On a terminal its prose is wrapped.
func Summary(w io.Writer, s run.Summary) {
	s = s.Advised()
	state := Words(s.Status)
	if why := cmp.Or(s.Reason, s.Phase); why != "" && why != state {
		state += ": " + why
	}
	if s.Imported {
		state = s.Reason
	}
	elapsed := text.Duration(time.Duration(s.ElapsedSeconds * float64(time.Second)))
	clauses := []run.Clause{
		{Label: "Run", Text: s.RunID},
		{Label: "Goal", Text: text.Line(s.Goal, 400)},
		{Label: "Status", Text: state},
		{Label: "Result", Text: result(s)},
		{Label: "Gain", Text: gain(s)},
		{Label: "Cases", Text: headlineCases(s)},
		{Label: "Holdout", Text: Holdout(s.Holdout)},
		count(s),
		{Label: "Held", Text: held(s)},
		{Label: "Your ideas", Text: ideas(s.Ideas)},
		{Label: "Spend", Text: Spend(s)},
		{Label: "Key lesson", Text: s.Lesson},
		{Label: "Branch", Text: s.Branch},
		{Label: "Landed", Text: landed(s.Landed)},
		{Label: "Output", Text: s.Output},
		{Label: "Report", Text: s.Report},
	}
	if !s.StartedAt.IsZero() {
		const layout = "2006-01-02 15:04:05"
		span := fmt.Sprintf("%s to %s (%s)", s.StartedAt.Local().Format(layout), s.UpdatedAt.Local().Format(layout), elapsed)
		clauses = append(clauses, run.Clause{Label: "Time", Text: span})
	}
	for i := range clauses {
		clauses[i].Text = fitted(w, clauses[i].Text, labelWidth)
	}
	Clauses(w, clauses)
	for _, warning := range s.Warnings {
		fmt.Fprintf(w, "\n%s\n", fitted(w, "warning: "+warning, 0))
	}
	if s.Detail != "" {
		fmt.Fprintf(w, "\n%s\n", text.Plain(s.Detail))
	}
}

// fitted wraps the lines of prose that would run past the edge, if w is a terminal.
func fitted(w io.Writer, prose string, indent int) string {
	prose = text.Plain(prose)
	file, isFile := w.(*os.File)
	if !isFile {
		return prose
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil || width <= 2*labelWidth {
		return prose
	}
	return text.Fill(prose, width-indent, "")
}

func count(s run.Summary) run.Clause {
	if s.Traits.Counts != "" {
		return run.Clause{Label: Sentence(s.Traits.Counts) + "s", Text: iterations(s)}
	}
	if !s.HasMetric() {
		return run.Clause{} // an import of lessons alone has nothing to count
	}
	counts := fmt.Sprintf("%s; keeps %d, ", iterations(s), s.Keeps)
	if len(s.Held) > 0 {
		counts += fmt.Sprintf("held %d, ", len(s.Held))
	}
	return run.Clause{Label: "Iterations", Text: counts + fmt.Sprintf("discards %d, pivots %d", Discards(s), s.Pivots)}
}

func result(s run.Summary) string {
	if s.Baseline == nil && (!s.Imported || s.Best == nil) {
		return s.Outcome
	}
	line := fmt.Sprintf("%s: baseline %s, best %s", s.Metric, Value(s.Baseline, s.Unit), Value(s.Best, s.Unit))
	if s.Headline != nil && !s.Headline.Effect.Exact {
		// The machine's speed drifts, so these may be far from the values in the log.
		line += ", measured side by side"
	}
	if s.Target != nil {
		line += ", target " + Value(s.Target, s.Unit)
	}
	if s.Imported {
		line += fmt.Sprintf(" (%s is better; %s)", s.Direction, NotMeasured)
	}
	return line
}

func landed(l *run.Landed) string {
	switch {
	case l == nil:
		return ""
	case l.Merged:
		return fmt.Sprintf("as commit %.12s, which your checkout has", l.Commit)
	}
	return fmt.Sprintf("as commit %.12s, which your checkout does not have", l.Commit)
}

func headlineCases(s run.Summary) string {
	if s.Headline == nil {
		return ""
	}
	return Moved(s.Headline.Cases, s.Unit)
}

func gain(s run.Summary) string {
	h := s.Headline
	if h == nil {
		return ""
	}
	return fmt.Sprintf("%s, from fresh samples of the first and the final commit", h.Effect)
}

const labelWidth = 12

// Clauses prints labelled text in two columns, leaving out what is empty. It
// wraps nothing, because a command must be approved exactly as it is written.
func Clauses(w io.Writer, clauses []run.Clause) {
	for _, c := range clauses {
		if c.Text != "" {
			indented := strings.ReplaceAll(strings.TrimRight(text.Plain(c.Text), "\n"), "\n", "\n"+strings.Repeat(" ", labelWidth))
			fmt.Fprintf(w, "%-*s%s\n", labelWidth, c.Label, indented)
		}
	}
}
