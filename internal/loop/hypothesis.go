package loop

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone/internal/text"
)

const maxHypothesis = 300

// HypothesisIn picks the hypothesis out of an agent's message: what follows the
// last "Hypothesis" label or heading, or else the first line.
func HypothesisIn(message string) string { return HypothesisOr(message, "") }

// HypothesisOr is HypothesisIn, except that what was planned beats a first line,
// which may be no more than "Done."
func HypothesisOr(message, planned string) string {
	const label, markup = "hypothesis", " \t\r*_#>`-"
	var first, labelled string
	awaited := false
	for line := range strings.Lines(message) {
		line = strings.TrimLeft(strings.TrimSpace(line), markup)
		if line == "" {
			continue
		}
		if first == "" {
			first = line
		}
		if awaited {
			labelled, awaited = line, false
		}
		if len(line) < len(label) || !strings.EqualFold(line[:len(label)], label) {
			continue
		}
		if rest := strings.TrimLeft(line[len(label):], markup); rest == "" || rest[0] == ':' {
			labelled = strings.TrimLeft(strings.TrimPrefix(rest, ":"), " \t*_")
			awaited = labelled == ""
		}
	}
	return text.Line(cmp.Or(labelled, planned, first), maxHypothesis)
}

// Subject returns the conventional commit subject of an attempt. One that is too
// long loses its reason first, and then whole words.
func Subject(hypothesis string, iteration int) string {
	const width = 72
	if hypothesis == "" {
		hypothesis = "change from iteration " + strconv.Itoa(iteration)
	}
	subject := text.Line("perf: "+strings.TrimPrefix(hypothesis, "perf: "), 2*width)
	if utf8.RuneCountInString(subject) > width {
		subject, _, _ = strings.Cut(subject, ", because ")
	}
	if utf8.RuneCountInString(subject) <= width {
		return subject
	}
	start := string([]rune(subject)[:width])
	if space := strings.LastIndexByte(start, ' '); space > len(start)/2 {
		return strings.TrimRight(start[:space], ",;:") + "…"
	}
	return text.Line(subject, width)
}
