package view

import (
	"context"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
)

// WithBranch adds to a summary what only the repository can tell: whether the run has
// been landed, and a warning if its branch is not what the journal says. repo may be nil.
func WithBranch(ctx context.Context, repo *git.Repo, stored *store.Run, s run.Summary) run.Summary {
	if repo == nil || s.Branch == "" || s.Imported {
		return s
	}
	if commit, landed := stored.Landing(s.Head); landed {
		merged, err := repo.Reaches(ctx, "HEAD", commit)
		s.Landed = &run.Landed{Commit: commit, Merged: merged && err == nil}
	}
	if warning := branchWarning(ctx, repo, stored, s); warning != "" {
		s.Warnings = append(slices.Clip(s.Warnings), warning)
	}
	if len(stored.Queued()) > 0 {
		notice := "An amendment is waiting. " + run.Command(stored.ID, "resume") + " takes it up."
		if s.Status == run.Running {
			notice = "An amendment is waiting. The run takes it up before its next iteration."
		} else if stored.Live() {
			notice = "An amendment is under way. These figures are from before it."
		}
		s.Warnings = append(slices.Clip(s.Warnings), notice)
	}
	return s
}

// branchWarning is silent if git fails, because a run can be shown without its commits.
func branchWarning(ctx context.Context, repo *git.Repo, stored *store.Run, s run.Summary) string {
	branch, err := repo.ReadBranch(ctx, stored.Branch(), s.Head)
	if err != nil {
		return ""
	}
	where := fmt.Sprintf("No keep is lost: they end at commit %.12s, and `git merge %.12[1]s` takes them all.", s.Head)
	switch branch.Standing {
	case git.Behind:
		// A live run journals each keep a moment before it moves the branch.
		if used, _ := repo.InUse(ctx, "refs/heads/"+branch.Name); used || s.Status != run.Running {
			return fmt.Sprintf("%s is behind the run, because hone does not move a branch that is checked out. %s", branch.Name, where)
		}
	case git.Diverged:
		return fmt.Sprintf("%s is behind the run, because hone does not move a branch that was changed by hand. %s", branch.Name, where)
	case git.Edited:
		return fmt.Sprintf("%s was changed by hand, and `hone land --run %s` takes it as it stands, as does a resume. The run's figures are of commit %.12s.", branch.Name, stored.ID, s.Head)
	case git.Deleted:
		if stranded, _ := repo.Stranded(ctx, s.Head); len(stranded) > 0 && s.Head != s.Start && s.Status != run.Running {
			return fmt.Sprintf("The branch %s does not exist. %s", branch.Name, where)
		}
	case git.Current:
	}
	return ""
}
