package term

import (
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/hone/hone/internal/text"
)

// style is a graphic rendition. The colours are the terminal's own, so they
// suit its theme without asking it, and none of them is the only sign of anything.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// span is text in one style. It must hold no control characters.
type span struct {
	style style
	text  string
}

type line []span

// width measures the spans together, since one may open with a mark that joins the character before it.
func (l line) width() int { return displaywidth.String(l.render(false)) }

// cut shortens l to at most width cells, ending it with an ellipsis.
func (l line) cut(width int) line {
	if l.width() <= width {
		return l
	}
	var short line
	for _, s := range l {
		if cells := displaywidth.String(s.text); cells < width {
			short, width = append(short, s), width-cells
			continue
		}
		return append(short, span{s.style, displaywidth.TruncateString(s.text, width-1, "") + "…"})
	}
	return short
}

func (l line) render(colour bool) string {
	var b strings.Builder
	for _, s := range l {
		if colour && s.style != plain && s.text != "" {
			b.WriteString("\x1b[" + string(s.style) + "m" + s.text + "\x1b[0m")
		} else {
			b.WriteString(s.text)
		}
	}
	return b.String()
}

// gutter is the column of the iteration numbers, which all else keeps clear.
const gutter = "      "

// paragraph is text from anywhere, wrapped. As in Markdown, a line indented by
// a tab or four spaces is code, and stays whole for copying.
func paragraph(style style, s string) entry {
	return func(width int) (lines []line) {
		width -= len(gutter)
		for given := range strings.SplitSeq(strings.TrimRight(text.Plain(s), "\n"), "\n") {
			parts := []string{given}
			if displaywidth.String(given) > width && given[0] != '\t' && !strings.HasPrefix(given, "    ") {
				indent := given[:len(given)-len(strings.TrimLeft(given, " "))]
				parts = text.Wrap(given, width-len(indent))
				for i := range parts {
					parts[i] = indent + parts[i]
				}
			}
			for _, part := range parts {
				lines = append(lines, line{{plain, gutter}, {style, part}})
			}
		}
		return lines
	}
}
