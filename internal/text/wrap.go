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
