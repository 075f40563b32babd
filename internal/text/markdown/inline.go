package markdown

import (
	"strings"

	"github.com/hone/hone/internal/text"
)

// Inline makes s one line of literal Markdown. GitHub finds mentions and issue
// numbers after it has undone backslashes, so a zero-width space breaks those.
func Inline(s string, limit int) string {
	const gap = "&#8203;"
	var b strings.Builder
	s = text.Line(s, limit)
	for i, r := range s {
		before := strings.ToLower(s[max(0, i-3):i])
		switch {
		case r == '@', r == '#', r == '-' && strings.HasSuffix(before, "gh"),
			r == ':' && strings.HasPrefix(s[i:], "://"), r == '.' && before == "www":
			b.WriteString(gap + `\` + string(r) + gap)
		case strings.ContainsRune("\\`*_~[]<>|&$!", r), i == 0 && strings.ContainsRune("-+=", r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
