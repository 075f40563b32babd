// Package weave holds every line that a series of changes added or removed, so
// that files can be rebuilt with any of the changes left out. Unlike a three-way
// merge, it does not mistake edits of neighbouring lines for a conflict. It is pure.
//
// Invariants: with changes 1 to n, a file is exactly as change n left it; and a
// set of changes that includes all that they need yields no line twice and none
// that a member removed.
package weave

import "slices"

// Hunk replaces Removed lines, which follow the first Start lines, with Added.
type Hunk struct {
	Start, Removed int
	Added          []string
}

// line is added by one change and removed by at most one. Changes count from 1:
// a line born at 0 was there from the start, and one that died at 0 still is.
type line struct {
	text       string
	born, died int
}

// Weave is the history of some files. The zero value is empty.
type Weave struct {
	files map[string][]line
	needs map[[2]int]bool
}

// Begin gives a file's lines before any change. Its first line stands for the
// file itself, so every edit needs the change that wrote that line.
func (w *Weave) Begin(path string, lines []string) {
	if w.files == nil {
		w.files, w.needs = map[string][]line{}, map[[2]int]bool{}
	}
	w.files[path] = bornAt(0, lines)
}

func bornAt(change int, texts []string) []line {
	lines := make([]line, len(texts))
	for i, text := range texts {
		lines[i] = line{text: text, born: change}
	}
	return lines
}

// Edit records a change to a file that was begun. Changes come in order, and
// hunks from the top down, numbered by the file as it was.
func (w *Weave) Edit(change int, path string, hunks []Hunk) {
	lines := w.files[path]
	var alive []int
	for i, l := range lines {
		if l.died == 0 {
			alive = append(alive, i)
		}
	}
	need := func(earlier int) { w.needs[[2]int{change, earlier}] = true }
	if len(alive) > 0 {
		need(lines[alive[0]].born)
	}
	// From the bottom up, so that an insertion moves no line that is still to come.
	for _, h := range slices.Backward(hunks) {
		end := h.Start + h.Removed
		// The hunk covers lines[from:to], dead ones included, and its own go in at to.
		from, to := 0, len(lines)
		if end < len(alive) {
			to = alive[end]
		}
		switch {
		case h.Removed > 0:
			from = alive[h.Start]
			if end < len(alive) {
				to = alive[end-1] + 1
			}
		case h.Start > 0:
			from = alive[h.Start-1] + 1
			if above := lines[from-1]; to < len(lines) && above.born == lines[to].born {
				need(above.born)
			}
		}
		for i := from; i < to; i++ {
			if l := &lines[i]; l.died != 0 {
				need(l.died)
			} else {
				l.died = change
				need(l.born)
			}
		}
		lines = slices.Insert(lines, to, bornAt(change, h.Added)...)
	}
	w.files[path] = lines
}

// Needs reports whether a change rewrites, or writes into, the work of an earlier one.
func (w *Weave) Needs(change, earlier int) bool { return w.needs[[2]int{change, earlier}] }

// Overwritten reports whether the changes added lines of which none is left.
func (w *Weave) Overwritten(changes []int) bool {
	added := false
	for _, lines := range w.files {
		for _, l := range lines {
			if slices.Contains(changes, l.born) {
				if l.died == 0 {
					return false
				}
				added = true
			}
		}
	}
	return added
}

// Lines returns a file with only those changes made.
func (w *Weave) Lines(path string, changes []int) []string {
	var texts []string
	for _, l := range w.files[path] {
		if (l.born == 0 || slices.Contains(changes, l.born)) && !slices.Contains(changes, l.died) {
			texts = append(texts, l.text)
		}
	}
	return texts
}
