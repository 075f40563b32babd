package lens

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// The caps on one piece of work.
const (
	MaxWords        = 400
	MaxFiles        = 3
	MaxOutlineLines = 30
)

// maxProblems bounds what one check sends back.
const maxProblems = 10

// Problem is a check that a prompt fails.
type Problem struct {
	Lens Name   `json:"lens"`
	Text string `json:"text"`
}

func (p Problem) String() string { return p.Text }

// Check returns what is wrong with a prompt by the standard of one lens. exists
// reports whether the repository has a path. Adversarial has no check.
func Check(name Name, prompt string, exists func(path string) bool) []Problem {
	var found []string
	switch name {
	case Grounding:
		found = missingPaths(prompt, exists)
	case Clarity:
		found = unclear(prompt)
	case Sizing:
		found = oversized(prompt)
	default:
	}
	var problems []Problem
	for _, problem := range found[:min(len(found), maxProblems)] {
		problems = append(problems, Problem{name, problem})
	}
	return problems
}

func missingPaths(prompt string, exists func(string) bool) (problems []string) {
	cited := Citations(prompt, func(first string) bool { return exists(first + "/") })
	// A new file may be called by its name alone, and brings its folder with it.
	created := map[string]bool{}
	for _, c := range cited {
		if c.New {
			created[c.Path], created[path.Base(c.Path)], created[path.Dir(c.Path)] = true, true, true
		}
	}
	for _, c := range cited {
		if !c.New && !created[strings.TrimSuffix(c.Path, "/")] && !exists(c.Path) {
			problems = append(problems, fmt.Sprintf("`%s` does not exist; correct the path, or write (new) after it", text.Line(c.Path, 200)))
		}
	}
	return problems
}

var (
	checkbox = text.LazyRegexp(`^\[[ xX]\]\s+\S`)
	hedge    = text.LazyRegexp(`(?i)\b(?:should probably|could try|probably|might|maybe|perhaps|possibly|ideally|hopefully|if possible|as needed|as appropriate)\b`)
	quoted   = text.LazyRegexp("`[^`]*`|\"[^\"]*\"|“[^”]*”")
)

func unclear(prompt string) (problems []string) {
	for _, piece := range pieces(prompt) {
		lines := markdown.Parse(piece.Body)
		if !slices.ContainsFunc(lines, isCheckbox) {
			problems = append(problems, piece.Title+" has no acceptance criteria written as `- [ ]` checkboxes")
		}
		for _, line := range slices.Concat(lines.Sections("acceptance criteria")...) {
			content, isItem := markdown.Item(line.Text)
			if isItem && line.Fence == 0 && !isCheckbox(line) && !strings.HasPrefix(line.Text, "  ") {
				problems = append(problems, fmt.Sprintf("the criterion %q is not a `- [ ]` checkbox", text.Line(content, 100)))
			}
		}
	}
	for _, line := range markdown.Parse(prompt) {
		if word := hedge().FindString(quoted().ReplaceAllString(line.Text, "")); word != "" && line.Fence == 0 {
			problems = append(problems, fmt.Sprintf("%q hedges with %q; decide, and say what must hold", text.Line(line.Text, 100), word))
		}
	}
	return problems
}

func isCheckbox(l markdown.Line) bool {
	content, isItem := markdown.Item(l.Text)
	return isItem && l.Fence == 0 && checkbox().MatchString(content)
}

func oversized(prompt string) (problems []string) {
	over := func(subject string, count, limit int, unit string) {
		if count > limit {
			problems = append(problems, fmt.Sprintf("%s has %d %s, and the cap is %d", subject, count, unit, limit))
		}
	}
	if parent, children := Split(prompt); len(children) > 0 {
		over("the parent", Words(parent), MaxWords, "words")
	}
	for _, piece := range pieces(prompt) {
		steps := slices.Concat(markdown.Parse(piece.Body).Sections("implementation outline", "outline", "implementation plan")...)
		over(piece.Title, Words(piece.Body), MaxWords, "words")
		over(piece.Title, len(Files(piece.Body)), MaxFiles, "files to change")
		over(piece.Title, len(slices.DeleteFunc(steps, markdown.Line.Blank)), MaxOutlineLines, "outline lines")
		if piece.Body == "" {
			problems = append(problems, piece.Title+" is empty")
		}
	}
	return problems
}

// pieces returns what would be carried out, each titled as a problem calls it.
func pieces(prompt string) []Child {
	_, children := Split(prompt)
	for i := range children {
		children[i].Title = fmt.Sprintf("child %d", i+1)
	}
	if len(children) == 0 {
		return []Child{{"the prompt", prompt}}
	}
	return children
}
