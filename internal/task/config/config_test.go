package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/task/result"
	"github.com/hone/hone/internal/text/textfile"
)

func load(t *testing.T, source string, args ...string) (*Config, error) {
	t.Helper()
	dir, c, flags := t.TempDir(), New(), pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, g := range c.Groups {
		flags.AddFlagSet(g.Flags)
	}
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, FileName), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	return c, c.Load("", t.TempDir(), dir)
}

func TestEveryKeyIsMergedOverTheDefaults(t *testing.T) {
	want := task.Defaults()
	want.MaxRounds, want.RoundTimeout, want.MaxTurns, want.Agent.Strong.Name = 7, 45*time.Second, 12, "sonnet"
	c := &want.Criteria
	c.Quality, c.Completeness, c.MinLines, c.Marker, c.DetectType = result.Yellow, 75, 5, false, false
	c.ByType["review"], c.ByType["memo"] = []string{"## Risks"}, []string{"## To"}
	want.Output.Timestamp, want.Output.WithLog, want.Output.WithJSON = "%H%M", false, true

	const rest = `
  min_lines: 5
  require_completion_marker: no
  auto_detect_task_type: False
  required_sections: {review: ["## Risks"], memo: "## To"}
output: {timestamp_format: "%H%M", include_execution_log: false, generate_json_output: true}
version: "1.0"
max_rounds: 7
round_settings:
  model: sonnet # a comment
  max_turns: 12
`
	for name, source := range map[string]string{
		"thresholds on top":           "quality_threshold: yellow\ncompleteness_threshold: 75%\nvalidation:" + rest + "  timeout_per_round_sec: 45\n",
		"thresholds under validation": "validation:\n  quality_threshold: YELLOW\n  completeness_threshold: 75\n  timeout_per_round: 45" + rest + "advanced: {custom_validator: null, parallel_rounds: false}\nlogging: {track_cost: false}\n",
	} {
		got, err := load(t, "\uFEFF"+strings.ReplaceAll(source, "\n", "\r\n"))
		if err != nil || !reflect.DeepEqual(got.spec, want) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", name, err, got.spec, want)
		}
	}
}

func TestAListOfSectionsHoldsForEveryType(t *testing.T) {
	c, err := load(t, `validation: {required_sections: ["## A", "## B"]}`, "--type", "code")
	if got := c.spec.Sections(); err != nil || !slices.Equal(got, []string{"## A", "## B"}) {
		t.Errorf("%q, %v", got, err)
	}
}

func TestFlagsWinAndNeedNoApproval(t *testing.T) {
	const source = "max_rounds: 2\nchecks: [a, b]\nagent_cmd: theirs\noutput_dir: /elsewhere\nweb: true\nsetup: s\n"
	settings := func(args ...string) (s []string, spec task.Spec) {
		c, err := load(t, source, args...)
		if err != nil {
			t.Fatal(err)
		}
		for _, g := range c.FileGrants() {
			s = append(s, g.Setting+"="+g.Value)
		}
		return s, c.spec
	}
	if got, _ := settings(); !slices.Equal(got, []string{"setup=s", "agent-cmd=theirs", "check=a", "check=b", "web=true", "output-dir=/elsewhere"}) {
		t.Errorf("grants %q", got)
	}
	got, spec := settings("--max-rounds=9", "--check=c", "--agent=codex", "--output-dir=o", "--web=false")
	if !slices.Equal(got, []string{"setup=s"}) || spec.MaxRounds != 9 || len(spec.Checks) != 1 || spec.Agent.Command != "" {
		t.Errorf("grants %q of %+v", got, spec)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"max_round: 3":                   `unknown key "max_round"; did you mean "max_rounds"?`,
		"\nvalidation:\n  colour: red":   `line 3: unknown key "validation.colour"`,
		"min_lines: 3":                   `did you mean "validation.min_lines"?`,
		"in_place: true":                 `unknown key "in_place"`,
		"max_rounds: 11":                 `max_rounds cannot be "11": want a whole number from 1 to 10`,
		"max_rounds: 2.5":                `max_rounds cannot be "2.5"`,
		"max_rounds: [1]":                "max_rounds wants plain text",
		"completeness_threshold: 101":    "completeness_threshold cannot be",
		"quality_threshold: BLUE":        "want RED, YELLOW or GREEN",
		"version: 2.0":                   "version cannot be",
		"review: maybe":                  "want true or false",
		"validation: 3":                  "validation must hold settings",
		"- a":                            "must hold settings",
		"validation: {min_lines: -1}":    "validation.min_lines cannot be",
		"output: {final_report: ../r}":   "want a plain name",
		"advanced: {manual_feedback: 1}": "advanced.manual_feedback is not supported",

		"output: {result_file_pattern: r.md}":                          "must contain {round}",
		"round_settings: {timeout_per_round_sec: 0}":                   "timeout_per_round_sec cannot be",
		"validation:\n  required_sections:\n    - ## Sources":          "unquoted #",
		"quality_threshold: RED\nvalidation: {quality_threshold: RED}": "the same setting",
		"a: " + strings.Repeat("[", 50000):                             "32 levels",
		"# " + strings.Repeat("x", 300<<10):                            "256 KB",
	} {
		// The flag must not hide a mistake in the file.
		if _, err := load(t, source, "--max-rounds=2"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: %v, want %q", source, err, want)
		}
	}
}

func TestTheSkillsDefaultsLieUnderTheFile(t *testing.T) {
	merge := func(defaults, own string) (*Config, error) {
		dir, c := t.TempDir(), New()
		for name, source := range map[string]string{defaultsName: defaults, FileName: own} {
			if err := textfile.Write(filepath.Join(dir, name), []byte(source)); err != nil {
				t.Fatal(err)
			}
		}
		return c, errors.Join(c.LoadDefaults(t.TempDir(), dir), c.Load("", dir))
	}
	c, err := merge("max_rounds: 2\nvalidation: {quality_threshold: RED, required_sections: ['## A']}\ncritique: {min_issues: 2, focus_areas: [speed]}\n",
		"quality_threshold: YELLOW\nvalidation: {required_sections: {memo: '## To'}}\ncritique: {focus_areas: [size]}\n")
	want := task.Defaults()
	want.MaxRounds, want.Criteria.Quality, want.Focus, want.Criteria.ByType["memo"] = 2, result.Yellow, []string{"size"}, []string{"## To"}
	if err != nil || !reflect.DeepEqual(c.spec, want) || len(c.Ignored) > 0 {
		t.Errorf("%v, ignoring %q\n got %+v\nwant %+v", err, c.Ignored, c.spec, want)
	}
	for defaults, want := range map[string]string{"checks: [make]": "needs your approval", "agent_cmd: sh": "needs your approval", "max_rounds: 11": "refine_defaults.yaml, line 1"} {
		if _, err := merge(defaults, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", defaults, err)
		}
	}
}
