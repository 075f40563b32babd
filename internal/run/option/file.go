package option

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
	"github.com/hone/hone/internal/text/yamldoc"
)

// ReadFile returns the settings file that the user named or, if they named none,
// the first of the usual ones that exists. The path is empty if there is none.
func ReadFile(named string, usual ...string) (path, source string, err error) {
	if named != "" {
		usual = []string{named}
	}
	for _, path := range usual {
		source, err := textfile.Read(path, yamldoc.MaxSize)
		if named != "" || !errors.Is(err, fs.ErrNotExist) {
			return path, source, err
		}
	}
	return "", "", nil
}

// Layout is how one kind of settings file spells its settings. Keys are in lower
// case with underscores, and a nested one follows its parent and a dot.
type Layout struct {
	// Keys maps each key to its setting, and Parents lists those that hold further keys.
	Keys    map[string]string
	Parents []string
	// Help is the advice for a key that resembles none.
	Help string
	// Special, if set, sees each entry first, and may deal with it.
	Special func(Entry) (done bool, err error)
	Tidy    Tidy
	// Spare, if set, takes the values that a flag overrules, so that a wrong one is still reported.
	Spare *Settings
}

// Tidy returns a value as its flag takes it, and may leave one out.
type Tidy func(setting string, value *yaml.Node) (text string, keep bool)

// Entry is one key of a file, with its value.
type Entry struct {
	// Key is as the user wrote it, and Normal as a Layout spells it. Setting is empty if the key is unknown.
	Key, Normal, Setting string
	Value                *yaml.Node
	// Earlier is the key that has already given this setting, if any.
	Earlier string
}

// Apply gives the values in a file to the settings that no flag has set. They go
// through the flags' own parsers.
func (s *Settings) Apply(name, source string, layout Layout) error {
	root, err := yamldoc.Parse(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if root == nil {
		return nil
	}
	if err := (loader{s, layout, map[string]string{}}).mapping("", root); err != nil {
		return fmt.Errorf("%s, %w", name, err)
	}
	return nil
}

type loader struct {
	*Settings
	Layout
	// keys maps the settings so far to the keys that gave them.
	keys map[string]string
}

func (l loader) mapping(prefix string, node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: %s must hold settings, one to a line, such as `key: value`", node.Line, cmp.Or(strings.TrimSuffix(prefix, "."), "the file"))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		e := Entry{Key: prefix + text.Line(pair[0].Value, 60), Value: resolve(pair[1])}
		e.Normal = strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(e.Key))
		e.Setting = l.Keys[e.Normal]
		e.Earlier = l.keys[e.Setting]
		if !slices.Contains(l.Parents, e.Normal) {
			if err := l.entry(e); err != nil {
				return fmt.Errorf("line %d: %w", pair[0].Line, err)
			}
		} else if !IsNull(e.Value) {
			if err := l.mapping(e.Key+".", e.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l loader) entry(e Entry) error {
	if e.Setting != "" && IsNull(e.Value) {
		return nil
	}
	if l.Special != nil {
		if done, err := l.Special(e); done || err != nil {
			return err
		}
	}
	switch {
	case e.Setting == "":
		return l.unknown(e)
	case e.Earlier != "":
		return fmt.Errorf("%q and %q are the same setting; remove one", e.Earlier, e.Key)
	// Two flags name the agent, and either overrules both keys.
	case l.Typed(e.Setting), (e.Setting == "agent" || e.Setting == "agent-cmd") && (l.Typed("agent") || l.Typed("agent-cmd")):
		if l.Spare == nil {
			return nil
		}
		return l.Spare.Put(e, l.Tidy)
	}
	l.keys[e.Setting] = e.Key
	return l.Put(e, l.Tidy)
}

// Put gives an entry's value to its setting, whatever has set that before.
func (s *Settings) Put(e Entry, tidy Tidy) error {
	flag := s.All().Lookup(e.Setting)
	kind := flag.Value.Type()
	items, err := Scalars(e.Key, e.Value, kind == "stringArray" || kind == "codes")
	for _, item := range items {
		value, keep := tidy(e.Setting, item)
		if !keep {
			continue
		}
		if kind == "bool" {
			value, err = Truth(value)
		}
		if err == nil {
			err = flag.Value.Set(value)
		}
		if err != nil {
			return fmt.Errorf("%s cannot be %q: %w", e.Key, text.Line(item.Value, 60), err)
		}
		if s.fromFile == nil {
			s.fromFile = map[string][]string{}
		}
		flag.Changed, s.fromFile[e.Setting] = true, append(s.fromFile[e.Setting], value)
	}
	return err
}

// unknown compares only the last parts of keys, so that it also finds one under the wrong parent.
func (l loader) unknown(e Entry) error {
	leaf := func(key string) string { return key[strings.LastIndex(key, ".")+1:] }
	advice, distance := l.Help, 3
	for _, known := range append(slices.Sorted(maps.Keys(l.Keys)), l.Parents...) {
		if d := text.Distance(leaf(e.Normal), leaf(known)); d < distance {
			advice, distance = fmt.Sprintf("did you mean %q?", known), d
		}
	}
	return fmt.Errorf("unknown key %q; %s", e.Key, advice)
}

// Scalars returns a value, or the items of a list where one is allowed. Each holds
// its text as it was written, whatever YAML would take it for.
func Scalars(key string, node *yaml.Node, list bool) ([]*yaml.Node, error) {
	items := []*yaml.Node{resolve(node)}
	if list && items[0].Kind == yaml.SequenceNode {
		items = slices.Clone(items[0].Content)
	}
	for i := range items {
		items[i] = resolve(items[i])
		if items[i].Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("%s wants plain text here; put quotes around a value that holds [ ] { } or a colon", key)
		}
	}
	return items, nil
}

// Truth returns "true" or "false" for the words that people write for them.
func Truth(word string) (string, error) {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "true", "yes", "on", "t", "1":
		return "true", nil
	case "false", "no", "off", "f", "0":
		return "false", nil
	}
	return "", errors.New("want true or false")
}

// IsNull reports whether a value was left out.
func IsNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func resolve(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }
