package lens

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// MaxBytes bounds a prompt. It leaves room in one argument of a Linux command.
const MaxBytes = 100 << 10

// Clean returns a prompt as hone stores and compares it.
func Clean(prompt string) string { return strings.TrimSpace(text.Plain(prompt)) }

// FromReply is Clean for a lens's reply, which models like to put in a fence.
func FromReply(reply string) string {
	reply = Clean(reply)
	first, rest, _ := strings.Cut(reply, "\n")
	tag := strings.TrimLeft(first, "`")
	fence := strings.TrimSuffix(first, tag)
	inner, closed := strings.CutSuffix(rest, "\n"+fence)
	if len(fence) < 3 || !closed || !slices.Contains([]string{"", "markdown", "md", "text"}, tag) {
		return reply
	}
	// A bare fence opens and closes alike, so these may be two separate blocks.
	if tag == "" && strings.Contains(inner+"\n", "\n"+fence+"\n") {
		return reply
	}
	return strings.TrimSpace(inner)
}

// Words counts as wc -w does.
func Words(prompt string) int { return len(strings.Fields(prompt)) }

// Diff returns the unified diff between two prompts.
func Diff(before, after string) string {
	return udiff.Unified("before", "after", before+"\n", after+"\n")
}

// Summarize says in a line how a prompt changed.
func Summarize(before, after string) string {
	count := map[byte]int{'+': -1, '-': -1} // less the diff's header
	for line := range strings.Lines(Diff(before, after)) {
		count[line[0]]++
	}
	summary := fmt.Sprintf("+%d -%d lines, %+d words", max(0, count['+']), max(0, count['-']), Words(after)-Words(before))
	if _, children := Split(after); len(children) > 0 {
		summary += fmt.Sprintf(", %d children", len(children))
	}
	return summary
}

// Child is one part of a prompt that was split.
type Child struct {
	Title, Body string
}

var childTitle = text.LazyRegexp(`(?i)^[*_]*child\s+\d+\b[\s*_:.—–-]*(.*?)[*_]*$`)

// Split cuts a prompt at its "Child N: title" headings. What precedes the first
// is the parent. A prompt without them is all parent.
func Split(prompt string) (parent string, children []Child) {
	lines := markdown.Parse(prompt)
	for i, line := range slices.Backward(lines) {
		if match := childTitle().FindStringSubmatch(line.Title); match != nil {
			children, lines = append(children, Child{match[1], lines[i+1:].String()}), lines[:i]
		}
	}
	slices.Reverse(children)
	return lines.String(), children
}

// Parts returns the prompts to carry out, in order. Each child is linked to its
// parent and its siblings, so that it can be read alone.
func Parts(prompt string) []string {
	parent, children := Split(prompt)
	if len(children) == 0 {
		return []string{prompt}
	}
	parts := make([]string, len(children))
	for i, child := range children {
		var b strings.Builder
		fmt.Fprintf(&b, "%s\n\n%s\n\n## The larger work\n\nThis is part %d of %d. Do this part only.\n\n", child.Title, child.Body, i+1, len(children))
		for j, sibling := range children {
			state := "comes later"
			if j < i {
				state = "done"
			} else if j == i {
				state = "this part"
			}
			fmt.Fprintf(&b, "%d. %s (%s)\n", j+1, sibling.Title, state)
		}
		parts[i] = strings.TrimSpace(b.String() + "\n" + parent)
	}
	return parts
}
