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
	option.Settings
	// Path is the file that was applied, and Defaults the skill's that it was merged over, if any.
	Path, Defaults string
	// Ignored lists the file's keys that are known but mean nothing to hone.
	Ignored []string

	spec task.Spec
}

// New returns the defaults, with flags that change them.
func New() *Config {
	c := &Config{spec: task.Defaults()}
	s, want, out := &c.spec, &c.spec.Criteria, &c.spec.Output

	f := c.Group("Essentials")
	f.StringArrayVar(&s.Checks, "check", nil, "a `command` that must exit 0, whatever the agent claims; repeats")
	f.BoolVar(&s.Review, "review", false, "have a second agent grade each result; the lower grade counts")
	f.Var(between(&s.MaxRounds, 1, task.RoundLimit, ""), "max-rounds", "try at most `n` rounds, from 1 to 10")
	f.Var(quality(&want.Quality), "quality-threshold", "the least `level` to accept: RED, YELLOW or GREEN")
	f.Var(between(&want.Completeness, 0, 100, "%"), "completeness-threshold", "accept from `n` percent")

	f = c.Group("Output")
	f.StringVar(&s.Type, "type", "", "the `type` that sets the required sections: code, research, review or general")
	f.StringVar(&out.Dir, "output-dir", out.Dir, "the `folder` in which the task's own is made")
	f.Var(format(&out.WithJSON), "output-format", "with the `format` json, also write JSON twins of the files")

	f = c.Group("Limits")
	option.Caps(f, &s.Caps)
	f.Var(seconds(&s.RoundTimeout), "agent-timeout", "the deadline of one agent call")
	f.Var(between(&s.MaxTurns, 0, 10000, ""), "max-turns", "end an agent call after `n` turns; 0 never does")
	f.Var(seconds(&s.CheckTimeout), "check-timeout", "the deadline of one check")
	f.Var(option.Duration(&s.Backoff), "backoff", "the first pause after a failed agent call")

	f = c.Group("Agent")
	option.Agent(f, &s.Agent)
	model := f.Lookup("model")
	s.Agent.Strong.Name, model.DefValue = task.StrongModel, task.StrongModel
	model.Usage = "the `model`; opus means the strong tier of any agent"
	f.Lookup("cheap-model").Hidden, f.Lookup("cheap-effort").Hidden = true, true // every call of a task is a strong one
	f.BoolVar(&s.Web, "web", false, "give the agent its web tools")
	f.BoolVar(&s.Sandbox, "sandbox", false, "confine the agent and the checks with bubblewrap")

	f = c.Group("Workspace")
	option.Workspace(f, &s.Workspace)
	f.BoolVar(&s.Workspace.IncludeDirty, "include-dirty", false, "start from a snapshot of your uncommitted work")
	f.StringArrayVar(&s.Forbid, "forbid", nil, "a `path` or glob that must not be changed; repeats")
	f.BoolVar(&s.InPlace, "in-place", false, "edit the current folder instead of a workspace")

	c.addFileSettings()
	return c
}

func (c *Config) addFileSettings() {
	f, want, out := c.All(), &c.spec.Criteria, &c.spec.Output
	f.Var(between(&want.MinLines, 0, 100000, ""), "min-lines", "")
	f.BoolVar(&want.Marker, "marker", want.Marker, "")
	f.BoolVar(&want.DetectType, "detect-type", want.DetectType, "")
	f.StringArrayVar(&c.spec.Focus, "focus", nil, "")
	f.BoolVar(&out.WithLog, "with-log", out.WithLog, "")
	f.BoolVar(&out.WithJSON, "with-json", out.WithJSON, "")
	f.StringVar(&out.Timestamp, "timestamp", out.Timestamp, "")
	f.Var(pattern(&out.Pattern, "{timestamp}"), "folder-name", "")
	f.Var(pattern(&out.Result, "{round}"), "result-name", "")
	f.Var(pattern(&out.Feedback, "{round}"), "feedback-name", "")
	f.Var(pattern(&out.Log, ""), "log-name", "")
	f.Var(pattern(&out.Report, ""), "report-name", "")
	f.Var(option.Parsed(new(string), "1.0", func(s string) (string, error) {
		return s, refuseUnless(s == "1" || strings.HasPrefix(s, "1."), "this hone reads version 1.0")
	}), "version", "")
}

// Spec returns the settings as the spec of a task. It has yet to be prepared.
func (c *Config) Spec(text string) (task.Spec, error) {
	s := c.spec
	s.Task, s.ConfigFile, s.ModelTyped = text, c.Path, c.Typed("model")
	return s, option.ResolveAgent(&s.Agent)
}

// FileGrants returns the settings from the file that need the user's approval.
func (c *Config) FileGrants() []run.Grant {
	return slices.DeleteFunc(c.spec.Grants(), func(g run.Grant) bool {
		return !c.FromFile(g.Setting) || g == run.Grant{Setting: "output-dir", Value: task.DefaultOutputDir}
	})
}

func refuseUnless(ok bool, why string) error {
	if ok {
		return nil
	}
	return errors.New(why)
}

// between is a whole number in a range, which may be followed by its unit.
func between(into *int, least, most int, unit string) pflag.Value {
	return option.Parsed(into, strconv.Itoa(*into), func(s string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(strings.TrimSuffix(s, unit)), ".0"))
		return n, refuseUnless(err == nil && n >= least && n <= most, fmt.Sprintf("want a whole number from %d to %d", least, most))
	})
}

func quality(into *result.Quality) pflag.Value {
	return option.Parsed(into, string(*into), func(s string) (result.Quality, error) {
		level := result.Quality(strings.ToUpper(s))
		return level, refuseUnless(level.Rank() > 0, "want RED, YELLOW or GREEN")
	})
}

func format(withJSON *bool) pflag.Value {
	return option.Parsed(withJSON, "markdown", func(s string) (bool, error) {
		isJSON := strings.EqualFold(s, "json")
		return isJSON, refuseUnless(isJSON || strings.EqualFold(s, "markdown"), "want markdown or json")
	})
}

// seconds is a length of time in which a bare number counts seconds.
func seconds(into *time.Duration) pflag.Value {
	return option.Parsed(into, text.Duration(*into), func(s string) (time.Duration, error) {
		if _, err := strconv.ParseFloat(s, 64); err == nil {
			s += "s"
		}
		d, err := option.ParseDuration(s)
		return d, refuseUnless(err == nil, "want seconds above zero, or a time such as 10m")
	})
}

func pattern(into *string, placeholder string) pflag.Value {
	return option.Parsed(into, *into, func(s string) (string, error) {
		if !task.PlainName(s) {
			return s, errors.New("want a plain name, with no folder and no leading dot")
		}
		return s, refuseUnless(strings.Contains(s, placeholder), "it must contain "+placeholder)
	})
}
