package task

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/task/result"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

const (
	// RoundLimit is the most rounds that a task can be given at its start.
	RoundLimit = 10
	// MaxTaskBytes bounds the task's text, which every prompt repeats.
	MaxTaskBytes = 256 << 10
	// StrongModel names the strong tier of whichever agent does the task.
	StrongModel = "opus"
	// General is the type of a task that needs no particular section.
	General = "general"
)

// Spec is everything that a task was asked to do. It heads the journal.
type Spec struct {
	Task string `json:"task"`
	// Type is a key of Criteria.ByType, or General.
	Type      string   `json:"type"`
	MaxRounds int      `json:"max_rounds"`
	Criteria  Criteria `json:"criteria"`
	// Checks are commands that must all exit 0.
	Checks []string `json:"checks,omitempty"`
	Review bool     `json:"review,omitempty"`
	// Focus lists what the agent and the reviewer should attend to.
	Focus []string `json:"focus,omitempty"`

	Agent run.Agent `json:"agent"`
	// ModelTyped means that --model named the model. Only the preflight needs to know.
	ModelTyped   bool          `json:"-"`
	Web          bool          `json:"web,omitempty"`
	Sandbox      bool          `json:"sandbox,omitempty"`
	Caps         run.Caps      `json:"caps,omitzero"`
	MaxTurns     int           `json:"max_turns,omitempty"`
	RoundTimeout time.Duration `json:"round_timeout"`
	CheckTimeout time.Duration `json:"check_timeout"`
	Backoff      time.Duration `json:"backoff"`

	// Dir is the folder that hone was started in.
	Dir string `json:"dir"`
	// InPlace makes the agent edit Dir itself. Start is then empty.
	InPlace   bool          `json:"in_place,omitempty"`
	Start     sha.Commit    `json:"start,omitempty"`
	Workspace run.Workspace `json:"workspace,omitzero"`
	Forbid    []string      `json:"forbid,omitempty"`

	Output Output `json:"output"`
	// ConfigFile names the file that settings were read from, if any.
	ConfigFile string `json:"config_file,omitempty"`
}

// Criteria are what a result must meet, besides a status of success.
type Criteria struct {
	Quality      result.Quality `json:"quality"`
	Completeness int            `json:"completeness"`
	MinLines     int            `json:"min_lines"`
	Marker       bool           `json:"marker"`
	DetectType   bool           `json:"detect_type"`
	// ByType gives each type's required sections. When it is nil, Sections
	// holds for every task.
	ByType   map[string][]string `json:"by_type,omitempty"`
	Sections []string            `json:"sections,omitempty"`
}

// Output says where a task's files go.
type Output struct {
	// Dir holds one folder for each task, named by Pattern and Timestamp.
	Dir       string `json:"dir"`
	Pattern   string `json:"pattern"`
	Timestamp string `json:"timestamp"`
	// Folder is this task's. It is chosen when the run is created.
	Folder string `json:"folder"`

	// The names of the files. Result and Feedback hold "{round}".
	Result   string `json:"result"`
	Feedback string `json:"feedback"`
	Log      string `json:"log"`
	Report   string `json:"report"`

	WithLog  bool `json:"with_log"`
	WithJSON bool `json:"with_json,omitempty"`
}

// The files whose names are fixed.
const (
	TaskFile   = "task.md"
	ConfigFile = "config_used.yaml"
)

// DefaultOutputDir is where task folders go, in the folder that hone was started in.
const DefaultOutputDir = "refine_output"

// Defaults returns the settings of a task for which none are given.
func Defaults() Spec {
	return Spec{
		MaxRounds: 4, MaxTurns: 30, RoundTimeout: 5 * time.Minute, CheckTimeout: 15 * time.Minute, Backoff: run.DefaultBackoff,
		Agent: run.Agent{Strong: run.Model{Name: StrongModel}},
		Criteria: Criteria{
			Quality: result.Green, Completeness: 90, MinLines: 20, Marker: true, DetectType: true,
			ByType: map[string][]string{"code": {result.CodeBlock}, "research": {"## Sources"}, "review": {"## Findings"}},
		},
		Output: Output{
			Dir: DefaultOutputDir, Pattern: "refine_{timestamp}", Timestamp: "%Y-%m-%d_%H:%M:%S", WithLog: true,
			Result: "result_{round}.md", Feedback: "feedback_{round}.md", Log: "execution_log.yaml", Report: "refinement_report.md",
		},
	}
}

var keywords = map[string][]string{
	"code":     {"code", "implement", "fix"},
	"research": {"research", "analyze", "analyse", "survey"},
	"review":   {"review", "audit", "check"},
}

// DetectType returns the type whose keyword is the first to start a word of the task.
func DetectType(task string) string {
	for word := range strings.FieldsFuncSeq(strings.ToLower(task), func(r rune) bool { return !unicode.IsLetter(r) }) {
		for kind, starts := range keywords {
			if slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(word, start) }) {
				return kind
			}
		}
	}
	return General
}

// Sections returns the sections that this task's results must have.
func (s Spec) Sections() []string {
	if s.Criteria.ByType == nil {
		return s.Criteria.Sections
	}
	return s.Criteria.ByType[s.Type]
}

// Title returns the task's first line.
func (s Spec) Title() string {
	first, _, _ := strings.Cut(strings.TrimSpace(s.Task), "\n")
	return text.Line(strings.TrimLeft(first, "# "), 200)
}

// Rules returns what a round may change in a workspace.
func (s Spec) Rules() scope.Rules {
	own := []string{"hone.yml", "refine_config.yaml", run.DefaultLog, run.DefaultLessons, ".autoresearch"}
	return scope.Rules{Allow: []string{"."}, Forbid: append(own, s.Forbid...), Tests: scope.TestsAll, AllowSuppressions: true, Housekeeping: true}
}

// Grants lists the settings that run a program, write outside the workspaces,
// or let data leave the machine.
func (s Spec) Grants() []run.Grant {
	grants := append(s.Workspace.Grants(), s.Agent.Grants()...)
	add := func(setting, value string, applies bool) {
		if grant := (run.Grant{Setting: setting, Value: value}); applies && value != "" && !slices.Contains(grants, grant) {
			grants = append(grants, grant)
		}
	}
	for _, check := range s.Checks {
		add("check", check, true)
	}
	add("agent", s.Agent.Name, s.Agent.Command == "")
	add("web", "true", s.Web)
	add("in-place", s.Dir, s.InPlace)
	add("output-dir", s.Output.Dir, true)
	return grants
}

// Validate reports the first setting that cannot work.
func (s Spec) Validate() error {
	types := append(slices.Sorted(maps.Keys(keywords)), General)
	for _, name := range slices.Sorted(maps.Keys(s.Criteria.ByType)) {
		if !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	w := s.Workspace
	switch {
	case strings.TrimSpace(s.Task) == "":
		return errors.New("the task is empty; say what should be done")
	case len(s.Task) > MaxTaskBytes:
		return fmt.Errorf("the task is over %d KB; put the detail in a file that the task names", MaxTaskBytes>>10)
	case s.MaxRounds < 1 || s.MaxRounds > RoundLimit:
		return fmt.Errorf("--max-rounds must be from 1 to %d, not %d", RoundLimit, s.MaxRounds)
	case !slices.Contains(types, s.Type):
		return fmt.Errorf("--type must be one of %s, not %.60q", strings.Join(types, ", "), s.Type)
	case slices.ContainsFunc(s.Checks, func(check string) bool { return strings.TrimSpace(check) == "" }):
		return errors.New("a --check is empty, and would always pass; give a command")
	case s.Agent.Name == run.Tuner:
		return errors.New("the tuner cannot do a task; name a coding agent with --agent")
	case w.IncludeDirty && w.From != "":
		return errors.New("--from and --include-dirty both say where to start; give one of them")
	case s.InPlace && (w.Setup != "" || w.From != "" || w.IncludeDirty || len(w.Copy)+len(w.Link)+len(s.Forbid) > 0):
		return errors.New("--setup, --copy, --link, --from, --include-dirty and --forbid need a workspace, " +
			"and there is none with --in-place or outside a git repository; leave them out")
	}
	return errors.Join(run.CheckReadable(s.Grants()), s.Agent.Validate(), s.Rules().Validate(), s.Output.validate())
}

func (o Output) validate() error {
	names := []string{TaskFile, ConfigFile, o.Log, o.Report, Numbered(o.Result, 1), Numbered(o.Feedback, 1)}
	names = append(names, Twin(o.Log), Twin(o.Report), Twin(Numbered(o.Result, 1)))
	for i, name := range names {
		if !PlainName(name) || slices.Contains(names[:i], name) {
			return fmt.Errorf("%.60q cannot name an output file; each needs a plain name of its own, which does not end in .json", name)
		}
	}
	if o.Dir == "" { // which would need no approval, and mean the current folder
		return errors.New("the task names no output folder")
	}
	if o.Folder != "" && !PlainName(o.Folder) {
		return fmt.Errorf("%.60q cannot name the output folder", o.Folder)
	}
	return nil
}

// Path returns the path of a file in the task's folder.
func (o Output) Path(name string) string { return filepath.Join(o.Dir, o.Folder, name) }

// Numbered fills a round's number into the pattern of a file name.
func Numbered(pattern string, round int) string {
	return strings.ReplaceAll(pattern, "{round}", strconv.Itoa(round))
}

// Twin returns the name of a file's JSON twin.
func Twin(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) + ".json" }

// PlainName reports whether name is that of a visible file directly in a folder.
func PlainName(name string) bool {
	return name != "" && len(name) <= 200 && name[0] != '.' && !strings.ContainsAny(name, `/\`) && !strings.ContainsFunc(name, unicode.IsControl)
}
