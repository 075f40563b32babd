// Package yamldoc parses one YAML or JSON document from a user or a model. A
// tree that it returns is small and shallow even with its aliases expanded, and
// has no duplicate keys, so callers may walk it without guards. It does no I/O.
package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	// MaxSize is the length in bytes of the longest source accepted.
	MaxSize = 256 << 10

	maxDepth = 32
	// maxExpanded bounds the nodes plus the bytes of text once aliases are expanded.
	maxExpanded = 4 * MaxSize
)

// ErrLimit matches the error for a document that is too large or too deep.
var ErrLimit = errors.New("beyond a limit")

type limitError struct{ error }

func (limitError) Is(target error) bool { return target == ErrLimit }

// Parse returns the document's root value, or nil if it is empty. Errors name the line.
func Parse(source string) (*yaml.Node, error) {
	if len(source) > MaxSize {
		return nil, limitError{fmt.Errorf("the document is over %d KB; shorten it", MaxSize>>10)}
	}
	source = jsonAsYAML(strings.TrimPrefix(source, "\uFEFF"))
	decoder := yaml.NewDecoder(strings.NewReader(source))
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explain(err, source)
		case isEmpty(&document): // such as after a closing "---"
			continue
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts here; keep only one", document.Line)
		}
		root = document.Content[0]
		if _, err := (extents{}).measure(root, 0); err != nil {
			return nil, err
		}
	}
}

func isEmpty(document *yaml.Node) bool {
	return len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null" && document.Content[0].Value == ""
}

// extent is the size and the levels of nesting of a node with its aliases expanded.
type extent struct{ size, levels int }

// extents remembers anchored nodes, so that each is measured once however often it is used.
type extents map[*yaml.Node]extent

func (known extents) measure(node *yaml.Node, depth int) (extent, error) {
	total := extent{size: 1 + len(node.Value)}
	switch node.Kind {
	case yaml.AliasNode:
		var complete bool
		total, complete = known[node.Alias]
		if !complete {
			return total, fmt.Errorf("line %d: the alias *%s refers to a value that contains it; write the value out", node.Line, node.Value)
		}
	case yaml.MappingNode:
		if err := checkKeys(node); err != nil {
			return total, err
		}
		total.levels = 1
	case yaml.SequenceNode:
		total.levels = 1
	default:
	}
	if depth+total.levels > maxDepth {
		return total, tooDeep(node.Line)
	}
	for _, child := range node.Content {
		part, err := known.measure(child, depth+1)
		if err != nil {
			return total, err
		}
		total = extent{total.size + part.size, max(total.levels, 1+part.levels)}
		if total.size > maxExpanded {
			return total, limitError{fmt.Errorf("line %d: aliases expand the document beyond %d MB; use fewer", child.Line, maxExpanded>>20)}
		}
	}
	if node.Anchor != "" {
		known[node] = total
	}
	return total, nil
}

func tooDeep(line int) error {
	return limitError{fmt.Errorf("line %d: nested more than %d levels deep; flatten it", line, maxDepth)}
}

func checkKeys(mapping *yaml.Node) error {
	lines := make(map[string]int, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		key, line := mapping.Content[i], mapping.Content[i].Line
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: a key must be plain text; put quotes round a value that starts with { or [", line)
		}
		// YAML would take a comment in JSON for the start of the next key.
		if mapping.Style&yaml.FlowStyle != 0 && key.Style == 0 && strings.HasPrefix(key.Value, "//") {
			return fmt.Errorf("line %d: %s", line, slashCommentFix)
		}
		if first, seen := lines[key.Value]; seen {
			return fmt.Errorf("line %d: the key %.60q is already set on line %d; remove one", line, key.Value, first)
		}
		lines[key.Value] = line
	}
	return nil
}
