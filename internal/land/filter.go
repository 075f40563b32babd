package land

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// checkFilters refuses commits that would hold a file as the user's git would
// never store it, such as in the clear where git-crypt applies. hone's trees run
// no filter but LFS, so what an agent wrote there has been through none.
//
// Such a file is not put through the filter here: an agent that saw the stored
// form may have edited or copied that, and the gate would not have seen the result.
func (l *Landing) checkFilters(ctx context.Context, s series) error {
	parent := s.onto
	var files []git.FileChange
	for _, c := range l.commitsOf(s) {
		written, err := l.written(ctx, parent, c.to)
		if err != nil {
			return err
		}
		files, parent = append(files, written...), c.to
	}
	filters, err := l.filtersOf(ctx, s, files)
	if err != nil || len(filters) == 0 {
		return err
	}
	vouched, err := l.storedByHand(ctx)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, f := range files {
		filter := filters[f.Path]
		if filter == "" || vouched[stored{f.Path, f.After.ID}] || f.Before.ID == f.After.ID {
			continue
		}
		set, err := l.repo.HasFilter(ctx, filter)
		if err != nil {
			return err
		}
		first := !seen[filter]
		seen[filter] = true
		if !set {
			if first {
				l.warnf("Files such as %q call for the git filter %q, which is not set up here. They are stored as the run wrote them.", f.Path, filter)
			}
			continue
		}
		if first {
			l.notef("Checking files such as %q against your git filter %q.", f.Path, filter)
		}
		passes, err := l.user.FilterPasses(ctx, filter, f.Path, f.After.ID)
		if err != nil {
			return err
		}
		if !passes {
			return l.needsFilter(f.Path, filter)
		}
	}
	return nil
}

func (l *Landing) needsFilter(path, filter string) error {
	return fail(NeedsFilter, fmt.Sprintf("%q needs the git filter %q, and the run wrote it without", path, filter),
		fmt.Sprintf("%s holds it unfiltered, so neither merge nor push that branch. Switch to it, check the file's content, and commit it after\n  git add --renormalize -- %s\n"+
			"Then switch back and land with --squash, which leaves the unfiltered version out of the history.", l.named.Branch(), text.ShellQuote(path)))
}

// written returns the files that a commit adds or changes. git filters no links.
func (l *Landing) written(ctx context.Context, from, to sha.Commit) ([]git.FileChange, error) {
	files, err := l.repo.FileChanges(ctx, from, to)
	return slices.DeleteFunc(files, func(f git.FileChange) bool { return !f.After.Regular() }), err
}

// filtersOf maps paths to their filters. The target and the user's checkout have
// a say too, since the changes may have removed an attribute.
func (l *Landing) filtersOf(ctx context.Context, s series, files []git.FileChange) (map[string]string, error) {
	var paths []string
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	filters, err := l.repo.CheckoutFilters(ctx, paths)
	if err != nil {
		return nil, err
	}
	for _, commit := range []sha.Commit{s.onto, s.tip()} {
		more, err := l.repo.Filters(ctx, commit, paths)
		if err != nil {
			return nil, err
		}
		maps.Copy(filters, more)
	}
	return filters, nil
}

// stored is a blob at a path.
type stored struct{ path, blob string }

// storedByHand returns what people added with their own git, and so through its
// filters. A commit that they only amended or squashed still holds the run's blobs.
func (l *Landing) storedByHand(ctx context.Context) (map[stored]bool, error) {
	s := l.view.Summary()
	history, err := l.repo.Lacking(ctx, s.Head, string(l.target.commit))
	if err != nil {
		return nil, err
	}
	// The run's come last, and overrule.
	changes := slices.Clone(l.gathered)
	for _, c := range history {
		if c.Maker() != "" && c.Parent != "" {
			changes = append(changes, change{from: c.Parent, to: c.ID})
		}
	}
	vouched := map[stored]bool{}
	for _, c := range changes {
		files, err := l.written(ctx, c.from, c.to)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			vouched[stored{f.Path, f.After.ID}] = c.author != ""
		}
	}
	return vouched, nil
}
