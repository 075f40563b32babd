// Package harvest reads the report of finished work and says what comes next:
// another prompt, a stop, or nothing. It is pure.
//
// It takes whole sections and paragraphs, and calls a section finished only if
// every line in it says so, because work that is dropped here is lost silently.
package harvest

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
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
	read func(markdown.Lines) (Verdict, string)
}{{"marker", marker}, {"section", sections}, {"fence", fences}, {"prefix", prefixed}, {"stop_section", stopSections}}

// Read harvests a report. The first tier that has an answer decides.
func Read(report string) Result {
	lines := markdown.Parse(text.Plain(report)).Uncommented().Trim()
	for _, tier := range tiers {
		if verdict, found := tier.read(lines); verdict != "" {
			return Result{verdict, found, tier.name}
		}
	}
	return Result{Verdict: Converged, Tier: "nothing"}
}

// prose returns a line without its bullet or heading mark, or "" if it is code.
func prose(l markdown.Line) string {
	content, isItem := markdown.Item(l.Text)
	switch {
	case l.Level > 0:
		return l.Title
	case l.Fence > 0, !isItem && (strings.HasPrefix(l.Text, "    ") || strings.HasPrefix(l.Text, "\t")):
		return ""
	}
	return content
}

var stopMarker = text.LazyRegexp(`^[*_]*STOP[*_]*:[*_]*[\s\p{Zs}]+(\S.*)`)

// marker passes over quoted output, in which any line may stand.
func marker(lines markdown.Lines) (Verdict, string) {
	for _, line := range lines {
		content := prose(line)
		if tagged(line) {
			content, _ = markdown.Item(line.Text)
		}
		if match := stopMarker().FindStringSubmatch(content); match != nil {
			return Stop, strings.TrimRight(match[1], "* ")
		}
	}
	return "", ""
}

var stepsTitle = text.LazyRegexp(`^(?:(?:suggested|recommended|proposed) )?(?:next steps|what to do next|remaining work)\b`)

func sections(lines markdown.Lines) (Verdict, string) {
	var work []string
	for _, body := range lines.SectionsFunc(func(title string) bool {
		return stepsTitle().MatchString(title) || strings.HasPrefix(title, "open blockers")
	}) {
		if left := workIn(body); left != "" && !slices.Contains(work, left) {
			work = append(work, left)
		}
	}
	switch {
	case len(work) > 0:
		return Next, strings.Join(work, "\n\n")
	// That nothing blocks the work does not say that none is left.
	case len(slices.Concat(lines.SectionsFunc(stepsTitle().MatchString)...)) > 0:
		return Converged, ""
	}
	return "", ""
}

// workIn returns a section without the lines that say that nothing is left.
func workIn(section markdown.Lines) string {
	body := slices.DeleteFunc(slices.Clone(section), func(l markdown.Line) bool { return l.Fence == 0 && saysFinished(l.Text) })
	saidNone := len(body) < len(section)
	isWork := func(l markdown.Line) bool {
		content, isItem := markdown.Item(l.Text)
		ticked := strings.HasPrefix(strings.ToLower(content), "[x]")
		return l.Level == 0 && !l.Blank() && !ticked && (isItem || !saidNone || !confirmsFinished(content))
	}
	body = body.Trim()
	if !slices.ContainsFunc(body, isWork) {
		return ""
	}
	if content, isItem := markdown.Item(body[0].Text); len(body) == 1 && isItem && !startsWithDigit(body[0].Text) {
		return content
	}
	return body.String()
}

func startsWithDigit(s string) bool { return strings.IndexAny(strings.TrimSpace(s), "0123456789") == 0 }

func tagged(l markdown.Line) bool {
	return strings.EqualFold(l.Info, "autospec-next") || strings.EqualFold(l.Info, "next-prompt")
}

func fences(lines markdown.Lines) (Verdict, string) {
	var found markdown.Lines
	for i, line := range lines {
		if !tagged(line) {
			continue
		}
		if len(found) > 0 && lines[i-1].Fence != line.Fence {
			found = append(found, markdown.Line{})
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
	"next best slice", "next best step", "next slice", "next step", "next steps", "next", "suggested next", "up next", "up next is",
	"continue with", "proceed with", "move on to", "move to", "what to do next", "remaining work", "then",
}

func prefixed(lines markdown.Lines) (verdict Verdict, prompt string) {
	best := len(prefixes)
	for i, line := range lines {
		label, after, hasColon := strings.Cut(prose(line), ":")
		rank := slices.Index(prefixes[:best], strings.ToLower(strings.Trim(label, "*_")))
		if rank < 0 || !hasColon && line.Level == 0 && !strings.HasPrefix(label, "**") {
			continue
		}
		rest := strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(after, "**"), "__"))
		if found, text := asPrompt(paragraph(rest, lines[i+1:])); found != "" {
			best, verdict, prompt = rank, found, text
		}
	}
	return verdict, prompt
}

// paragraph returns the text that begins with first, or if that is empty, with
// the next line. A list counts as one paragraph, even with blank lines in it.
func paragraph(first string, following markdown.Lines) string {
	if first == "" {
		following = following.Trim()
	}
	inList, afterBlank := false, false
	for i, line := range following {
		_, isItem := markdown.Item(line.Text)
		blank := line.Fence == 0 && line.Blank()
		if line.Level > 0 || afterBlank && !blank && (!inList || !isItem && !strings.HasPrefix(line.Text, "  ")) {
			following = following[:i]
			break
		}
		inList, afterBlank = inList || isItem && !blank, blank
	}
	return strings.TrimSpace(first + "\n" + following.String())
}

var (
	saysStop = text.LazyRegexp(`(?i)\bstop(?:ped|ping)?\b`)
	notAStop = text.LazyRegexp(`(?i)(?:\bno|\bnot|\bnever|n['’]t)(?: (?:need|reason|yet|to|a|for|been))* stop\w*|\bstop\w* (?:conditions?|criteri\w+|rule|when|if|once)\b`)
)

func stopSections(lines markdown.Lines) (Verdict, string) {
	for _, body := range lines.Sections("out of sample", "stop condition", "stop conditions", "evidence backed stop") {
		if reason := strings.Join(strings.Fields(body.String()), " "); saysStop().MatchString(notAStop().ReplaceAllString(reason, "")) {
			return Stop, reason
		}
	}
	return "", ""
}
