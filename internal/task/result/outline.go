package result

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// CodeBlock is the required section that any fenced code block satisfies.
const CodeBlock = "```"

// Outline finds the sections of a result.
type Outline struct{ lines markdown.Lines }

// Outline parses the body.
func (r Result) Outline() Outline { return Outline{markdown.Parse(r.Body).Uncommented()} }

// Has reports whether the text has a section, which is CodeBlock or a heading
// such as "## Sources".
func (o Outline) Has(section string) bool {
	if !strings.HasPrefix(section, CodeBlock) {
		return o.heading(section) >= 0
	}
	// Code counts inside a list or a quote too, where the parser does not look.
	var flat strings.Builder
	for _, line := range o.lines {
		flat.WriteString(strings.TrimLeft(line.Text, " \t>-+*.)0123456789") + "\n")
	}
	language := strings.TrimLeft(section, "` ")
	return slices.ContainsFunc(markdown.Parse(flat.String()), func(l markdown.Line) bool {
		return l.Fence > 0 && (language == "" || strings.EqualFold(l.Info, language))
	})
}

// Items returns what stands under a heading: each item of its lists, and each
// paragraph. A section that only says "none" has no items.
func (o Outline) Items(section string) []string {
	at := o.heading(section)
	if at < 0 {
		return nil
	}
	return tidy(o.lines.Under(at).Items())
}

// heading returns the index of a heading of the section's level or below that
// starts with its words, or -1. Case, numbering and decoration do not count.
func (o Outline) heading(section string) int {
	title := strings.TrimLeft(section, "#")
	level, want := max(1, len(section)-len(title)), text.Words(title)
	return slices.IndexFunc(o.lines, func(l markdown.Line) bool {
		for got := text.Words(l.Title); l.Level >= level && len(got) >= len(want); got = got[1:] {
			if slices.Equal(got[:len(want)], want) {
				return true
			}
			if strings.ContainsFunc(got[0], unicode.IsLetter) {
				break // only numbers may stand in front
			}
		}
		return false
	})
}

// withoutCode returns the lines with the contents of fenced code left out.
func withoutCode(lines []string) (prose []string) {
	for _, line := range markdown.Parse(strings.Join(lines, "\n")) {
		if line.Fence == 0 {
			prose = append(prose, line.Text)
		}
	}
	return prose
}
