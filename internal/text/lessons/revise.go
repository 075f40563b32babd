package lessons

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/text"
)

// outdates reports whether a revised entry replaces the block. A run that was ended
// several times has several summaries, and a revised one replaces them all.
func (e Entry) outdates(b block) bool {
	if !b.intact {
		return false
	}
	if b.id == e.ID {
		return b.text != e.block().text
	}
	run, _, _ := strings.Cut(e.ID, "/")
	return e.Kind == Summary && strings.HasPrefix(b.id, run+"/") && strings.HasPrefix(b.text, "## "+string(Summary))
}

// toldBy reports whether the block stands for the entry. A keep's lesson that someone
// has edited stays as it is, so its drop must be told beside it.
func (e Entry) toldBy(b block) bool {
	return b.id == e.ID && (e.Kind != Dropped || strings.HasPrefix(b.text, "## "+string(Dropped)))
}

// unfold returns the folded lessons without the line that praises a dropped keep.
func (e Entry) unfold(folded string) string {
	if e.Kind != Dropped || len(e.Fields) == 0 {
		return folded
	}
	praise := fmt.Sprintf("- %s, %s: %s;", Positive, e.Time.UTC().Format(time.DateOnly), text.Line(strings.ReplaceAll(e.Fields[0].Text, "<", `\<`), gistWidth))
	lines := slices.Collect(strings.Lines(folded))
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, praise) }), "")
}

// reviseNumbered turns the outcome of each dropped keep in a numbered file, whose entries
// have no checksum to say that the rest may be rewritten.
func reviseNumbered(file string, entries []Entry) string {
	const kept, discarded = "\n- **Outcome:** keep\n", "\n- **Outcome:** discard\n"
	for _, e := range entries {
		end := strings.Index(file, "\n"+idLabel+e.ID+"\n")
		if e.Kind != Dropped || end < 0 {
			continue
		}
		start := max(strings.LastIndex(file[:end], "\n### "), 0)
		file = file[:start] + strings.Replace(file[start:end], kept, discarded, 1) + file[end:]
	}
	return file
}
