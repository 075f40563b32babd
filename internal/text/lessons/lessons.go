// Package lessons is what runs remember: a Markdown file, newest entry first,
// that the next run reads.
//
// The file is shared with the user and with other tools. hone ends each entry
// of its own with a comment that carries a checksum, and only ever rewrites or
// folds an entry that still matches it. All other text stays as it is. A file of
// "### L-n" entries belongs to a strict tool, so hone appends to it in that shape.
// The package is pure.
package lessons

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/text"
)

const (
	title = "# Autoresearch lessons\n\n"
	// Capacity is how many of hone's entries stay in full.
	Capacity = 50
	// MaxField is where the text of a field is cut.
	MaxField = 1200
	// foldedLines is how many older entries keep a line each.
	foldedLines = 30
	foldedID    = "older"
)

// Kind is the first word of an entry's heading.
type Kind string

// The kinds of entry.
const (
	Start     Kind = "run"
	Positive  Kind = "positive"  // a keep
	Dropped   Kind = "dropped"   // a keep that left the branch
	Strategic Kind = "strategic" // a pivot
	Pattern   Kind = "pattern"   // the analyst's findings
	Summary   Kind = "summary"   // the end of a run
)

// Entry is one lesson.
type Entry struct {
	// ID is "run/iteration-kind", or starts so. An entry is written once, unless it is Revised.
	ID string
	// Revised lets it replace what the file says under its ID.
	Revised   bool
	Kind      Kind
	Time      time.Time
	Iteration int
	Fields    []Field
}

// Field is a labelled line of an entry. The first two should sum it up.
type Field struct{ Label, Text string }

func (e Entry) block() block {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s — %s — iteration %d\n\n", e.Kind, e.Time.UTC().Format("2006-01-02 15:04 MST"), e.Iteration)
	for _, f := range e.Fields {
		if f.Text != "" {
			// One line, with no comment, cannot pass for a heading or a marker.
			fmt.Fprintf(&b, "- **%s:** %s\n", f.Label, strings.ReplaceAll(text.Line(f.Text, MaxField), "<", `\<`))
		}
	}
	return own(e.ID, e.Time, b.String())
}

// Merge returns the file with the entries that it lacks, and with hone's
// entries beyond Capacity folded into one.
func Merge(file string, entries []Entry) string {
	if isNumbered(file) {
		return appendNumbered(reviseNumbered(file, entries), entries)
	}
	preamble, blocks := split(cmp.Or(file, title))
	var folded block
	if i := slices.IndexFunc(blocks, func(b block) bool { return b.id == foldedID && b.intact }); i >= 0 {
		folded = blocks[i]
		blocks = slices.Delete(blocks, i, i+1)
	}
	changed := false
	for _, e := range entries {
		if e.Revised {
			before := len(blocks) + len(folded.text)
			blocks, folded.text = slices.DeleteFunc(blocks, e.outdates), e.unfold(folded.text)
			changed = changed || len(blocks)+len(folded.text) < before
		}
		if slices.ContainsFunc(blocks, e.toldBy) || !e.Time.After(folded.time) {
			continue
		}
		at := slices.IndexFunc(blocks, func(b block) bool { return !b.time.After(e.Time) })
		if at < 0 {
			at = len(blocks)
		}
		blocks, changed = slices.Insert(blocks, at, e.block()), true
	}
	if !changed {
		return file
	}
	return join(preamble, fold(blocks, folded))
}

// fold moves the oldest intact entries into the folded one, a line each, and in
// time drops even those lines.
func fold(blocks []block, folded block) []block {
	var kept []block
	var lines []string
	newest, count := folded.time, 0
	for _, b := range blocks {
		if b.intact {
			count++
		}
		if !b.intact || count <= Capacity {
			kept = append(kept, b)
			continue
		}
		lines = append(lines, b.gist())
		if b.time.After(newest) {
			newest = b.time
		}
	}
	lines = append(lines, bullets(folded.text)...)
	if len(lines) == 0 {
		return kept
	}
	// What worked is worth remembering longest.
	for i := len(lines) - 1; i >= 0 && len(lines) > foldedLines; i-- {
		if !strings.HasPrefix(lines[i], "- "+string(Positive)) {
			lines = slices.Delete(lines, i, i+1)
		}
	}
	body := "## Older lessons, summarised\n\n" + strings.Join(lines[:min(len(lines), foldedLines)], "\n") + "\n"
	return append(kept, own(foldedID, newest, body))
}
