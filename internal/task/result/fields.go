package result

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/yamldoc"
)

const (
	// maxFrontMatter is in bytes.
	maxFrontMatter = 64 << 10
	// maxItems and maxItemRunes bound a list, which feedback and reports repeat.
	maxItems     = 50
	maxItemRunes = 1000
)

var (
	keyLine    = text.LazyRegexp(`^[*"']*([A-Za-z][\w -]{0,40}?)[*"']*\s*:\**(.*)$`)
	comment    = text.LazyRegexp(`(^|\s)#.*$`)
	percentage = text.LazyRegexp(`^(\d{1,3}(?:\.\d+)?) ?(%|percent|/ ?100)?$`)
	nothing    = text.LazyRegexp(`(?i)^[*_(]*(none|null|nothing|n/a|no( (further|more|next|remaining|additional|other|known))? (steps?|work|actions?|errors|warnings|issues))` +
		`( (is|are|left|needed|required|remains?|remaining|further|else|to do|found|encountered))*` +
		`[*_).!]*( ?[-—–.;:,] ?| )?((the|this) (task|work) is (complete|done|finished)\.?)?$`)
)

// entry is one key of the front matter. Each is read alone, so that an unquoted
// colon in one, which is not valid YAML, spoils no other.
type entry struct {
	key, value string
	// below holds the lines that continue the value.
	below []string
}

// entriesOf returns nil if there is any text before the first key.
func entriesOf(lines []string) (entries []entry) {
	var indent string
	for _, line := range lines {
		line = strings.ReplaceAll(line, "\u00a0", " ")
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		if entries == nil {
			indent = strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
		}
		if m := keyLine().FindStringSubmatch(strings.TrimPrefix(line, indent)); m != nil {
			entries = append(entries, entry{key: strings.ToLower(m[1]), value: strings.TrimSpace(m[2])})
		} else if entries == nil {
			return nil
		} else {
			last := &entries[len(entries)-1]
			last.below = append(last.below, line)
		}
	}
	return entries
}

func (r *Result) readFields(front, required []string) {
	source := strings.Join(front, "\n")
	if len(source) > maxFrontMatter {
		r.problem("The front matter is over %d KB. Move the detail into the body.", maxFrontMatter>>10)
		return
	}
	if _, err := yamldoc.Parse(source); errors.Is(err, yamldoc.ErrLimit) {
		r.problem("The front matter is refused: %v.", err)
		return
	}
	seen := map[string]string{}
	for _, e := range entriesOf(front) {
		value, known := r.readField(e)
		if earlier, twice := seen[e.key]; known && twice && earlier != value {
			r.problem("`%s` is given twice, as %.60q and as %.60q.", e.key, earlier, value)
		}
		seen[e.key] = value
	}
	for _, key := range required {
		if _, given := seen[key]; !given {
			r.problem("The front matter lacks `%s`.", key)
		}
	}
}

// readField returns the value in a form that can be compared with a repeat.
func (r *Result) readField(e entry) (value string, known bool) {
	switch e.key {
	case "status":
		value = strings.ToLower(e.word())
		if slices.Contains([]Status{Success, Partial, Failure}, Status(value)) {
			r.Status = Status(value)
		} else {
			r.problem("`status` is %.60q, and must be success, partial or failure.", e.word())
		}
	case "quality":
		value = strings.ToUpper(e.word())
		if Quality(value).Rank() > 0 {
			r.Quality = Quality(value)
		} else {
			r.problem("`quality` is %.60q, and must be GREEN, YELLOW or RED.", e.word())
		}
	case "completeness":
		r.readCompleteness(e.word())
		value = r.Percent()
	case "errors":
		r.Errors = e.list()
		value = strings.Join(r.Errors, "; ")
	case "warnings":
		r.Warnings = append(r.Warnings, e.list()...)
		r.Warnings = r.Warnings[:min(len(r.Warnings), maxItems)]
	case "task_name":
		r.TaskName = text.Line(unquote(e.value), 200)
	default:
		return "", false
	}
	return value, true
}

func (r *Result) readCompleteness(word string) {
	n, unit := -1.0, ""
	if m := percentage().FindStringSubmatch(strings.ToLower(word)); m != nil {
		n, _ = strconv.ParseFloat(m[1], 64) // the pattern admits only numbers
		unit = m[2]
	}
	switch {
	case n < 0 || n > 100:
		r.problem("`completeness` is %.60q, and must be a number from 0 to 100.", word)
	case n > 0 && n < 1 && unit == "":
		r.problem("`completeness` is %.60s, which may be a fraction or a percentage. Give a number from 0 to 100.", word)
	default:
		r.Completeness = &n
	}
}

// word returns a short value without its comment, quotes or emphasis.
func (e entry) word() string {
	word := strings.TrimSpace(comment().ReplaceAllString(e.value, ""))
	if word == "" && len(e.below) == 1 {
		word = comment().ReplaceAllString(e.below[0], "")
	}
	return strings.Trim(word, " \t\"'`*“”‘’")
}

// list reads a list in any of YAML's forms, or a single item in place of one.
func (e entry) list() []string {
	var items []string
	if inline := strings.TrimSpace(comment().ReplaceAllString(e.value, "")); inline == "" {
		items = dashItems(e.below)
	} else {
		items = inlineItems(strings.Join(append([]string{e.value}, e.below...), "\n "))
	}
	return tidy(items)
}

// dashItems takes each item as text, since "- a.py: see #12" is meant as that.
func dashItems(lines []string) []string {
	var items [][]string
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if rest, dashed := strings.CutPrefix(line+" ", "- "); dashed || items == nil {
			items = append(items, []string{rest})
		} else {
			items[len(items)-1] = append(items[len(items)-1], line)
		}
	}
	var joined []string
	for _, parts := range items {
		if item := strings.TrimSpace(strings.Join(parts, " ")); item != "[]" {
			joined = append(joined, unquote(item))
		}
	}
	return joined
}

func inlineItems(source string) []string {
	node, err := yamldoc.Parse("value: " + source)
	if err != nil {
		return []string{strings.Trim(source, "[]")}
	}
	value := node.Content[1]
	if value.Kind != yaml.SequenceNode {
		return []string{flatten(value)}
	}
	var items []string
	for _, item := range value.Content {
		items = append(items, flatten(item))
	}
	return items
}

func flatten(node *yaml.Node) string {
	if node.ShortTag() == "!!null" {
		return ""
	}
	if len(node.Content) == 0 {
		return node.Value
	}
	var parts []string
	for _, child := range node.Content {
		parts = append(parts, flatten(child))
	}
	return strings.Join(parts, ": ")
}

func unquote(value string) string {
	if strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'") {
		if node, err := yamldoc.Parse(value); err == nil && node != nil && node.Kind == yaml.ScalarNode {
			return node.Value
		}
	}
	return value
}

// tidy puts each item on one line, and drops those that only say "none".
func tidy(items []string) []string {
	var kept []string
	for _, item := range items {
		item = text.Line(item, maxItemRunes)
		if item != "" && !nothing().MatchString(item) && len(kept) < maxItems {
			kept = append(kept, item)
		}
	}
	return kept
}
