package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
	"github.com/hone/hone/internal/text/yamldoc"
)

// FileName is the configuration file that is read without being named.
const FileName = "refine_config.yaml"

// What a key can stand for, besides a setting.
const (
	sections    = "(sections)"
	ignored     = "(ignored)"
	unsupported = "(unsupported)"
)

// fileKeys maps each key to its setting. Two layouts of the file are in use, and
// both are here.
var fileKeys = map[string]string{
	"version": "version", "max_rounds": "max-rounds",
	"quality_threshold": "quality-threshold", "completeness_threshold": "completeness-threshold",

	"validation.quality_threshold":         "quality-threshold",
	"validation.completeness_threshold":    "completeness-threshold",
	"validation.min_lines":                 "min-lines",
	"validation.require_completion_marker": "marker",
	"validation.auto_detect_task_type":     "detect-type",
	"validation.required_sections":         sections,
	"validation.timeout_per_round":         "agent-timeout",
	"round_settings.timeout_per_round_sec": "agent-timeout",
	"round_settings.model":                 "model",
	"round_settings.max_turns":             "max-turns",
	"output.timestamp_format":              "timestamp",
	"output.include_execution_log":         "with-log",
	"output.generate_json_output":          "output-format",
	"output.round_dir_pattern":             "folder-name",
	"output.metadata_file":                 "log-name",
	"output.final_report":                  "report-name",
	"output.result_file_pattern":           "result-name",
	"output.feedback_file_pattern":         "feedback-name",
	"critique.focus_areas":                 "focus",
	"critique.min_issues":                  ignored,
	"logging.detailed_logs":                ignored,
	"logging.track_duration":               ignored,
	"logging.track_cost":                   ignored,
	"advanced.custom_validator":            unsupported,
	"advanced.parallel_rounds":             unsupported,
	"advanced.manual_feedback":             unsupported,

	"type": "type", "check": "check", "checks": "check", "check_timeout": "check-timeout", "review": "review", "output_dir": "output-dir",
	"agent": "agent", "agent_cmd": "agent-cmd", "agent_args": "agent-arg", "effort": "effort", "prices": "prices",
	"web": "web", "sandbox": "sandbox", "duration": "duration", "max_cost": "max-cost", "max_tokens": "max-tokens",
	"setup": "setup", "copy": "copy", "link": "link", "forbid": "forbid",
}

// Load applies a file to whatever no flag has set. It reads path or, when that
// is empty, the FileName of the first folder that has one.
func (c *Config) Load(path string, folders ...string) error {
	if path != "" {
		return c.load(path)
	}
	for _, folder := range folders {
		if err := c.load(filepath.Join(folder, FileName)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (c *Config) load(path string) error {
	source, err := textfile.Read(path, yamldoc.MaxSize)
	if err != nil {
		return err
	}
	c.Path = path
	root, err := yamldoc.Parse(source)
	if err == nil && root != nil {
		err = c.applyMapping("", root)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return nil
}

func (c *Config) applyMapping(prefix string, mapping *yaml.Node) error {
	if mapping.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: %s must hold settings, one to a line, such as `key: value`", mapping.Line, strings.TrimSuffix("the file's "+prefix, "."))
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := prefix + strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(pair[0].Value)))
		value := resolve(pair[1])
		if !isGroup(key) {
			if err := c.applyKey(key, value); err != nil {
				return fmt.Errorf("line %d: %w", pair[0].Line, err)
			}
		} else if !isNull(value) {
			if err := c.applyMapping(key+".", value); err != nil {
				return err
			}
		}
	}
	return nil
}

func isGroup(key string) bool {
	return slices.Contains([]string{"validation", "round_settings", "output", "critique", "logging", "advanced"}, key)
}

func (c *Config) applyKey(key string, value *yaml.Node) error {
	name, known := fileKeys[key]
	switch {
	case !known:
		return unknownKey(key)
	case isNull(value):
		return nil
	case name == ignored:
		c.Ignored = append(c.Ignored, key)
		return nil
	case name == unsupported:
		return refuseUnless(truth(value.Value) == "false", key+" is not supported; remove it. `checks` runs validators, and `hone steer` gives feedback")
	case c.keys[name] != "":
		return fmt.Errorf("%q and %q are the same setting; remove one", c.keys[name], key)
	case name == sections:
		c.keys[name] = key
		return c.applySections(key, value)
	case c.overruled(name):
		return New().applyKey(key, value) // a wrong value is reported all the same
	}
	c.keys[name] = key
	return set(c.all.Lookup(name), key, value)
}

// overruled reports whether a flag has settled the setting.
func (c *Config) overruled(name string) bool {
	if name == "agent" || name == "agent-cmd" {
		return c.all.Changed("agent") || c.all.Changed("agent-cmd")
	}
	return c.all.Changed(name)
}

func set(flag *pflag.Flag, key string, node *yaml.Node) error {
	values, err := texts(key, node, flag.Value.Type() == "stringArray")
	if err != nil {
		return err
	}
	for _, written := range values {
		value := written
		if flag.Value.Type() == "bool" || flag.Name == "output-format" {
			if value = truth(written); value == "" {
				return fmt.Errorf("%s cannot be %q: want true or false", key, text.Line(written, 60))
			}
		}
		if flag.Name == "output-format" {
			value = map[string]string{"true": "json", "false": "markdown"}[value]
		}
		if err := flag.Value.Set(value); err != nil {
			return fmt.Errorf("%s cannot be %q: %w", key, text.Line(written, 60), err)
		}
	}
	return nil
}

// applySections takes a list as the sections of every task, and merges a map
// into the sections by type.
func (c *Config) applySections(key string, node *yaml.Node) (err error) {
	want := &c.spec.Criteria
	if node.Kind != yaml.MappingNode {
		want.ByType = nil
		want.Sections, err = headings(key, node)
		return err
	}
	for pair := range slices.Chunk(node.Content, 2) {
		kind := strings.ToLower(text.Line(pair[0].Value, 60))
		if want.ByType[kind], err = headings(key+"."+kind, resolve(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

func headings(key string, node *yaml.Node) ([]string, error) {
	values, err := texts(key, node, true)
	for i, value := range values {
		if values[i] = text.Line(value, 200); strings.Trim(values[i], "# ") == "" {
			return nil, fmt.Errorf(`%s holds an empty section; YAML takes an unquoted # for a comment, so write - "## Name"`, key)
		}
	}
	return values, err
}

// texts returns a value as it was written, whatever YAML would take it for.
func texts(key string, node *yaml.Node, list bool) ([]string, error) {
	items := []*yaml.Node{node}
	if list && node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	var values []string
	for _, item := range items {
		if item = resolve(item); item.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("%s wants plain text here; put quotes around a value that holds [ ] { } or a colon", key)
		}
		values = append(values, item.Value)
	}
	return values, nil
}

// truth returns "true", "false", or "" for a word that is neither.
func truth(word string) string {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "true", "yes", "on":
		return "true"
	case "false", "no", "off":
		return "false"
	}
	return ""
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func unknownKey(key string) error {
	key = text.Line(key, 80)
	leaf := func(key string) string { return key[strings.LastIndex(key, ".")+1:] }
	known := append(slices.Sorted(maps.Keys(fileKeys)), "validation", "round_settings", "output")
	nearest, distance := "", 3
	for _, candidate := range known {
		if d := text.Distance(leaf(key), leaf(candidate)); d < distance {
			nearest, distance = candidate, d
		}
	}
	if nearest != "" {
		return fmt.Errorf("unknown key %q; did you mean %q?", key, nearest)
	}
	return fmt.Errorf("unknown key %q; remove it, or see the keys in docs/task.md", key)
}
