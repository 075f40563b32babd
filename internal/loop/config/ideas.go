package config

import (
	"fmt"
	"strings"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
	"github.com/hone/hone/internal/text/textfile"
)

const (
	maxIdeasFile = 1 << 20
	maxIdeas     = 200
	maxIdea      = 2000
)

// ReadIdeas returns the ideas in a file.
func ReadIdeas(path string) ([]string, error) {
	source, err := textfile.Read(path, maxIdeasFile)
	if err != nil {
		return nil, fmt.Errorf("--ideas: %w", err)
	}
	ideas := parseIdeas(source)
	if err := CheckIdeas(ideas); err != nil {
		return nil, fmt.Errorf("--ideas %s: %w", path, err)
	}
	return ideas, nil
}

// CheckIdeas refuses a list that is empty or beyond the limits.
func CheckIdeas(ideas []string) error {
	if len(ideas) == 0 || len(ideas) > maxIdeas {
		return fmt.Errorf("want 1 to %d ideas, one a line or bullet, and found %d", maxIdeas, len(ideas))
	}
	for i, idea := range ideas {
		if strings.TrimSpace(idea) == "" || len(idea) > maxIdea {
			return fmt.Errorf("idea %d must be 1 to %d bytes long; say it in a few sentences, and pass the rest with --context FILE", i+1, maxIdea)
		}
	}
	return nil
}

// parseIdeas takes each line or bullet for an idea. What is indented under one, or
// fenced after it, belongs to it. Headings, rules and ticked boxes are passed over.
func parseIdeas(source string) []string {
	var items []string
	depth := -1 // the indentation of the item that may still go on
	// Text that was pasted from a page or a terminal may indent with no-break spaces, or colour its bullets.
	source = strings.ReplaceAll(text.Plain(source), "\u00a0", " ")
	for _, line := range markdown.Parse(source).Uncommented() {
		content, isBullet := markdown.Item(line.Text)
		indent := len(line.Text) - len(strings.TrimLeft(line.Text, " \t"))
		switch {
		case line.Level > 0:
			depth = -1
		case line.Blank(), strings.HasPrefix(content, "```"):
		case depth >= 0 && (indent > depth || line.Fence > 0):
			items[len(items)-1] += "\n" + strings.TrimRight(line.Text, " \t")
		case !isBullet && strings.HasSuffix(content, ":"): // it introduces a list
			depth = -1
		default:
			items, depth = append(items, content), indent
		}
	}
	var ideas []string
	for _, item := range items {
		if !strings.HasPrefix(strings.ToLower(item), "[x]") {
			ideas = append(ideas, strings.TrimSpace(strings.TrimPrefix(item, "[ ]")))
		}
	}
	return ideas
}
