package report

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/view"
)

const (
	// maxDocument is how much of one diff or result a page shows.
	maxDocument = 128 << 10
	// maxLog is how much of the end of one log a page shows.
	maxLog = 64 << 10
	// inJournal says where the rest of a machine's document is.
	inJournal = "The run's journal has all of it."
)

// document is a long text, ready to show.
type document struct {
	Title string
	Text  string
	// Lines replaces Text for a diff.
	Lines          []diffLine
	Added, Removed int
	// Note says what is missing, and where to find it.
	Note string
}

type diffLine struct{ Class, Text string }

func (r *Run) document(d run.Document, rest string) document {
	clean(r.site, &d.Title, &d.Text)
	doc := document{Title: d.Title, Text: text.Head(d.Text, maxDocument)}
	if len(d.Text) > maxDocument {
		doc.Note = "Cut at 128 KB. " + rest
	}
	if d.Diff {
		doc.splitDiff(d.Text)
	}
	return doc
}

// diff returns the change between two commits, or nil if the run stored none.
func (r *Run) diff(ctx context.Context, title string, from, to sha.Commit, command string) *document {
	if r.site.Repo == nil || from == "" || to == "" || from == to {
		return nil
	}
	rest := run.Command(r.Summary.RunID, command)
	patch, err := r.site.Repo.Diff(ctx, from, to, false)
	if err != nil {
		return &document{Title: title, Note: "git cannot show this change; its commits may have been removed. " + rest + " says more."}
	}
	return new(r.document(run.Document{Title: title, Text: patch, Diff: true}, rest+" prints all of it."))
}

// splitDiff turns the text that is shown into lines, and counts those of the whole diff.
func (d *document) splitDiff(whole string) {
	d.Lines, d.Text = slices.Collect(diffLines(d.Text)), ""
	for line := range diffLines(whole) {
		switch line.Class {
		case "add":
			d.Added++
		case "remove":
			d.Removed++
		}
	}
}

// diffLines classifies the lines of a unified diff, and folds each file's header into its name.
func diffLines(diff string) iter.Seq[diffLine] {
	return func(yield func(diffLine) bool) {
		inHunk := false
		for line := range strings.SplitSeq(strings.TrimSuffix(diff, "\n"), "\n") {
			class := ""
			switch {
			case strings.HasPrefix(line, "diff --git "):
				class, inHunk = "file", false
				if i := strings.LastIndex(line, " b/"); i >= 0 {
					line = line[i+len(" b/"):]
				}
			case strings.HasPrefix(line, "@@"):
				class, inHunk = "hunk", true
			case !inHunk && (strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
				continue
			case strings.HasPrefix(line, "+"):
				class = "add"
			case strings.HasPrefix(line, "-"):
				class = "remove"
			case !inHunk:
				class = "hunk"
			}
			if !yield(diffLine{class, line}) {
				return
			}
		}
	}
}

// logs returns the ends of an iteration's prompts and output.
func (r *Run) logs(iteration int) ([]document, error) {
	stored := r.view.Run
	paths, err := view.Logs(stored, iteration)
	paths, omitted := view.Abridge(paths)
	var docs []document
	if omitted > 0 {
		docs = append(docs, document{
			Title: text.Count(omitted, "log") + " of earlier samples",
			Note:  fmt.Sprintf("`hone show %d --json --run %s` names the files.", iteration, stored.ID),
		})
	}
	for _, path := range paths {
		doc := document{Title: filepath.Base(path)}
		// Reading more than is shown lets a secret that straddles the cut be masked.
		end, err := view.ReadEnd(path, 2*maxLog)
		clean(r.site, &doc.Title, &end)
		doc.Text = text.Tail(end, maxLog)
		if err != nil {
			doc.Note = err.Error()
		} else if len(end) > maxLog {
			doc.Note = fmt.Sprintf("Only the last 64 KB. `hone show %d --run %s` names the file.", iteration, stored.ID)
		}
		docs = append(docs, doc)
	}
	return docs, err
}
