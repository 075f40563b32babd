// Package contract says what a metric run may do. A contract is shown to the
// user, approved, and stored at the top of the journal. Only an amendment, which
// goes the same way, replaces it. The package is pure.
package contract

import (
	"slices"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text/sha"
)

// The research policies.
const (
	ResearchOff        = "off"
	ResearchOnApproval = "on-approval"
	ResearchAuto       = "auto"
)

// The ways to run the two sides of a pair. The empty text means Turns.
const (
	Turns    = "turns"
	Together = "together"
)

// Contract is everything that a run was asked to do.
type Contract struct {
	Goal      string `json:"goal"`
	Metric    string `json:"metric"`
	Direction string `json:"direction"`
	// Baseline and Target stay as typed, like every amount here, because their
	// unit is checked against the first reading.
	Baseline string `json:"baseline,omitempty"`
	Target   string `json:"target,omitempty"`

	Verify  string `json:"verify"`
	Guard   string `json:"guard,omitempty"`
	Holdout string `json:"holdout,omitempty"`
	// Profile is run for the agent to read. It is never timed, and decides nothing.
	Profile string `json:"profile,omitempty"`

	Scope   scope.Rules `json:"scope"`
	Context []string    `json:"context,omitempty"`
	// Ideas are the user's, as IdeasFile held them when the run began.
	IdeasFile string   `json:"ideas_file,omitempty"`
	Ideas     []string `json:"ideas,omitempty"`
	// Inherited are the notes that an earlier run on the same goal ended with.
	Inherited Inheritance `json:"inherited,omitzero"`

	Research     string `json:"research"`
	DataBoundary bool   `json:"data_boundary,omitempty"`

	// Iterations is 0 when only time bounds the run.
	Iterations int      `json:"iterations,omitempty"`
	Caps       run.Caps `json:"caps,omitzero"`
	// MaxPivots is 0 for a run that never blocks on a plateau.
	MaxPivots     int           `json:"max_pivots,omitempty"`
	VerifyTimeout time.Duration `json:"verify_timeout"`
	AgentTimeout  time.Duration `json:"agent_timeout"`
	Backoff       time.Duration `json:"backoff"`

	Agent    run.Agent `json:"agent"`
	Plan     bool      `json:"plan,omitempty"`
	Parallel int       `json:"parallel"`
	// Review lets a fresh call of the agent veto each of its winners.
	Review bool `json:"review,omitempty"`
	// Explore lets a stalled run try lines that begin by getting worse.
	Explore bool `json:"explore,omitempty"`
	// TuneTrials is how many tuner trials follow each agent attempt.
	TuneTrials int `json:"tune_trials,omitempty"`
	// Machines is how many measurements may run at once, on as many machines.
	// It is 0 for a run on this machine alone.
	Machines int      `json:"machines,omitempty"`
	Cluster  Cluster  `json:"cluster,omitzero"`
	Sandbox  bool     `json:"sandbox,omitempty"`
	Hide     []string `json:"hide,omitempty"`

	Measuring Measuring     `json:"measuring"`
	Workspace run.Workspace `json:"workspace"`

	Background bool        `json:"background,omitempty"`
	Progress   run.Cadence `json:"progress,omitzero"`
	Lessons    string      `json:"lessons"`
	Log        string      `json:"log"`
	Hooks      Hooks       `json:"hooks,omitzero"`

	Source Source `json:"source,omitzero"`

	// Start is the commit that the run begins at.
	Start sha.Commit `json:"start"`
	// Seed determines every random choice of the run.
	Seed int64 `json:"seed"`
}

// Measuring is how the metric is read and judged.
type Measuring struct {
	Pattern     string        `json:"pattern,omitempty"`
	OKExit      []int         `json:"ok_exit,omitempty"`
	IfMissing   *float64      `json:"if_missing,omitempty"`
	Time        time.Duration `json:"time"`
	MaxPairs    int           `json:"max_pairs,omitempty"`
	MinGain     string        `json:"min_gain,omitempty"`
	TieBreak    string        `json:"tie_break,omitempty"`
	Constraints []string      `json:"constraints,omitempty"`
	Pairing     string        `json:"pairing,omitempty"`
	// Overlap lets held attempts be measured while an agent is at work.
	Overlap bool `json:"overlap,omitempty"`
	// FirstPairs ends a first verdict after so many pairs, however fast the machine. MaxPairs overrules it.
	FirstPairs int `json:"first_pairs,omitempty"`
}

// Source is the settings file as the run last took it up, so that an edit can be told from what a flag overruled.
type Source struct {
	// Path is empty for the usual file.
	Path   string   `json:"path,omitempty"`
	Values Settings `json:"values,omitempty"`
}

// Settings maps the names of flags to their values, as they were written.
type Settings map[string][]string

// Inheritance is the agent's notes from another run.
type Inheritance struct {
	Run   string `json:"run"`
	Notes string `json:"notes"`
}

// Cluster is how a run with Machines reaches them.
type Cluster struct {
	// Queue names the fleet of workers.
	Queue string `json:"queue"`
	// Remote is the git remote that commits travel by: a name, a URL or a path.
	Remote string `json:"remote"`
	// LostAfter is how long a worker may be silent before its work goes to another.
	LostAfter time.Duration `json:"lost_after"`
	// Patience is how long the run waits for a server or a worker that has gone.
	Patience time.Duration `json:"patience"`
}

// Hooks are commands that tell the user about the run. They decide nothing.
type Hooks struct {
	Keep    string `json:"keep,omitempty"`
	Blocker string `json:"blocker,omitempty"`
	End     string `json:"end,omitempty"`
}

// TunerOnly reports whether the run has no agent.
func (c Contract) TunerOnly() bool { return c.Agent.Name == run.Tuner }

// Grants lists everything in the contract that needs approval.
func (c Contract) Grants() []run.Grant {
	unless := func(harmless, setting, value string) []run.Grant {
		if value == harmless {
			return nil
		}
		return run.Granted(setting, value)
	}
	return slices.Concat(
		run.Granted("verify", c.Verify), run.Granted("guard", c.Guard), run.Granted("holdout", c.Holdout), run.Granted("profile", c.Profile),
		c.Workspace.Grants(), run.Granted("context", c.Context...), run.Granted("ideas", c.IdeasFile),
		run.Granted("on-keep", c.Hooks.Keep), run.Granted("on-blocker", c.Hooks.Blocker), run.Granted("on-end", c.Hooks.End),
		run.Granted("remote", c.Cluster.Remote), c.Agent.Grants(),
		unless(run.DefaultLog, "log", c.Log), unless(run.DefaultLessons, "lessons", c.Lessons), unless(ResearchOff, "research", c.Research),
	)
}
