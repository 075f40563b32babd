// Package files renders a refinement as the files that people and autospec's
// tools read. They are views of the journal, described by the JSON Schemas in
// schemas/: a field may be added, but never removed or renamed. It is pure.
package files

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// StampLayout is the time in an artifact's name and metadata. It is in UTC.
const StampLayout = "2006-01-02T15-04-05Z"

const maxSlug = 40

// Slug turns a prompt into the start of a file's name.
func Slug(prompt string) string {
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(prompt), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	return cmp.Or(slug[:min(len(slug), maxSlug)], "prompt")
}

// Stem returns the path of an iteration's artifacts, less their extension.
func Stem(spec refine.Spec, iteration int, prompt, stamp string) string {
	folder := spec.Artifacts
	if spec.Continue {
		folder = path.Join(folder, fmt.Sprintf("iter-%d", iteration))
	}
	// The stamp comes from a journal, which must not choose a folder.
	return path.Join(folder, Slug(prompt)+"-"+strings.ReplaceAll(stamp, "/", "-"))
}

// StemOf is Stem for an iteration that has begun.
func StemOf(m *refine.Machine, it *refine.Iteration) string {
	return Stem(m.Spec, it.Number, it.Prompt, it.Context.Stamp)
}

// Refinement is the record of one prompt's way through the lenses.
type Refinement struct {
	OriginalPrompt string   `json:"original_prompt"`
	Rounds         []Round  `json:"rounds"`
	FinalPrompt    string   `json:"final_prompt"`
	Children       []Child  `json:"children,omitempty"`
	Status         string   `json:"status"`
	Metadata       Metadata `json:"metadata"`
}

// Round is one lens's work.
type Round struct {
	RoundNumber    int       `json:"round_number"`
	Lens           lens.Name `json:"lens"`
	SourcesUsed    []string  `json:"sources_used"`
	RefinedPrompt  string    `json:"refined_prompt"`
	DiffSummary    string    `json:"diff_summary"`
	WordCountDelta int       `json:"word_count_delta"`
	// Reasoning is hone's account of the round, not the model's.
	Reasoning string   `json:"reasoning"`
	Warnings  []string `json:"warnings,omitempty"`
}

// Child is one part of a final prompt that was split.
type Child struct {
	Number    int      `json:"number"`
	Title     string   `json:"title"`
	Prompt    string   `json:"prompt"`
	Files     []string `json:"files"`
	DependsOn []int    `json:"depends_on"`
}

// Metadata is the circumstances of a refinement.
type Metadata struct {
	HeadSHA         string   `json:"head_sha"`
	Timestamp       string   `json:"timestamp"`
	RoundsRequested int      `json:"rounds_requested"`
	RoundsExecuted  int      `json:"rounds_executed"`
	ConvergedEarly  bool     `json:"converged_early"`
	DegradedRounds  []string `json:"degraded_rounds"`
	ContextSparse   bool     `json:"context_sparse"`
	HandoffTarget   string   `json:"handoff_target"`
	HandoffExecuted bool     `json:"handoff_executed"`
	HandoffExitCode *int     `json:"handoff_exit_code"`

	RunID         string    `json:"run_id"`
	HandoffRuns   []string  `json:"handoff_runs,omitempty"`
	ConvergedLens lens.Name `json:"converged_lens,omitempty"`
	Warnings      []string  `json:"warnings,omitempty"`
	Error         string    `json:"error,omitempty"`
}

// NewRefinement returns the record of an iteration as it stands.
func NewRefinement(m *refine.Machine, it *refine.Iteration, runID string) Refinement {
	r := Refinement{
		OriginalPrompt: it.Prompt, Rounds: []Round{}, FinalPrompt: it.Final(), Children: children(it.Final()), Status: m.Status(it),
		Metadata: Metadata{
			HeadSHA: string(cmp.Or(it.Context.Head, "unknown")), Timestamp: it.Context.Stamp,
			RoundsRequested: m.Spec.Rounds, RoundsExecuted: len(it.Rounds),
			ConvergedEarly: it.Converged != "", ConvergedLens: it.Converged, DegradedRounds: []string{},
			ContextSparse: it.Context.Sparse, HandoffTarget: m.Spec.Handoff(), RunID: runID, Warnings: it.Warnings,
		},
	}
	meta := &r.Metadata
	for i, round := range it.Rounds {
		r.Rounds = append(r.Rounds, Round{
			RoundNumber: i + 1, Lens: round.Lens, SourcesUsed: append([]string{}, round.Sources...), RefinedPrompt: round.Prompt,
			DiffSummary: lens.Summarize(it.After(i), round.Prompt), WordCountDelta: lens.Words(round.Prompt) - lens.Words(it.After(i)),
			Reasoning: reasoning(round), Warnings: text.Strings(round.Problems),
		})
		if round.Degraded {
			meta.DegradedRounds = append(meta.DegradedRounds, fmt.Sprintf("%d:%s", i+1, round.Lens))
		}
	}
	for _, h := range it.Handoffs {
		meta.HandoffExecuted, meta.HandoffExitCode = true, &h.Exit
		if h.RunID != "" {
			meta.HandoffRuns = append(meta.HandoffRuns, h.RunID)
		}
	}
	if it.Failed != nil {
		meta.HandoffExecuted, meta.HandoffExitCode = false, &it.Failed.Exit
	}
	if e := m.Ending(); e != nil && it == m.Current() && (r.Status == refine.Aborted || r.Status == refine.HandoffFailed) {
		meta.Error = run.Advise(runID, cmp.Or(e.Detail, e.Reason))
	}
	return r
}

func reasoning(r refine.Round) string {
	if len(r.SentBack) == 0 {
		return r.Lens.Purpose()
	}
	return r.Lens.Purpose() + " The first reply was sent back: " + strings.Join(text.Strings(r.SentBack), "; ") + "."
}

func children(prompt string) []Child {
	_, split := lens.Split(prompt)
	parts := lens.Parts(prompt)
	var all []Child
	for i, c := range split {
		child := Child{Number: i + 1, Title: c.Title, Prompt: parts[i], Files: append([]string{}, lens.Files(c.Body)...), DependsOn: []int{}}
		if i > 0 {
			child.DependsOn = []int{i}
		}
		all = append(all, child)
	}
	return all
}

// JSON returns a Refinement or a Loop as its file holds it.
func JSON[T Refinement | Loop](record T) string {
	var b bytes.Buffer
	_ = text.WriteJSON(&b, record, "  ") // strings and whole numbers always encode
	return b.String()
}
