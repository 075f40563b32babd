package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/text"
)

const (
	// FileName is the configuration file that is read without being named.
	FileName = "refine_config.yaml"
	// defaultsName is where, in a folder of skills, the refine-iteratively skill keeps its defaults.
	defaultsName = "refine-iteratively/refine_defaults.yaml"
)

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
	"output.generate_json_output":          "with-json",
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
	var usual []string
	for _, folder := range folders {
		usual = append(usual, filepath.Join(folder, FileName))
	}
	path, source, err := option.ReadFile(path, usual...)
	if err != nil {
		return err
	}
	c.Path = path
	return c.apply(filepath.Base(path), source, c.special)
}

// LoadDefaults applies the defaults in the first folder of skills that has any.
// It comes before Load, whose file overrules them. A repository can bring such a
// file and nobody is asked to approve it, so it may hold nothing that needs approval.
func (c *Config) LoadDefaults(skillFolders ...string) error {
	var usual []string
	for _, folder := range skillFolders {
		usual = append(usual, filepath.Join(folder, defaultsName))
	}
	path, source, err := option.ReadFile("", usual...)
	if err != nil {
		return err
	}
	c.Defaults = path
	err = c.apply(path, source, func(e option.Entry) (bool, error) {
		if e.Setting == ignored { // the skill ships with such keys, so they are not the user's mistake
			return true, nil
		}
		return c.special(e)
	})
	if grants := c.FileGrants(); err == nil && len(grants) > 0 {
		return fmt.Errorf("%s sets %s, which needs your approval; move it to %s", path, grants[0].Setting, FileName)
	}
	return err
}

func (c *Config) apply(name, source string, special func(option.Entry) (bool, error)) error {
	return c.Apply(name, source, option.Layout{
		Keys: fileKeys, Parents: []string{"validation", "round_settings", "output", "critique", "logging", "advanced"},
		Help: "remove it, or see the keys in docs/task.md", Special: special, Spare: &New().Settings,
		Tidy: func(_ string, value *yaml.Node) (string, bool) { return value.Value, true },
	})
}

// special deals with the keys that stand for no flag.
func (c *Config) special(e option.Entry) (done bool, err error) {
	switch e.Setting {
	case ignored:
		c.Ignored = append(c.Ignored, e.Normal)
	case unsupported:
		wanted, _ := option.Truth(e.Value.Value) // any other word names a validator
		err = refuseUnless(wanted == "false", e.Normal+" is not supported; remove it. `checks` runs validators, and `hone steer` gives feedback")
	case sections:
		err = c.applySections(e.Normal, e.Value)
	case "focus":
		c.spec.Focus = nil // a list replaces that of the defaults
		return false, nil
	case "with-json":
		// --output-format says the same in other words, and overrules it.
		return c.Typed("output-format"), nil
	default:
		return false, nil
	}
	return true, err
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
	if want.ByType == nil { // the defaults gave a list
		want.ByType, want.Sections = task.Defaults().Criteria.ByType, nil
	}
	for pair := range slices.Chunk(node.Content, 2) {
		kind := strings.ToLower(text.Line(pair[0].Value, 60))
		want.ByType[kind], err = headings(key+"."+kind, pair[1])
		if err != nil {
			return err
		}
	}
	return nil
}

func headings(key string, node *yaml.Node) (values []string, err error) {
	items, err := option.Scalars(key, node, true)
	for _, item := range items {
		heading := text.Line(item.Value, 200)
		if strings.Trim(heading, "# ") == "" {
			return nil, fmt.Errorf(`%s holds an empty section; YAML takes an unquoted # for a comment, so write - "## Name"`, key)
		}
		values = append(values, heading)
	}
	return values, err
}
