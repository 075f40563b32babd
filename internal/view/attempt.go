package view

import (
	"context"
	"fmt"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/run"
)

// Iteration returns the rows of one iteration: its reworks, then its verdict.
func (v *View) Iteration(n int) []run.Row {
	var rows []run.Row
	for _, row := range v.Rows() {
		if row.Iteration == n {
			rows = append(rows, row)
		}
	}
	return rows
}

// Diff returns the change between two commits that a journal names.
func Diff(ctx context.Context, repo *git.Repo, from, to string, stat bool) (string, error) {
	for _, commit := range []string{from, to} {
		if !git.IsCommitID(commit) {
			return "", fmt.Errorf("%q is not a commit of this run", commit)
		}
	}
	return repo.Diff(ctx, from, to, stat)
}
