package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// Side is one of the two commits.
type Side struct {
	// Name is what the user called it, or says how hone found it.
	Name   string     `json:"name"`
	Commit sha.Commit `json:"commit"`
	Value  float64    `json:"value"`
}

func (s Side) String() string { return fmt.Sprintf("%s (%.10s)", s.Name, s.Commit) }

func (c *comparison) findSides(ctx context.Context) (err error) {
	repo, base, other := c.site.Repo, &c.result.Base, &c.result.Other
	other.Name = cmp.Or(c.Other, "the working tree")
	if c.Other == "" {
		other.Commit, err = repo.SnapshotDirty(ctx)
	} else {
		other.Commit, err = repo.Resolve(ctx, c.Other)
	}
	if err != nil {
		return err
	}
	base.Name = c.Base
	if c.Base == "" {
		base.Name, base.Commit, err = c.fork(ctx, other.Commit)
	} else {
		base.Commit, err = repo.Resolve(ctx, c.Base)
	}
	if err != nil {
		return err
	}
	for _, side := range []*Side{base, other} {
		if _, err := repo.Support(ctx, side.Commit); err != nil {
			return err
		}
	}
	return c.warnOfDifferences(ctx)
}

// fork returns the commit at which other left the default branch.
func (c *comparison) fork(ctx context.Context, other sha.Commit) (name string, _ sha.Commit, _ error) {
	repo := c.site.Repo
	names := []string{"main", "master", "trunk", "origin/main", "origin/master"}
	if remote, err := repo.Git(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"); err == nil {
		// A pull request is against the remote's branch, which the local one may lag or lead.
		names = slices.Insert(names, 0, remote)
	}
	for _, branch := range names {
		tip, err := repo.Resolve(ctx, branch)
		if err != nil {
			continue
		}
		commit, err := repo.MergeBase(ctx, tip, other)
		if err != nil {
			return "", "", fmt.Errorf("%w; in a shallow clone, run `git fetch --unshallow` or name the base, as in `hone compare %s`", err, branch)
		}
		if commit != tip {
			branch = "the merge base with " + branch
		}
		return branch, commit, nil
	}
	return "", "", errors.New("there is no default branch here, which is usual in CI; fetch it, or name the base, as in `hone compare HEAD~1`")
}

// warnOfDifferences says so if the sides differ in nothing, or in the yardstick itself.
func (c *comparison) warnOfDifferences(ctx context.Context) error {
	repo, other := c.site.Repo, c.result.Other.Commit
	changes, err := repo.FileChanges(ctx, c.result.Base.Commit, other)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		c.result.Warnings = append(c.result.Warnings, "The two sides hold the same files.")
		return nil
	}
	files, err := repo.Files(ctx, other)
	if err != nil {
		return err
	}
	read := c.site.Reader(ctx, other)
	used := scope.Yardstick([]string{c.Contract.Verify, c.Contract.Workspace.Build}, files, read)
	var own []string
	for _, change := range changes {
		measures := slices.Contains(used, change.Path)
		if !measures && scope.LooksLikeTest(change.Path) {
			content, _ := read(change.Path)
			measures = benchmarking().MatchString(change.Path + "\n" + content)
		}
		if measures {
			own = append(own, change.Path)
		}
	}
	if len(own) > 0 {
		c.result.Warnings = append(c.result.Warnings, "The sides differ in "+text.Few(own)+". If that is part of the benchmark, they may not be doing the same work.")
	}
	return nil
}

// benchmarking tells a benchmark, or its data, from the tests that most changes also touch.
var benchmarking = text.LazyRegexp(`(?i)bench|testdata|fixture`)
