// Package prompt writes what a task's agent and its reviewer are told. Every part
// has its own allowance, so a prompt stays bounded. It is pure.
package prompt

import (
	_ "embed"

	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// Allowances of a task's prompts, in bytes.
const (
	resultBytes   = 128 << 10
	feedbackBytes = 48 << 10
	changeBytes   = 48 << 10
)

//go:embed task.tmpl
var taskSource string

var render = markdown.Templates(taskSource, map[string]any{"section": task.DescribeSection, "code": task.Code, "duration": text.Duration})

// TaskMaterial is what a task's prompt needs from outside the machine.
type TaskMaterial struct {
	// Folder is where, within the repository, the user started the task.
	Folder string
	// Change is the diff of all rounds so far, for a review.
	Change string
}

type taskData struct {
	task.Spec
	TaskMaterial
	Round, Cap int
	Steering   []string
	// Result is the last round's for Do, and this round's body for Review.
	Result, Feedback string
	Mend             bool
	Ran              []task.Check
	// Unreadable is what was wrong with the reviewer's last answer.
	Unreadable []string
}

// Task returns the prompt for an action of a task that calls the agent.
func Task(m *task.Machine, a task.Action, material TaskMaterial) (string, error) {
	material.Change = text.Head(material.Change, changeBytes)
	d := taskData{Spec: m.Spec, TaskMaterial: material, Round: a.Round, Cap: m.Cap, Steering: m.Steering, Mend: a.Mend}
	if r := m.Open; a.Kind == task.Review {
		// Without its front matter, so that the agent's own grade cannot sway the reviewer.
		d.Result, d.Ran = text.Head(r.Work.Result.Body, resultBytes), r.Checks
		if r.Review != nil {
			d.Unreadable = r.Review.Problems
		}
	} else if last := m.Last(); last != nil {
		d.Feedback = text.Head(last.Verdict.Feedback, feedbackBytes)
		for _, r := range m.Rounds { // a round that was cut off leaves none
			if r.Work.Result.Body != "" {
				d.Result = text.Head(m.ResultText(r), resultBytes)
			}
		}
	}
	return render(string(a.Kind), d)
}
