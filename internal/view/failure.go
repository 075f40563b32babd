package view

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/secret"
)

// failure is the fault of a command, and the action that ran it.
type failure struct {
	action string
	run.Fault
}

// rowKey tells apart the rows of a run, and the verdicts that one row has had.
type rowKey struct {
	iteration int
	status    run.Verdict
	reason    run.Reason
	decided   int64
}

func keyOf(row run.Row) rowKey {
	return rowKey{row.Iteration, row.Status, row.Reason, row.Time.UnixNano()}
}

// failures follows a metric run's journal, to tell which command's failure each
// row reports. The journal has that, but the rows do not.
type failures struct {
	// measuring holds the iterations that each measurement under way is about.
	measuring map[string][]int
	latest    map[int]failure
	byRow     map[rowKey]failure
}

func newFailures() *failures {
	return &failures{map[string][]int{}, map[int]failure{}, map[rowKey]failure{}}
}

func (all *failures) note(event loop.Event) {
	if a := event.Started; a != nil {
		all.started(*a)
	}
	if f := event.Finished; f != nil {
		if fault := f.Outcome.Fault; fault != nil && !fault.Incumbent {
			for _, iteration := range all.measuring[f.ID] {
				all.latest[iteration] = failure{f.ID, *fault}
			}
		}
		delete(all.measuring, f.ID)
	}
}

func (all *failures) started(a loop.Action) {
	if a.Kind.Measures() && !a.Recheck {
		all.measuring[a.ID] = append(slices.Clone(a.Members), a.Iteration)
	}
	rows := a.Rows
	if a.Row != nil {
		rows = []run.Row{*a.Row}
	}
	for _, row := range rows {
		if f, failed := all.latest[row.Iteration]; failed && f.Detail != "" && strings.Contains(row.Detail, f.Detail) {
			all.byRow[keyOf(row)] = f
		}
	}
}

// Failure returns the telling part of the output of the command that sank a row,
// masked, or "" if no command did.
func (v *View) Failure(row run.Row, masker *secret.Masker) string {
	if v.failures == nil {
		return ""
	}
	f, failed := v.failures.byRow[keyOf(row)]
	if !failed {
		return ""
	}
	// The journal has only the end of the output, and a test suite goes on after a failure.
	return aroundFailure(masker.Mask(text.Plain(cmp.Or(v.logOf(f), f.Output))))
}

// logOf returns the end of a failed action's log, or "" unless it has exactly one.
func (v *View) logOf(f failure) string {
	const most = 4 << 20
	number, _, _ := strings.Cut(f.action, ".")
	iteration, _ := strconv.Atoi(number)
	logs, _ := Logs(v.Run, iteration) // without them the journal's excerpt will do
	logs = slices.DeleteFunc(logs, func(path string) bool { return !strings.HasPrefix(filepath.Base(path), f.action) })
	if len(logs) != 1 {
		return ""
	}
	end, _ := ReadEnd(logs[0], most)
	return end
}

// A failure in capitals, or at the start of a line, is surer than the same word in a test's name.
var failureSigns = []func() *regexp.Regexp{
	text.LazyRegexp(`\b(FAIL(ED|URE)?|ERROR)\b|^\s*(not ok\b|[✗✕✖×]|panic:|Traceback |(?i:error)[:\[])`),
	text.LazyRegexp(`(?i)(^|[^0] )(fail(ed|ure|s)?|error|panicked|assertion)\b`),
}

// aroundFailure cuts long output down to the lines around its first failure, and its last lines.
func aroundFailure(output string) string {
	const before, after, last, width = 3, 20, 8, 500
	lines := strings.Split(strings.Trim(output, "\n"), "\n")
	at := len(lines) - after
	for _, sign := range failureSigns {
		if i := slices.IndexFunc(lines, sign().MatchString); i >= 0 {
			at = i
			break
		}
	}
	var shown []string
	for i, line := range lines {
		switch {
		case len(lines) <= before+after+last, i >= at-before && i < at+after, i >= len(lines)-last:
			shown = append(shown, text.Head(line, width))
		case i == 0 || i == at+after:
			shown = append(shown, "…")
		}
	}
	return strings.Join(shown, "\n")
}
