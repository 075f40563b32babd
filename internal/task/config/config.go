// Package config turns flags and a configuration file into a task's spec.
// The flags are the one definition of each setting: a file's values go through
// the same parsers. Flags win over the file, and the file over the defaults.
package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/task/result"
	"github.com/hone/hone/internal/text"
)

// Config is a task's spec in the making.
type Config struct {
	// Groups hold the settings that have a flag.
	Groups []option.Group
	// Path is the file that was applied, if any.
	Path string
	// Ignored lists the file's keys that are known but mean nothing to hone.
	Ignored []string

	spec task.Spec
	// all also holds the settings that only a file can give.
	all *pflag.FlagSet
	// keys maps each setting that the file gave to its key there.
	keys map[string]string
}

// New returns the defaults, with flags that change them.
func New() *Config {
	c := &Config{spec: task.Defaults(), all: pflag.NewFlagSet("", pflag.ContinueOnError), keys: map[string]string{}}
	s, want, out := &c.spec, &c.spec.Criteria, &c.spec.Output

	f := c.group("Essentials")
	f.StringArrayVar(&s.Checks, "check", nil, "a `command` that must exit 0, whatever the agent claims; repeats")
	f.BoolVar(&s.Review, "review", false, "have a second agent grade each result; the lower grade counts")
	f.Var(between(&s.MaxRounds, 1, task.RoundLimit), "max-rounds", "try at most `n` rounds, from 1 to 10")
	f.Var(quality(&want.Quality), "quality-threshold", "the least `level` to accept: RED, YELLOW or GREEN")
	f.Var(percent(&want.Completeness), "completeness-threshold", "accept from `n` percent")

	f = c.group("Output")
	f.StringVar(&s.Type, "type", "", "the `type` that sets the required sections: code, research, review or general")
	f.StringVar(&out.Dir, "output-dir", out.Dir, "the `folder` in which the task's own is made")
	f.Var(format(&out.WithJSON), "output-format", "with the `format` json, also write JSON twins of the files")

	f = c.group("Limits")
	option.Caps(f, &s.Caps)
	f.Var(seconds(&s.RoundTimeout), "agent-timeout", "the deadline of one agent call")
	f.Var(between(&s.MaxTurns, 0, 10000), "max-turns", "end an agent call after `n` turns; 0 never does")
	f.Var(seconds(&s.CheckTimeout), "check-timeout", "the deadline of one check")
	f.Var(option.Duration(&s.Backoff), "backoff", "the first pause after a failed agent call")

	f = c.group("Agent")
	option.Agent(f, &s.Agent)
	model := f.Lookup("model")
	s.Agent.Strong.Name, model.DefValue = task.StrongModel, task.StrongModel
	model.Usage = "the `model`; opus means the strong tier of any agent"
	f.Lookup("cheap-model").Hidden, f.Lookup("cheap-effort").Hidden = true, true // every call of a task is a strong one
	f.BoolVar(&s.Web, "web", false, "give the agent its web tools")
	f.BoolVar(&s.Sandbox, "sandbox", false, "confine the agent and the checks with bubblewrap")

	f = c.group("Workspace")
	option.Workspace(f, &s.Workspace)
	f.BoolVar(&s.Workspace.IncludeDirty, "include-dirty", false, "start from a snapshot of your uncommitted work")
	f.StringArrayVar(&s.Forbid, "forbid", nil, "a `path` or glob that must not be changed; repeats")
	f.BoolVar(&s.InPlace, "in-place", false, "edit the current folder instead of a workspace")

	for _, g := range c.Groups {
		c.all.AddFlagSet(g.Flags)
	}
	c.addFileSettings()
	return c
}

func (c *Config) addFileSettings() {
	f, want, out := c.all, &c.spec.Criteria, &c.spec.Output
	f.Var(between(&want.MinLines, 0, 100000), "min-lines", "")
	f.BoolVar(&want.Marker, "marker", want.Marker, "")
	f.BoolVar(&want.DetectType, "detect-type", want.DetectType, "")
	f.StringArrayVar(&c.spec.Focus, "focus", nil, "")
	f.BoolVar(&out.WithLog, "with-log", out.WithLog, "")
	f.StringVar(&out.Timestamp, "timestamp", out.Timestamp, "")
	f.Var(pattern(&out.Pattern, "{timestamp}"), "folder-name", "")
	f.Var(pattern(&out.Result, "{round}"), "result-name", "")
	f.Var(pattern(&out.Feedback, "{round}"), "feedback-name", "")
	f.Var(pattern(&out.Log, ""), "log-name", "")
	f.Var(pattern(&out.Report, ""), "report-name", "")
	f.Var(parser{"1.0", func(s string) error {
		return refuseUnless(s == "1" || strings.HasPrefix(s, "1."), "this hone reads version 1.0")
	}}, "version", "")
}

func (c *Config) group(name string) *pflag.FlagSet {
	f := pflag.NewFlagSet(name, pflag.ContinueOnError)
	f.SortFlags = false
	c.Groups = append(c.Groups, option.Group{Name: name, Flags: f})
	return f
}

// Spec returns the settings as the spec of a task. It has yet to be prepared.
func (c *Config) Spec(text string) (task.Spec, error) {
	s := c.spec
	s.Task, s.ConfigFile, s.ModelTyped = text, c.Path, c.all.Changed("model") && c.keys["model"] == ""
	return s, option.ResolveAgent(&s.Agent)
}

// FileGrants returns the settings from the file that need the user's approval.
func (c *Config) FileGrants() []run.Grant {
	return slices.DeleteFunc(c.spec.Grants(), func(g run.Grant) bool {
		return c.keys[g.Setting] == "" || g == run.Grant{Setting: "output-dir", Value: task.DefaultOutputDir}
	})
}

// parser is a flag that hands its text to a function.
type parser struct {
	initial string
	set     func(string) error
}

func (p parser) Type() string          { return "value" }
func (p parser) String() string        { return p.initial }
func (p parser) Set(text string) error { return p.set(strings.TrimSpace(text)) }

func refuseUnless(ok bool, why string) error {
	if ok {
		return nil
	}
	return errors.New(why)
}

func between(into *int, least, most int) parser {
	return parser{strconv.Itoa(*into), func(s string) (err error) {
		if *into, err = strconv.Atoi(strings.TrimSuffix(s, ".0")); err != nil || *into < least || *into > most {
			return fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		return nil
	}}
}

func percent(into *int) parser {
	number := between(into, 0, 100)
	return parser{number.initial, func(s string) error { return number.Set(strings.TrimSuffix(s, "%")) }}
}

func quality(into *result.Quality) parser {
	return parser{string(*into), func(s string) error {
		*into = result.Quality(strings.ToUpper(s))
		return refuseUnless(into.Rank() > 0, "want RED, YELLOW or GREEN")
	}}
}

func format(withJSON *bool) parser {
	return parser{"markdown", func(s string) error {
		*withJSON = strings.EqualFold(s, "json")
		return refuseUnless(*withJSON || strings.EqualFold(s, "markdown"), "want markdown or json")
	}}
}

// seconds is a length of time in which a bare number counts seconds.
func seconds(into *time.Duration) parser {
	return parser{text.Duration(*into), func(s string) (err error) {
		if _, err := strconv.ParseFloat(s, 64); err == nil {
			s += "s"
		}
		*into, err = option.ParseDuration(s)
		return refuseUnless(err == nil, "want seconds above zero, or a time such as 10m")
	}}
}

func pattern(into *string, placeholder string) parser {
	return parser{*into, func(s string) error {
		if *into = s; !task.PlainName(s) {
			return errors.New("want a plain name, with no folder and no leading dot")
		}
		return refuseUnless(strings.Contains(s, placeholder), "it must contain "+placeholder)
	}}
}
