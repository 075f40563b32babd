package drive

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/desk"
	"github.com/hone/hone/internal/loop/prompt"
	"github.com/hone/hone/internal/loop/worker"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/text/textfile"
)

const (
	// maxLog is above the size to which logs are capped as they are written.
	maxLog = 2 << 20
	// recordedBytes bounds each diff and log of an attempt in the record.
	recordedBytes = 128 << 10
	// A worker on another machine is sent at most so many attempts and so many bytes.
	sentAttempts, sentBytes = 40, 192 << 10
)

// recording is how much of the log has been handed to the agents' record.
type recording struct {
	*desk.Record
	rows, revisions int
	// index has a line for each row.
	index []string
	// code is the vocabulary of the commit codeOf.
	code   prompt.Vocabulary
	codeOf sha.Commit
}

// vocabulary returns a function that reads the code in scope, once for each commit that agents work on.
func (r *Runner) vocabulary(commit sha.Commit) func() prompt.Vocabulary {
	return func() prompt.Vocabulary {
		known := &r.recording
		if known.codeOf != commit {
			known.code, known.codeOf = desk.ReadCode(context.Background(), r.Site.Repo, commit, r.Machine.Contract.Scope), commit
		}
		return known.code
	}
}

// withRecord returns a function that completes an order with the run's record. Git
// and the logs are slow, so they are read only when it is called, off the driver's goroutine.
func (r *Runner) withRecord(order worker.Order) func(context.Context) (worker.Order, error) {
	m, done := r.Machine, &r.recording
	rows, changed := m.Rows(), slices.Clone(m.Revised()[done.revisions:])
	for i := done.rows; i < len(rows); i++ {
		changed, done.index = append(changed, i), append(done.index, "")
	}
	done.rows, done.revisions = len(rows), len(m.Revised())
	for _, i := range changed {
		done.index[i] = prompt.IndexLine(m, rows[i])
	}

	order.Before = desk.BeforeOf(m, order.Action.Base)
	remote := m.Contract.Machines > 0
	if remote {
		changed = nil
		for i := len(rows) - 1; i >= max(len(rows)-sentAttempts, 0); i-- {
			changed = append(changed, i)
		}
	}
	entries := []desk.Entry{r.frontEntry(order.Action)}
	for _, i := range changed {
		if rows[i].Status != run.Rework {
			entries = append(entries, r.attemptEntry(rows, i))
		}
	}
	return func(ctx context.Context) (worker.Order, error) {
		if remote {
			order.Record = desk.Pack(ctx, entries, sentBytes)
			return order, nil
		}
		return order, done.Sync(ctx, entries)
	}
}

// frontEntry is the index, and the whole output about the commit that a call works on.
func (r *Runner) frontEntry(call loop.Action) desk.Entry {
	sight, folder := r.Machine.Sight(call.Base), prompt.OutputFolder(r.Machine.Contract, call.Slot)
	index, censor := prompt.IndexHeader+strings.Join(r.recording.index, ""), r.censor()
	return desk.Entry{Folder: ".", Files: func(context.Context) []text.File {
		return []text.File{
			{Name: "index.tsv", Text: censor(index)},
			{Name: folder + "verify.log", Text: censor(r.output(sight.Verify, "verify"))},
			{Name: folder + "profile.log", Text: censor(r.output(sight.Profile, "profile"))},
		}
	}}
}

// attemptEntry is the folder of the iteration that ends in rows[last].
func (r *Runner) attemptEntry(rows []run.Row, last int) desk.Entry {
	row, censor := rows[last], r.censor()
	trail := r.Machine.Trail(row.Iteration)
	var own []run.Row
	for i := range last + 1 {
		if rows[i].Iteration == row.Iteration {
			own = append(own, rows[i])
		}
	}
	verdict := prompt.Verdict(r.Machine, own)
	return desk.Entry{Folder: fmt.Sprintf("attempts/%04d", row.Iteration), Files: func(ctx context.Context) []text.File {
		diff, _ := r.Site.Repo.Diff(ctx, row.Base, row.Commit, false) // not every attempt has a commit
		files := []text.File{
			{Name: "verdict.txt", Text: verdict},
			{Name: "change.diff", Text: text.Valid(diff)},
			{Name: "message.txt", Text: strings.Join(append(slices.Clip(trail.Messages), ""), "\n")},
			{Name: "guard.log", Text: r.output(trail.Guard, "guard")},
		}
		for _, role := range []string{"setup", "build", "verify"} {
			files = append(files, text.File{Name: role + ".log", Text: r.output(trail.Sample, role)})
		}
		for i, file := range files {
			files[i].Text = text.Ends(censor(file.Text), recordedBytes)
		}
		return files
	}}
}

// output returns what a command printed, or nothing if it was silent or its log is gone.
func (r *Runner) output(log, role string) string {
	if log == "" {
		return ""
	}
	data, _ := textfile.ReadBytes(filepath.Join(r.Run.Logs(), log+"-"+role+".log"), maxLog)
	return text.Plain(string(data))
}
