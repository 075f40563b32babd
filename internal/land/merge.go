package land

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/text/textfile"
)

// merge fast-forwards the target. git writes the files first and moves the branch
// last, so a kill or a full disk can leave the user's checkout in between. A note
// in the run's folder lets this landing, or the next, tell that from their own edits.
func (l *Landing) merge(ctx context.Context) error {
	name, from, to := l.target.name, l.target.commit, l.result.Commit
	_, inTheWay, err := l.user.InTheWay(ctx, name, from, to)
	if err == nil && len(inTheWay) == 0 { // otherwise git will write nothing
		err = textfile.Write(l.mergeNote(), fmt.Appendln(nil, name, from, to))
	}
	if err != nil {
		return err
	}
	err = l.user.FastForward(ctx, name, from, to)
	unfinished := l.checkLastMerge(ctx)
	switch refusal, refused := errors.AsType[*git.Refusal](err); {
	case refused && unfinished != nil:
		return fail(MergeFailed, "git could not finish fast-forwarding "+name, l.trees.Excerpt(refusal.Output), unfinished.Error())
	case refused:
		return fail(MergeFailed, fmt.Sprintf("git would not fast-forward %s, and left it and your files as they were", name), l.trees.Excerpt(refusal.Output),
			fmt.Sprintf("Once that is out of the way, run this on %s: git merge --ff-only %s", name, text.ShellQuote(l.Branch)))
	case errors.Is(err, git.ErrMoved):
		return fail(MergeFailed, fmt.Sprintf("%s moved while the gate ran, so it was left alone", name), "Land again to test against its new head.")
	case err != nil:
		return errors.Join(err, unfinished)
	}
	l.result.Status = Merged
	return nil
}

func (l *Landing) mergeNote() string { return filepath.Join(l.run.Dir, "merging") }

// checkLastMerge fails, with the cure, while a checkout is half updated.
func (l *Landing) checkLastMerge(ctx context.Context) error {
	note, err := textfile.Read(l.mergeNote(), 4<<10)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// The note may have come with the repository, and its commits reach git as arguments.
	if words := strings.Fields(note); len(words) == 3 && sha.Commit(words[1]).Valid() && sha.Commit(words[2]).Valid() {
		name, from, to := words[0], sha.Commit(words[1]), sha.Commit(words[2])
		checkout, written, err := l.user.InTheWay(ctx, name, from, to)
		if err != nil {
			return fmt.Errorf("a fast-forward of %s was cut short, and its checkout may be half updated (%w); look at `git status`, then delete %s", name, err, l.mergeNote())
		}
		if len(written) > 0 {
			return fmt.Errorf("your checkout is half updated: %s has not moved, but git had begun to write %s.\n"+
				"To finish, run this in %s. It overwrites only the files that the landing changes:\n  git read-tree --reset -u %.12s %.12s && git merge --ff-only %.12[5]s",
				name, text.Plain(text.List(written)), checkout, from, to)
		}
	}
	return os.Remove(l.mergeNote())
}
