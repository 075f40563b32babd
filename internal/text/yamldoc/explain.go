package yamldoc

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

const slashCommentFix = "remove the // comment, or start it with #"

// advice pairs a phrase of the parser's with what usually mends it.
var advice = [...]struct{ phrase, fix string }{
	{"mapping values are not allowed", `put quotes round a value that contains ": ", and check the indentation`},
	{"escape", "use single quotes round a value with backslashes, or double them"},
	{"hexadecimal", "use single quotes round a value with backslashes, or double them"},
	{"unknown anchor", "put quotes round a value that starts with *"},
	{"alphabetic or numeric", "put quotes round a value that starts with * or &"},
	{"cannot start any token", "put quotes round a value that starts with a symbol"},
	{"end of stream", "close the quote"},
	{"expected ',' or", "add the missing comma or closing bracket"},
	{"control characters", "remove them"},
}

// explain rewords a syntax error as its line, its cause and what to try.
func explain(err error, source string) error {
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return err
	}
	line := cause.Mark.Line
	if line == 0 { // a fault in the encoding has only an offset
		line = 1 + strings.Count(source[:min(cause.Mark.Index, len(source))], "\n")
	}
	if strings.Contains(cause.Message, "depth") {
		return tooDeep(line)
	}

	message := cause.Message
	if began := cause.ContextMark.Line; began > 0 && began != line {
		message += fmt.Sprintf(" (%s that starts on line %d)", cause.ContextMsg, began)
	}
	return fmt.Errorf("line %d: %s; %s", line, message, suggest(cause.Message, source, line))
}

func suggest(message, source string, line int) string {
	if strings.HasPrefix(strings.TrimSpace(source), "//") { // which it reads as the start of a key
		return "remove the // comment at the top, or start it with #"
	}
	// The parser often notices a fault one line late.
	lines := strings.Split(source, "\n")
	for _, nearby := range lines[min(max(0, line-2), len(lines)):min(line, len(lines))] {
		nearby = strings.TrimLeft(nearby, " ")
		switch {
		case strings.HasPrefix(nearby, "\t") && !strings.HasPrefix(strings.TrimSpace(source), "{"):
			return "indent with spaces, not tabs"
		case strings.HasPrefix(nearby, "```"):
			return "remove the Markdown fence (```)"
		case strings.HasPrefix(strings.TrimSpace(nearby), "//"):
			return slashCommentFix
		case strings.Contains(nearby, "\u00A0"):
			return "replace the no-break spaces here, as pasted from a web page, with ordinary ones"
		}
	}
	for _, a := range advice {
		if strings.Contains(message, a.phrase) {
			return a.fix
		}
	}
	return "check the indentation and the quotes"
}
