// Package result reads the message with which an agent ends a round of a task:
// YAML front matter, a Markdown body and a completion marker.
//
// It forgives the form and never the content. A sentence in front, a fence
// around the whole, or "95%" for 95 change nothing, but a field that is missing
// or contradicts another is a problem and gets no default. Any text can be
// parsed, in time proportional to its length. The package does no I/O.
package result

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/text"
)

// Marker is the last line of a result that was written to its end.
const Marker = "<!-- COMPLETE -->"

// Status is how the agent says that the round went.
type Status string

// The statuses, worst first.
const (
	Failure Status = "failure"
	Partial Status = "partial"
	Success Status = "success"
)

// Quality is a grade in three steps.
type Quality string

// The qualities, worst first.
const (
	Red    Quality = "RED"
	Yellow Quality = "YELLOW"
	Green  Quality = "GREEN"
)

// Rank orders qualities from 1 up. It is 0 for anything else.
func (q Quality) Rank() int { return 1 + slices.Index([]Quality{Red, Yellow, Green}, q) }

// Grade is a judgement of a round's work. A field that was not stated is empty.
type Grade struct {
	Status       Status   `json:"status,omitempty" yaml:"status,omitempty"`
	Quality      Quality  `json:"quality,omitempty" yaml:"quality,omitempty"`
	Completeness *float64 `json:"completeness,omitempty" yaml:"completeness,omitempty"`
}

// Percent returns the completeness as text, such as "95%".
func (g Grade) Percent() string {
	if g.Completeness == nil {
		return ""
	}
	return strconv.FormatFloat(*g.Completeness, 'f', -1, 64) + "%"
}

// String returns the quality and the completeness, such as "GREEN 95%".
func (g Grade) String() string { return strings.TrimSpace(string(g.Quality) + " " + g.Percent()) }

// Result is a message, taken apart.
type Result struct {
	Grade
	Errors   []string `json:"errors,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	TaskName string   `json:"task_name,omitempty"`
	// Problems say why the front matter cannot be relied on.
	Problems []string `json:"problems,omitempty"`

	// Body is what follows the front matter, the marker included.
	Body string `json:"body"`
	// Lines counts from the front matter's first line to the body's last.
	Lines int `json:"lines"`
	// Complete means that the marker is the last line.
	Complete bool `json:"complete"`
}

// Parse reads the message of an agent that has worked on a task.
func Parse(message string) Result {
	r := parse(message, "status", "quality", "completeness", "errors")
	if r.Status == Success && len(r.Errors) > 0 {
		r.problem("`status` is success, yet `errors` is not empty. Errors are what is still wrong with the work: mend them, or report partial.")
	}
	return r
}

// ParseReview reads the message of an agent that has graded another's work.
func ParseReview(message string) Result { return parse(message, "quality", "completeness") }

func parse(message string, required ...string) Result {
	message = text.Plain(strings.TrimPrefix(strings.TrimSpace(message), "\uFEFF"))
	lines := trimBlank(strings.Split(message, "\n"))
	var r Result
	front, body, found := split(lines)
	switch {
	case len(lines) == 0:
		r.problem("The final message is empty.")
	case !found:
		r.problem("There is no front matter: the result must open with its fields between two lines of `---`.")
		body, r.Lines = lines, len(lines)
	default:
		r.readFields(front, required)
		r.compareRepeats(body)
		r.Lines = len(front) + 2 + len(body)
	}
	body = trimBlank(body)
	r.Body = strings.Join(body, "\n")
	r.Complete = len(body) > 0 && isMarker(body[len(body)-1])
	return r
}

// compareRepeats catches a message that holds two results which disagree.
func (r *Result) compareRepeats(body []string) {
	front, _, found := split(withoutCode(body))
	if !found {
		return
	}
	var second Result
	second.readFields(front, []string{"status", "quality", "completeness"})
	if len(second.Problems) == 0 && (second.Status != r.Status || second.String() != r.String()) {
		r.problem("A second front matter says %s, %s, which contradicts the first. Give one result.", second.Status, second.Grade)
	}
}

func (r *Result) problem(format string, args ...any) {
	if problem := fmt.Sprintf(format, args...); len(r.Problems) < maxItems && !slices.Contains(r.Problems, problem) {
		r.Problems = append(r.Problems, problem)
	}
}

func isMarker(line string) bool {
	return strings.EqualFold(strings.Join(strings.Fields(line), ""), "<!--COMPLETE-->")
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func trimBlank(lines []string) []string {
	for len(lines) > 0 && isBlank(lines[0]) {
		lines = lines[1:]
	}
	return trimEnd(lines)
}

func trimEnd(lines []string) []string {
	for len(lines) > 0 && isBlank(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	return lines
}
