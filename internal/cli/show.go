package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/view"
)

func findAttempt(v *view.View, arg string) (view.Attempt, error) {
	n, notNumber := strconv.Atoi(arg)
	a, err := v.Attempt(n)
	if notNumber != nil || errors.Is(err, view.ErrNoAttempt) {
		err = usagef("run %s has no iteration %q; `hone log` lists them", v.Run.ID, arg)
	}
	return a, err
}

func (app *App) showCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show N", GroupID: groupDeliver, Short: "Show one attempt: its idea, samples, verdict and logs", Args: cobra.ExactArgs(1)}
	return app.viewing(cmd, func(_ context.Context, s *host.Site, v *view.View, args []string) error {
		a, err := findAttempt(v, args[0])
		if err != nil {
			return err
		}
		if app.asJSON {
			return app.printJSON(a)
		}
		narrate.Clauses(app.Stdout, attemptClauses(a.Row, a.Reworks, a.Logs, v.Summary()))
		if output := v.Failure(a.Row, s.Masker); output != "" {
			a.Documents = slices.Insert(a.Documents, 0, run.Document{Title: "What failed", Text: output})
		}
		for _, d := range a.Documents {
			fmt.Fprintf(app.Stdout, "\n== %s ==\n\n%s\n", text.Line(d.Title, 200), strings.TrimRight(text.Plain(d.Text), "\n"))
		}
		return nil
	})
}

func attemptClauses(r run.Row, reworks []run.Row, logs []string, s run.Summary) []run.Clause {
	unit, number, description, guard := s.Unit, "Iteration", "Hypothesis", "Guard"
	if !s.HasMetric() {
		number, description, guard = "Round", "Summary", "Checks"
	}
	samples := func(values []float64) string {
		var parts []string
		for _, v := range values {
			parts = append(parts, metric.Format(v, unit))
		}
		return strings.Join(parts, ", ")
	}
	verdict, value := strings.TrimSuffix(fmt.Sprintf("%s, %s", r.Status, r.Reason), ", "), narrate.Value(r.Value, unit)
	var group string
	why := r.Detail
	switch {
	case r.Held:
		verdict, why = "held: neither proven nor refuted, and not on the branch", ""
	case r.Group != nil:
		group, why = narrate.Proof(r, unit), ""
		if r.Former == nil {
			value += " alone"
		}
	case r.Late != nil:
		verdict += ", after it was held"
	case r.Reason == run.Dropped:
		verdict = "dropped: it was kept, and is no longer on the branch"
	}
	var source string
	if r.Imported {
		source = "imported, " + narrate.NotMeasured
	}
	if r.Line > 0 {
		source += fmt.Sprintf("; line %d of the file", r.Line)
	}
	var others, reworked []string
	for _, name := range slices.Sorted(maps.Keys(r.Others)) {
		others = append(others, name+" "+metric.Format(r.Others[name], ""))
	}
	for _, rework := range reworks {
		reworked = append(reworked, fmt.Sprintf("%s: %s", rework.Reason, rework.Detail))
	}
	logs, omitted := view.Abridge(logs)
	if omitted > 0 {
		logs = append(logs, fmt.Sprintf("and %d of earlier samples, which --json lists", omitted))
	}
	return slices.Concat([]run.Clause{
		{Label: number, Text: strconv.Itoa(r.Iteration)},
		{Label: "Your idea", Text: r.Idea},
		{Label: description, Text: r.Description},
		{Label: "Verdict", Text: verdict},
		{Label: "Group", Text: group},
		{Label: "Why", Text: why},
		{Label: "Suspect", Text: r.Suspect},
	}, narrate.Origin(r), []run.Clause{
		{Label: "Value", Text: value},
		{Label: "Source", Text: source},
		{Label: "Effect", Text: narrate.Effect(r)},
		{Label: "Cases", Text: narrate.Cases(r.JudgedCases(), unit)},
		{Label: "Candidate", Text: samples(r.Candidate)},
		{Label: "Incumbent", Text: samples(r.Incumbent)},
		{Label: "Also read", Text: strings.Join(others, ", ")},
		{Label: guard, Text: string(r.Guard)},
		{Label: "Holdout", Text: narrate.RowHoldout(r)},
		{Label: "Review", Text: narrate.Review(r)},
		{Label: "Reworks", Text: strings.Join(reworked, "\n")},
		{Label: "Commit", Text: string(r.Commit)},
		{Label: "Files", Text: strings.Join(r.Files, "\n")},
		{Label: "Logs", Text: strings.Join(logs, "\n")},
	})
}

func (app *App) diffCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "diff [N]", GroupID: groupDeliver, Short: "Print the change of one attempt, or of the whole run", Args: cobra.MaximumNArgs(1)}
	var stat bool
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files only")
	return app.viewing(cmd, func(ctx context.Context, s *host.Site, v *view.View, args []string) error {
		summary := v.Summary()
		from, to := summary.Start, summary.Head
		if len(args) > 0 {
			row, err := findAttempt(v, args[0])
			if err != nil {
				return err
			}
			from, to = row.Base, row.Commit
			switch {
			case row.Held, row.Reason == run.Dropped:
				app.sayf("Attempt %d is %s, so this change is not on the branch.", row.Iteration, narrate.Verdict(row.Row))
			case row.Group != nil:
				app.sayf("Attempts %s were proven only together. This is the change of %d alone.", row.Group.Names(), row.Iteration)
			}
		}
		return app.printDiff(ctx, s, from, to, stat)
	})
}

func (app *App) printDiff(ctx context.Context, s *host.Site, from, to sha.Commit, stat bool) (err error) {
	var diff string
	if s.Repo == nil || from == "" || to == "" {
		app.sayf("No change was stored: nothing was edited, or the edit was refused. `hone show` says which.")
	} else {
		diff, err = s.Repo.Diff(ctx, from, to, stat)
	}
	if err != nil {
		return err
	}
	result := map[string]string{"from": string(from), "to": string(to), "diff": diff}
	// A pipe gets the exact bytes, for git apply.
	if app.TerminalOut {
		diff = text.Plain(diff)
	}
	return app.printResult(result, diff)
}
