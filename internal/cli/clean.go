package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/view"
)

func (app *App) cleanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "clean",
		GroupID: groupDeliver,
		Short:   "Remove a run's workspaces",
		Long: "Remove a run's workspaces, which a resume makes again. With --records, also delete\n" +
			"its journal, its logs and its discarded attempts. Branches are never deleted, and\n" +
			"keeps that no branch holds get one, hone/RUN-keeps.",
		Args: cobra.NoArgs,
	}
	var all, records, yes bool
	runID := addRunFlag(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "clean every run that is not running")
	cmd.Flags().BoolVar(&records, "records", false, "also delete the journal, logs and attempts, for good")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "with --records, do not ask")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		s, err := app.site(ctx)
		if err != nil {
			return err
		}
		ids, err := runsToClean(s.Runs(), *runID, all)
		if err != nil {
			return err
		}
		if records && !yes && !app.confirm(ctx, fmt.Sprintf("Delete the records of %d run(s) for good?", len(ids))) {
			return refusef("deleting records cannot be undone; add --yes to confirm")
		}
		for _, id := range ids {
			err := app.clean(ctx, s, id, records)
			switch {
			case all && errors.Is(err, store.ErrBusy):
				app.sayf("Left %s alone: it is running.", id)
			case err != nil:
				return err
			default:
				app.sayf("Cleaned %s.", id)
			}
		}
		if all || len(ids) == 0 {
			return nil
		}
		return app.cleanParts(ctx, s, ids[0], records)
	}
	return cmd
}

// cleanParts removes the workspaces of a refinement's tasks. Each is a run of its
// own, whose records go only when it is named.
func (app *App) cleanParts(ctx context.Context, s *host.Site, whole string, records bool) error {
	parts, err := s.Runs().Parts(whole)
	for _, id := range parts {
		if err := app.clean(ctx, s, id, false); err != nil && !errors.Is(err, store.ErrBusy) {
			return err
		}
		if records {
			app.sayf("Its task keeps its records until `hone clean --records --run %s`.", id)
		}
	}
	return err
}

func runsToClean(runs store.Store, id string, all bool) ([]string, error) {
	ids, err := runs.List()
	switch {
	case err != nil || all || id == "" && len(ids) == 0:
		return ids, err
	case id == "":
		newest, err := runs.Newest(store.Any)
		return []string{newest}, err
	case slices.Contains(ids, id):
		return []string{id}, nil
	}
	return nil, fmt.Errorf("%w: %q; `hone status --all` lists the runs", store.ErrNotFound, id)
}

func (app *App) clean(ctx context.Context, s *host.Site, id string, records bool) error {
	// Not through Open: a run with a damaged journal can be cleaned too.
	stored := &store.Run{ID: id, Dir: filepath.Join(s.Runs().Dir, id)}
	release, err := stored.Lock()
	if err != nil {
		return err
	}
	release = stored.MarkIdle(release)
	defer release()
	for _, place := range append(s.FormerPlaces(stored), stored) {
		if _, err := proc.Reap(place.Ledger(s.Home)); err != nil {
			return err
		}
		if err := host.RemoveWorkspaces(s, place); err != nil {
			return err
		}
	}
	if !records {
		return nil
	}
	if s.Repo == nil {
		return removeFiles(s, stored)
	}
	keeps, err := keptCommits(s.Runs(), id)
	if err != nil {
		app.sayf("The journal of %s cannot say which attempts are keeps, so all stay, under %s.", id, stored.Refs())
		return removeFiles(s, stored)
	}
	if err := app.rescue(ctx, s.Repo, stored, keeps); err != nil {
		return err
	}
	return removeRun(ctx, s, stored)
}

// keptCommits returns the commits that a run kept, newest first.
func keptCommits(runs store.Store, id string) ([]sha.Commit, error) {
	stored, err := runs.Open(id)
	if err != nil {
		return nil, err
	}
	v, err := view.Open(stored)
	if err != nil {
		return nil, err
	}
	s := v.Summary()
	if s.Imported || s.Head == s.Start {
		return nil, nil
	}
	commits := []sha.Commit{s.Head}
	for _, row := range slices.Backward(run.Keeps(v.Rows())) {
		commits = append(commits, row.Commit)
	}
	return commits, nil
}

// rescue gives a branch to keeps that only the run's own refs lead to. It makes a
// new one, since the run's is in the user's hands if it lacks a keep.
func (app *App) rescue(ctx context.Context, repo *git.Repo, stored *store.Run, keeps []sha.Commit) error {
	for {
		stranded, err := repo.Stranded(ctx, keeps...)
		if err != nil || len(stranded) == 0 {
			return err
		}
		branch, err := repo.FreeBranch(ctx, stored.Branch()+"-keeps")
		if err != nil {
			return err
		}
		if err := repo.CreateBranch(ctx, branch, stranded[0]); err != nil {
			return err
		}
		app.sayf("%s lacks keeps of the run, so they are now on %s.", stored.Branch(), branch)
	}
}

// removeRun deletes everything of a run in a repository but its branch.
func removeRun(ctx context.Context, s *host.Site, stored *store.Run) error {
	if err := s.Repo.DeleteRefs(ctx, stored.Refs()); err != nil {
		return err
	}
	return removeFiles(s, stored)
}

func removeFiles(s *host.Site, stored *store.Run) error {
	err := host.RemoveWorkspaces(s, stored)
	for _, place := range append(s.FormerPlaces(stored), stored) {
		err = errors.Join(err, s.Trust().Forget(place.Dir))
	}
	return errors.Join(err, os.RemoveAll(stored.Dir))
}
