package harvest

import (
	"strings"
	"unicode"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

var (
	finished = text.LazyRegexp(`(?i)^(?:there (?:is|are) )?` +
		`(?:none|nothing|n/a|converged|(?:all )?done|no(?: further| more| remaining| open)? (?:work|next steps|steps|actions?|blockers|changes))` +
		`(?: (?:is|are|left|remains?|remaining|outstanding|needed|required|identified|known|further|more|else|to do|at this time|for now))*` +
		`(?:$|\s*[.,;:!()—–]|\s+-)`)
	// A confirmation is a statement: "Complete the parser" and "Get it merged" are work.
	confirmation = text.LazyRegexp(`(?i)^(?:(?:converged|completed?|done|finished)$|(?:nothing|no further)\b|(?:all|every\w*|the|this|it|work|tasks?|tests?)\b.*` +
		`\b(?:converged|completed?|done|finished|merged|met|resolved|pass(?:es|ed|ing)?)\b)`)
	takenBack   = text.LazyRegexp(`(?i)n['’]t\b|\b(?:but|except|however|though|although|apart from|other than|still|should|must|needs?|todo|not|yet|to be|once|until)\b`)
	sentenceEnd = text.LazyRegexp(`[.;!]\s+`)
)

// saysFinished reports whether a line says, and says only, that nothing is left.
func saysFinished(line string) bool {
	content, isItem := markdown.Item(line)
	content = undecorated(content)
	if strings.EqualFold(content, "done") {
		return !isItem // as a bullet it can be a task's name
	}
	opening := finished().FindString(content)
	return opening != "" && (opening == content || confirmsFinished(content[len(opening):]))
}

// confirmsFinished reports whether each sentence of a remark agrees with a "none" before it.
func confirmsFinished(remark string) bool {
	for _, sentence := range sentenceEnd().Split(remark, -1) {
		if !confirmation().MatchString(undecorated(sentence)) {
			return false
		}
	}
	return !takenBack().MatchString(remark)
}

// undecorated drops emphasis, and the punctuation and emoji at both ends.
func undecorated(s string) string {
	return strings.TrimFunc(strings.ReplaceAll(s, "**", ""), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
