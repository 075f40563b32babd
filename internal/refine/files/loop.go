package files

import (
	"path"

	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/refine/harvest"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// LatestSummary is a copy of the newest loop's table, from the repository's root.
const LatestSummary = ".autospec/loop-summary.md"

// LoopStem returns the path of a loop's record, less ".json" or "-summary.md".
func LoopStem(spec refine.Spec) string { return path.Join(spec.Artifacts, Slug(spec.Prompt)+"-loop") }

// Loop is the record of a --continue run.
type Loop struct {
	Slug               string      `json:"slug"`
	Status             string      `json:"status"`
	IterationsExecuted int         `json:"iterations_executed"`
	MaxIterations      int         `json:"max_iterations"`
	TokensUsed         int64       `json:"tokens_used"`
	Iterations         []Iteration `json:"iterations"`
	RunID              string      `json:"run_id"`
}

// Iteration is one turn of a loop. What it harvested is the next one's prompt.
type Iteration struct {
	Iteration           int     `json:"iteration"`
	HarvestedFromReport string  `json:"harvested_from_report"`
	HarvestedPrompt     string  `json:"harvested_prompt"`
	RefinementArtifact  string  `json:"refinement_artifact"`
	HandoffPRCount      int     `json:"handoff_pr_count"`
	HandoffPRNumbers    []int   `json:"handoff_pr_numbers"`
	StopReason          *string `json:"stop_reason"`
	// Source is the tier of the report that was harvested.
	Source string     `json:"source"`
	Status string     `json:"status"`
	Commit sha.Commit `json:"commit,omitempty"`
	Tokens int64      `json:"handoff_tokens"`
}

// NewLoop returns the record of a loop as it stands.
func NewLoop(m *refine.Machine, runID string) Loop {
	l := Loop{
		Slug: Slug(m.Spec.Prompt), Status: string(run.Running), IterationsExecuted: len(m.Iterations), MaxIterations: m.Cap,
		TokensUsed: m.Spent.Tokens, Iterations: []Iteration{}, RunID: runID,
	}
	ending := m.Ending()
	if ending != nil {
		l.Status = loopStatus(m, ending.Status)
	}
	for _, it := range m.Iterations {
		entry := Iteration{Iteration: it.Number, RefinementArtifact: StemOf(m, it) + ".json", HandoffPRNumbers: []int{}, Status: m.Status(it), Tokens: it.Tokens}
		for _, h := range it.Handoffs {
			entry.HandoffPRNumbers = append(entry.HandoffPRNumbers, h.PullRequests...)
			entry.HarvestedFromReport, entry.Commit = h.Report, h.Commit
		}
		entry.HandoffPRCount = len(entry.HandoffPRNumbers)
		if result := m.Harvest(it); result != nil {
			entry.HarvestedPrompt, entry.Source = result.Text, result.Tier
			if result.Verdict == harvest.Stop {
				entry.HarvestedPrompt = "STOP::" + result.Text
			}
		}
		if ending != nil && it == m.Current() {
			entry.StopReason = new(l.Status)
		}
		l.Iterations = append(l.Iterations, entry)
	}
	return l
}

// loopStatus also has a word for a session that closed before its run ended.
func loopStatus(m *refine.Machine, s run.Status) string {
	switch {
	case s == run.Interrupted:
		return string(s)
	case m.Ended != nil:
		return m.Ended.Reason
	case s == run.UserStop:
		return refine.OperatorStop
	}
	return refine.IterationError
}
