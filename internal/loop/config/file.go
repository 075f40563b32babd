package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
	"github.com/hone/hone/internal/text/yamldoc"
)

// AutoresearchConfig is another tool's settings file, which hone also reads.
const AutoresearchConfig = "autoresearch-config.json"

// File is a settings file that was read.
type File struct {
	// Name is empty when there is no file.
	Name string
	// Digest changes with any change to the file's text.
	Digest string
	// WholeRepository means that the scope was left to default to everything.
	WholeRepository bool
	// Ignored lists the keys of another tool's file that mean nothing to hone.
	Ignored []string
}

// Load applies the settings file to whatever no flag has set. It reads path, or
// with an empty path the first settings file in root, if there is one. The path
// /dev/null means no file.
func (s *Settings) Load(root, path string) error {
	if path == os.DevNull {
		return nil
	}
	if path != "" {
		return s.load(path)
	}
	for _, name := range []string{"hone.yaml", "hone.yml", AutoresearchConfig} {
		if err := s.load(filepath.Join(root, name)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s *Settings) load(path string) error {
	source, err := textfile.Read(path, yamldoc.MaxSize)
	if err != nil {
		return err
	}
	return s.Apply(filepath.Base(path), source)
}

// Apply is Load for a file that has been read already.
func (s *Settings) Apply(name, source string) error {
	s.File = File{Name: name, Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(source)))}
	root, err := yamldoc.Parse(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if root == nil {
		return nil
	}
	if root.Kind != yaml.MappingNode {
		return fmt.Errorf("%s must hold settings, one to a line, such as `metric: ns/op`", name)
	}
	keys := map[string]string{}
	for i := 0; i+1 < len(root.Content); i += 2 {
		key, node := root.Content[i], root.Content[i+1]
		if err := s.applyKey(key.Value, node, keys); err != nil {
			return fmt.Errorf("%s, line %d: %w", name, key.Line, err)
		}
	}
	if strings.EqualFold(name, AutoresearchConfig) {
		s.autoresearchDefaults()
	}
	return nil
}

// applyKey sets one setting. keys maps the settings so far to their spelling.
func (s *Settings) applyKey(key string, node *yaml.Node, keys map[string]string) error {
	foreign := strings.EqualFold(s.File.Name, AutoresearchConfig)
	name := settingName(key)
	flag := s.all.Lookup(name)
	switch {
	case flag == nil && foreign:
		// That tool's mode says whether a scheduler drives the run, not whether to detach.
		if name != "mode" {
			s.File.Ignored = append(s.File.Ignored, text.Line(key, 60))
		}
		return nil
	case flag == nil:
		return s.unknownKey(key)
	case keys[name] != "" && (!foreign || name != "iterations"):
		return fmt.Errorf("%q and %q are the same setting; remove one", keys[name], key)
	case keys[name] != "" && !strings.HasPrefix(strings.ToLower(key), "max"):
		return nil // there, max_iterations wins over iterations
	case s.overruled(name):
		return nil
	}
	keys[name] = key
	values, err := scalars(flag, node)
	if err != nil {
		return err
	}
	for _, v := range values {
		if err := flag.Value.Set(v); err != nil {
			return fmt.Errorf("%s cannot be %q: %w", key, text.Line(v, 60), err)
		}
		flag.Changed, s.fromFile[name] = true, true
	}
	return nil
}

// overruled reports whether a flag has settled the setting.
func (s *Settings) overruled(name string) bool {
	typed := func(name string) bool { return s.Given(name) && !s.fromFile[name] }
	if name == "agent" || name == "agent-cmd" {
		return typed("agent") || typed("agent-cmd")
	}
	return typed(name)
}

func settingName(key string) string {
	name := strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(key)))
	aliases := map[string]string{"max-iterations": "iterations", "constraints": "constraint", "agent-args": "agent-arg"}
	if alias, ok := aliases[name]; ok {
		return alias
	}
	return name
}

// scalars returns a value's text as it was written, whatever YAML would take it for.
func scalars(flag *pflag.Flag, node *yaml.Node) ([]string, error) {
	items := []*yaml.Node{resolve(node)}
	if kind := flag.Value.Type(); items[0].Kind == yaml.SequenceNode && (kind == "stringArray" || kind == "codes") {
		items = items[0].Content
	}
	var values []string
	for _, item := range items {
		switch item = resolve(item); {
		case item.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("%s wants plain text here; put quotes around a value that holds [ ] { } or a colon", flag.Name)
		case item.ShortTag() == "!!null" || item.Value == "":
		case flag.Value.Type() == "bool":
			values = append(values, strings.NewReplacer("yes", "true", "no", "false", "on", "true", "off", "false").Replace(strings.ToLower(item.Value)))
		case flag.Name == "direction" || flag.Name == "pairing" || flag.Name == "research" || flag.Name == "allow-tests":
			values = append(values, strings.ToLower(strings.TrimSpace(item.Value)))
		case flag.Name == "metric":
			values = append(values, strings.TrimSpace(item.Value))
		case item.ShortTag() == "!!float" && flag.Name == "iterations":
			values = append(values, strings.TrimSuffix(item.Value, ".0")) // as Python and spreadsheets write it
		default:
			values = append(values, item.Value)
		}
	}
	return values, nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (s *Settings) autoresearchDefaults() {
	if !s.Given("direction") {
		s.c.Direction = run.Lower
	}
	if allow := s.c.Scope.Allow; len(allow) == 0 || strings.EqualFold(allow[0], "current repository") {
		s.c.Scope.Allow, s.File.WholeRepository = []string{"."}, true
	}
}

func (s *Settings) unknownKey(key string) error {
	nearest, distance := "", 3
	s.all.VisitAll(func(f *pflag.Flag) {
		if d := text.Distance(settingName(text.Line(key, 40)), f.Name); d < distance {
			nearest, distance = strings.ReplaceAll(f.Name, "-", "_"), d
		}
	})
	if nearest != "" {
		return fmt.Errorf("unknown key %q; did you mean %q?", text.Line(key, 60), nearest)
	}
	return fmt.Errorf("unknown key %q; the keys are the flags that `hone run --help` lists", text.Line(key, 60))
}
