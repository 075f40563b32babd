package result

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"

	"github.com/hone/hone/internal/text"
)

// CodeBlock is the required section that any fenced code block satisfies.
const CodeBlock = "```"

// maxMarkup bounds the indentation, quote and list marks that open a line, and
// with them the nesting, whose cost to the parser is quadratic.
const maxMarkup = 40

// Outline is the block structure of a Markdown text.
type Outline struct {
	source []byte
	root   ast.Node
}

// Outline parses the body.
func (r Result) Outline() Outline { return outlineOf(strings.Split(r.Body, "\n")) }

func outlineOf(lines []string) Outline {
	var source []byte
	for _, line := range lines {
		if marks := len(line) - len(strings.TrimLeft(line, " \t>-+*.)0123456789")); marks > maxMarkup {
			line = line[:maxMarkup] + line[marks:]
		}
		source = append(append(source, line...), '\n')
	}
	blocks := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	return Outline{source, blocks.Parse(mdtext.NewReader(source))}
}

// Has reports whether the text has a section, which is CodeBlock or a heading
// such as "## Sources".
func (o Outline) Has(section string) bool {
	if strings.HasPrefix(section, CodeBlock) {
		language := strings.TrimLeft(section, "` ")
		return slices.ContainsFunc(o.codeBlocks(), func(block *ast.FencedCodeBlock) bool {
			return block.Lines().Len() > 0 && (language == "" || strings.EqualFold(string(block.Language(o.source)), language))
		})
	}
	return o.heading(section) != nil
}

// Items returns what stands under a heading: each item of its lists, and each
// paragraph. A section that only says "none" has no items.
func (o Outline) Items(section string) []string {
	heading := o.heading(section)
	if heading == nil {
		return nil
	}
	var items []string
	for node := heading.NextSibling(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Heading:
			if node.Level <= heading.Level {
				return tidy(items)
			}
		case *ast.List:
			for item := node.FirstChild(); item != nil; item = item.NextSibling() {
				items = append(items, o.text(item))
			}
		case *ast.Paragraph:
			items = append(items, o.text(node))
		}
	}
	return tidy(items)
}

// heading finds a heading of the section's level or below that starts with its
// words. Case, numbering and decoration do not count.
func (o Outline) heading(section string) *ast.Heading {
	title := strings.TrimLeft(section, "#")
	level, want := len(section)-len(title), text.Words(title)
	for node := o.root.FirstChild(); node != nil; node = node.NextSibling() {
		heading, ok := node.(*ast.Heading)
		if !ok || heading.Level < level {
			continue
		}
		for got := text.Words(o.text(heading)); len(got) >= len(want); got = got[1:] {
			if slices.Equal(got[:len(want)], want) {
				return heading
			}
			if strings.ContainsFunc(got[0], unicode.IsLetter) {
				break
			}
		}
	}
	return nil
}

func (o Outline) text(node ast.Node) string {
	var parts []string
	visit(node, func(node ast.Node) {
		for i := range node.Lines().Len() {
			segment := node.Lines().At(i)
			if line := strings.TrimSpace(string(segment.Value(o.source))); !isMarker(line) {
				parts = append(parts, line)
			}
		}
	})
	return strings.Join(parts, " ")
}

func (o Outline) codeBlocks() (blocks []*ast.FencedCodeBlock) {
	visit(o.root, func(node ast.Node) {
		if block, ok := node.(*ast.FencedCodeBlock); ok {
			blocks = append(blocks, block)
		}
	})
	return blocks
}

// visit calls f for a block and for each block inside it.
func visit(node ast.Node, f func(ast.Node)) {
	if node.Type() == ast.TypeInline {
		return
	}
	f(node)
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		visit(child, f)
	}
}

// withoutCode returns the lines with the contents of fenced code left out.
func withoutCode(lines []string) []string {
	o := outlineOf(lines)
	var prose []byte
	next := 0
	for _, block := range o.codeBlocks() {
		if code := block.Lines(); code.Len() > 0 {
			prose = append(prose, o.source[next:code.At(0).Start]...)
			next = code.At(code.Len() - 1).Stop
		}
	}
	return strings.Split(string(append(prose, o.source[next:]...)), "\n")
}
