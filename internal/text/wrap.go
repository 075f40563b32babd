package text

import (
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// Wrap breaks s between words. A word wider than width gets a line to itself.
func Wrap(s string, width int) (lines []string) {
	used := 0
	for word := range strings.FieldsSeq(s) {
		cells := displaywidth.String(word)
		if len(lines) > 0 && used+1+cells <= width {
			lines[len(lines)-1] += " " + word
			used += 1 + cells
		} else {
			lines, used = append(lines, word), cells
		}
	}
	return lines
}

// Fill wraps the lines of s that are wider than width, and leaves the spacing of
// the others as it is. Each line but the first starts with indent, which does not count.
func Fill(s string, width int, indent string) string {
	var lines []string
	for line := range strings.SplitSeq(s, "\n") {
		if parts := Wrap(line, width); len(parts) > 1 {
			lines = append(lines, parts...)
		} else {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n"+indent)
}
