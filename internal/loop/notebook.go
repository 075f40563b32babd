package loop

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
)

// MaxNotes is the size of the agent's notes, in bytes, beyond which their middle is cut.
const MaxNotes = 8000

// notebook is the notes that agents keep for those that come after them. Each
// call works on a copy, so calls that overlap cannot lose each other's writing.
type notebook struct {
	text string
	// lent holds the copy that each call under way began with.
	lent map[string]string
}

// Notes returns the agent's notes as they stand.
func (m *Machine) Notes() string { return m.notebook.text }

// NotesFor returns the notes that a call under way began with, and must begin with again after a crash.
func (m *Machine) NotesFor(a Action) string { return m.notebook.lent[a.ID] }

func (n *notebook) lend(call string) { n.lent[call] = n.text }

func (n *notebook) takeBack(call string, edited *string) {
	if edited != nil {
		n.text = BoundNotes(mergeNotes(n.lent[call], n.text, *edited))
	}
	delete(n.lent, call)
}

// BoundNotes cuts notes in the middle, because they begin with how the code works
// and end with what was learnt last.
func BoundNotes(notes string) string {
	const cut = "\n[hone cut the notes here, because they were too long]\n"
	if len(notes) <= MaxNotes {
		return notes
	}
	half := (MaxNotes - len(cut)) / 2
	return text.Head(notes, half) + cut + text.Tail(notes, half)
}

// mergeNotes makes in current the edits that turned base into edited. Nothing can
// conflict: a line goes if either removed it, and a new one follows the line that
// it followed, after whatever the other added there.
func mergeNotes(base, current, edited string) string {
	if current == base {
		return edited
	}
	split := func(s string) []string { return strings.Split(strings.TrimRight(s, "\n"), "\n") }
	old, mine := split(base), split(edited)
	merged := slices.DeleteFunc(split(current), func(line string) bool {
		return line != "" && slices.Contains(old, line) && !slices.Contains(mine, line)
	})
	at := 0
	for _, line := range mine {
		switch found := slices.Index(merged, line); {
		case line == "":
		case found >= 0:
			at = found + 1
		case !slices.Contains(old, line):
			for at < len(merged) && !slices.Contains(old, merged[at]) && !slices.Contains(mine, merged[at]) {
				at++
			}
			merged, at = slices.Insert(merged, at, line), at+1
		}
	}
	return strings.Trim(strings.Join(merged, "\n"), "\n") + "\n"
}
