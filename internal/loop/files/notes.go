package files

import (
	"slices"
	"strconv"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text/lessons"
)

// Notes returns a run's contract, and the newest lessons that its rows do not already tell.
func Notes(m *loop.Machine) run.Notes {
	notes := run.Notes{Contract: m.Current().Clauses(), LessonsFile: m.Contract.Lessons, Notebook: m.Notes(), UntriedIdeas: m.UntriedIdeas()}
	for _, change := range m.Amendments() {
		notes.Contract = append(notes.Contract, run.Clause{Label: "Amended", Text: change.Label + " " + change.Text})
	}
	labels := map[lessons.Kind]string{lessons.Pattern: "Analysis at ", lessons.Strategic: "Pivot at "}
	room := map[lessons.Kind]int{lessons.Pattern: 3, lessons.Strategic: 1}
	// Only the entries' texts are shown, so they need no run or user.
	for _, e := range slices.Backward(Lessons("", "", m)) {
		if room[e.Kind] > 0 {
			room[e.Kind]--
			notes.Lessons = append(notes.Lessons, run.Clause{Label: labels[e.Kind] + strconv.Itoa(e.Iteration), Text: narrate.Sentence(e.Fields[0].Text)})
		}
	}
	return notes
}
