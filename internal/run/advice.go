package run

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
)

// runCommands are the commands that choose a run themselves unless --run names one.
var runCommands = []string{"amend", "clean", "diff", "land", "log", "report", "resume", "show", "status", "steer", "step", "stop", "ui"}

var quotedCommand = text.LazyRegexp("`hone [^`\n]+`")

// Command quotes a command of hone's that is to act on the given run, if there is one.
func Command(runID, args string) string {
	if runID != "" {
		args += " --run " + runID
	}
	return "`hone " + args + "`"
}

// Advise adds --run to each such command that prose quotes in backticks. Advice
// is read hours later, when another run may be the newest. Machines do not know
// their run's id, so journals hold plain commands, which are completed on the way
// out. Code that knows the run uses Command instead.
func Advise(runID, prose string) string {
	if runID == "" || !strings.Contains(prose, "`hone ") {
		return prose
	}
	return quotedCommand().ReplaceAllStringFunc(prose, func(quoted string) string {
		args := quoted[len("`hone ") : len(quoted)-1]
		words := strings.Fields(args)
		if len(words) == 0 || !slices.Contains(runCommands, words[0]) || slices.Contains(words, "--run") || slices.Contains(words, "--all") {
			return quoted
		}
		return Command(runID, args)
	})
}

// Advised returns the summary with all its advice naming its run.
func (s Summary) Advised() Summary {
	s.Reason, s.Detail, s.Warnings = Advise(s.RunID, s.Reason), Advise(s.RunID, s.Detail), slices.Clone(s.Warnings)
	for i, warning := range s.Warnings {
		s.Warnings[i] = Advise(s.RunID, warning)
	}
	return s
}
