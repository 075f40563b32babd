// Package harvest reads the report of finished work and says what comes next:
// another prompt, a stop, or nothing. It is pure.
//
// It takes whole sections and paragraphs, and calls a section finished only if
// every line in it says so, because work that is dropped here is lost silently.
package harvest

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hone/hone/internal/refine/outline"
	"github.com/hone/hone/internal/text"
)

// Verdict is what a report asks for.
type Verdict string

// The verdicts.
const (
	Next      Verdict = "next"
	Stop      Verdict = "stop"
	Converged Verdict = "converged"
)

// Result is the reading of one report.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// Text is the next prompt, or the reason to stop.
	Text string `json:"text,omitempty"`
	// Tier is the part of the report that decided: marker, section, fence,
	// prefix, stop_section or nothing.
	Tier string `json:"tier"`
}

var tiers = []struct {
	name string
	read func(outline.Lines) (Verdict, string)
}{{"marker", marker}, {"section", sections}, {"fence", fences}, {"prefix", prefixed}, {"stop_section", stopSections}}

// Read harvests a report. The first tier that has an answer decides.
func Read(report string) Result {
	lines := outline.Parse(text.Plain(strings.TrimPrefix(report, "\ufeff")))
	for _, tier := range tiers {
		if verdict, found := tier.read(lines); verdict != "" {
			return Result{verdict, found, tier.name}
		}
	}
	return Result{Verdict: Converged, Tier: "nothing"}
}

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var stopMarker = lazily(`^[*_]*STOP[*_]*:[*_]*[\s\p{Zs}]+(\S.*)`)

// marker passes over quoted output, in which any line may stand.
func marker(lines outline.Lines) (Verdict, string) {
	for _, line := range lines {
		content, _ := outline.Item(line.Text)
		if match := stopMarker().FindStringSubmatch(content); match != nil && (line.Fence == 0 || tagged(line)) {
			return Stop, strings.TrimRight(match[1], "* ")
		}
	}
	return "", ""
}

func sections(lines outline.Lines) (verdict Verdict, prompt string) {
	var work []string
	for _, body := range lines.Sections("next steps", "what to do next", "remaining work", "open blockers") {
		if len(body) == 0 {
			continue
		}
		verdict = Converged
		if left := workIn(body); left != "" && !slices.Contains(work, left) {
			work = append(work, left)
		}
	}
	if len(work) > 0 {
		return Next, strings.Join(work, "\n\n")
	}
	return verdict, ""
}

// workIn returns a section without the lines that say that nothing is left.
func workIn(body outline.Lines) string {
	body = slices.DeleteFunc(slices.Clone(body), func(l outline.Line) bool { return l.Fence == 0 && saysFinished(l.Text) }).Trim()
	if !slices.ContainsFunc(body, func(l outline.Line) bool { return l.Level == 0 && !l.Blank() }) {
		return ""
	}
	if content, isItem := outline.Item(body[0].Text); len(body) == 1 && isItem && !startsWithDigit(body[0].Text) {
		return content
	}
	return body.String()
}

func startsWithDigit(s string) bool { return strings.IndexAny(strings.TrimSpace(s), "0123456789") == 0 }

var (
	finished = lazily(`(?i)^(?:none|nothing|n/a|converged|all done|no(?: further| more| remaining| open)? (?:work|next steps|steps|actions?|blockers|changes))` +
		`(?: (?:is|are|left|remains?|remaining|needed|required|identified|further|more|else|to do|at this time|for now))*(?:$|\s*[.,;:!()—–]|\s+-)`)
	// A remark may follow "none" if it says the same, and does not take the word back.
	confirms  = lazily(`(?i)\b(?:converged|complete|completed|done|finished|merged|met|resolved|pass|passes|nothing|no further)\b`)
	takenBack = lazily(`(?i)\b(?:but|except|however|though|although|apart from|other than|still|should|must|needs? to|todo)\b`)
)

func saysFinished(line string) bool {
	content, isItem := outline.Item(line)
	content = strings.Trim(strings.ReplaceAll(content, "**", ""), "*_`() ")
	if strings.EqualFold(strings.TrimRight(content, ".!"), "done") {
		return !isItem // as a bullet it can be a task's name
	}
	opening := finished().FindString(content)
	remark := strings.Trim(content[len(opening):], ".! ")
	return opening != "" && (remark == "" || confirms().MatchString(remark) && !takenBack().MatchString(remark))
}

func tagged(l outline.Line) bool {
	return strings.EqualFold(l.Info, "autospec-next") || strings.EqualFold(l.Info, "next-prompt")
}

func fences(lines outline.Lines) (Verdict, string) {
	var found outline.Lines
	for i, line := range lines {
		if !tagged(line) {
			continue
		}
		if len(found) > 0 && lines[i-1].Fence != line.Fence {
			found = append(found, outline.Line{})
		}
		found = append(found, line)
	}
	return asPrompt(found.String())
}

func asPrompt(found string) (Verdict, string) {
	switch {
	case found == "":
		return "", ""
	case !strings.Contains(found, "\n") && saysFinished(found):
		return Converged, ""
	}
	return Next, strings.TrimSpace(found)
}

// prefixes are in order of preference: "Then:" may be no more than a step in an account.
var prefixes = []string{
	"next best slice", "next best step", "next slice", "next step", "next", "suggested next", "up next", "up next is",
	"continue with", "proceed with", "move on to", "move to", "then",
}

func prefixed(lines outline.Lines) (Verdict, string) {
	best, at, rest := len(prefixes), 0, ""
	for i, line := range lines {
		content, _ := outline.Item(line.Text)
		label, after, hasColon := strings.Cut(content, ":")
		rank := slices.Index(prefixes, strings.ToLower(strings.Trim(label, "*_")))
		if hasColon && line.Fence == 0 && rank >= 0 && rank < best {
			best, at, rest = rank, i, strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(after, "**"), "__"))
		}
	}
	if best == len(prefixes) {
		return "", ""
	}
	paragraph := lines[at+1:]
	if rest == "" {
		paragraph = paragraph.Trim()
	}
	if end := slices.IndexFunc(paragraph, func(l outline.Line) bool { return l.Level > 0 || l.Fence == 0 && l.Blank() }); end >= 0 {
		paragraph = paragraph[:end]
	}
	return asPrompt(strings.TrimSpace(rest + "\n" + paragraph.String()))
}

var (
	saysStop = lazily(`(?i)\bstop\b`)
	notAStop = lazily(`(?i)(?:\bno|\bnot|\bnever|n['’]t)(?: (?:need|reason|yet|to|a))* stop\b|\bstop (?:conditions?|criteri\w+|rule)\b`)
)

func stopSections(lines outline.Lines) (Verdict, string) {
	for _, body := range lines.Sections("out of sample", "stop condition", "stop conditions", "evidence backed stop") {
		if reason := strings.Join(strings.Fields(body.String()), " "); saysStop().MatchString(notAStop().ReplaceAllString(reason, "")) {
			return Stop, reason
		}
	}
	return "", ""
}
