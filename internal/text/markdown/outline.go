// Package markdown reads Markdown line by line and knows which lines are
// headings and which are fenced code, so that a heading inside a fence is not
// taken for one. It is pure.
package markdown

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Line is one line of a document, without its line break.
type Line struct {
	Text string
	// Level and Title are set on a heading.
	Level int
	Title string
	// Fence numbers the code block that holds the line, from 1, and Info is
	// that block's tag. The lines that open and close a block are outside it.
	Fence int
	Info  string
}

// Lines is a document, or a run of its lines.
type Lines []Line

// Parse reads a document whose lines end in LF.
func Parse(document string) Lines {
	var lines Lines
	var starts []int
	offset := 0
	for line := range strings.SplitSeq(document, "\n") {
		lines, starts = append(lines, Line{Text: line}), append(starts, offset)
		offset += len(line) + 1
	}
	lineAt := func(offset int) int {
		i, _ := slices.BinarySearch(starts, offset+1)
		return i - 1
	}

	// Without lists and quotes nothing nests, so parsing takes linear time.
	blocks := parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewCodeBlockParser(), 500), // or parsing would end at an indented line
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	))
	source := []byte(document)
	fences := 0
	for node := blocks.Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		segments := node.Lines()
		switch block := node.(type) {
		case *ast.Heading:
			if segments.Len() != 1 {
				continue
			}
			first := segments.At(0)
			i := lineAt(first.Start)
			// A rule under a bullet does not make a heading of it.
			if _, isItem := Item(lines[i].Text); !isItem {
				lines[i].Level, lines[i].Title = block.Level, strings.TrimSpace(string(first.Value(source)))
			}
		case *ast.FencedCodeBlock:
			fences++
			for s := range segments.Len() {
				line := &lines[lineAt(segments.At(s).Start)]
				line.Fence, line.Info = fences, string(block.Language(source))
			}
		}
	}
	return lines
}

// String returns the text, without blank lines around it.
func (lines Lines) String() string {
	lines = lines.Trim()
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	return strings.TrimRightFunc(strings.Join(texts, "\n"), unicode.IsSpace)
}

// Trim drops the blank lines and rules at both ends.
func (lines Lines) Trim() Lines {
	for len(lines) > 0 && lines[0].Blank() {
		lines = lines[1:]
	}
	for len(lines) > 0 && lines[len(lines)-1].Blank() {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// Uncommented blanks, in place, the HTML comments of several lines, as templates have them.
func (lines Lines) Uncommented() Lines {
	opened := -1
	for i, line := range lines {
		if opened < 0 && line.Fence == 0 && strings.HasPrefix(line.Text, "<!--") {
			opened = i
		}
		if opened >= 0 && strings.Contains(line.Text, "-->") {
			if opened < i {
				clear(lines[opened : i+1])
			}
			opened = -1
		}
	}
	return lines
}

// Blank reports whether the line is empty, a rule or a one-line comment.
func (l Line) Blank() bool {
	s := strings.TrimSpace(l.Text)
	comment := strings.HasPrefix(s, "<!--") && strings.Index(s, "-->") == len(s)-len("-->")
	return s == "" || l.Fence == 0 && (comment || strings.Trim(s, "-=*_ ") == "")
}

// Sections returns the body of each section whose title starts with the words
// of one of names, which are in lower case. Case, numbering and emphasis do not count.
func (lines Lines) Sections(names ...string) []Lines {
	return lines.SectionsFunc(func(title string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(title+" ", name+" ") })
	})
}

// SectionsFunc returns the body of each section whose title is wanted. It passes
// a title as its words in lower case.
func (lines Lines) SectionsFunc(wanted func(title string) bool) []Lines {
	var sections []Lines
	for i := 0; i < len(lines); i++ {
		heading := lines[i]
		words := strings.FieldsFunc(strings.ToLower(heading.Title), func(r rune) bool { return !unicode.IsLetter(r) })
		if heading.Level == 0 || !wanted(strings.Join(words, " ")) {
			continue
		}
		body := lines.Under(i)
		sections = append(sections, body.Trim())
		i += len(body)
	}
	return sections
}

// Under returns what stands under the heading at index i, its subsections included.
func (lines Lines) Under(i int) Lines {
	body := lines[i+1:]
	if end := slices.IndexFunc(body, func(l Line) bool { return l.Level > 0 && l.Level <= lines[i].Level }); end >= 0 {
		return body[:end]
	}
	return body
}

// Items returns each paragraph, and each item of a list with all that is nested in it, as one line.
func (lines Lines) Items() []string {
	var items [][]string
	// A line belongs to the last item if it is indented this far, or if it goes on with its paragraph.
	nesting, inParagraph := math.MaxInt, false
	for _, l := range lines {
		content, isItem := Item(l.Text)
		indent := len(l.Text) - len(strings.TrimLeft(l.Text, " \t"))
		indent += 3 * strings.Count(l.Text[:indent], "\t")
		prose := l.Level == 0 && l.Fence == 0 && !strings.HasPrefix(content, ">")
		switch {
		case l.Blank(), strings.HasPrefix(content, "```"), strings.HasPrefix(content, "~~~"):
			inParagraph = false
		case indent >= nesting, inParagraph && prose && !isItem:
			items[len(items)-1] = append(items[len(items)-1], content)
			inParagraph = prose
		case !prose, indent >= len("    "), strings.HasPrefix(l.Text, "</"): // indented code, or the end of some HTML
			nesting, inParagraph = math.MaxInt, false
		case isItem:
			items, nesting, inParagraph = append(items, []string{content}), indent+len("- "), true
		default:
			items, nesting, inParagraph = append(items, []string{content}), math.MaxInt, true
		}
	}
	joined := make([]string, len(items))
	for i, parts := range items {
		joined[i] = strings.Join(parts, " ")
	}
	return joined
}

// Item returns a list item's text without its bullet or number.
func Item(line string) (content string, isItem bool) {
	line = strings.TrimSpace(line)
	marker := line
	if space := strings.IndexFunc(line, unicode.IsSpace); space >= 0 {
		marker, content = line[:space], line[space:]
	}
	number := strings.TrimRight(marker, ".)")
	numbered := len(number) == len(marker)-1 && number != "" && strings.Trim(number, "0123456789") == ""
	if numbered || slices.Contains([]string{"-", "*", "+", "•"}, marker) {
		return strings.TrimSpace(content), true
	}
	return line, false
}
