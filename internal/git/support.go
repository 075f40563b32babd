package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text/sha"
)

// Support checks that hone can work from commit. The error says what stands in
// the way; the notes, what will differ between the user's checkout and hone's trees.
func (r *Repo) Support(ctx context.Context, commit sha.Commit) (notes []string, err error) {
	s, err := r.settings(ctx)
	if err != nil {
		return nil, err
	}
	if blocker, err := r.lookUp(ctx, "refs/heads/hone"); err != nil {
		return nil, err
	} else if blocker != "" {
		return nil, errors.New("a branch named hone keeps git from making branches named hone/<run id>; rename it: git branch -m hone hone-old")
	}
	if err := r.checkComplete(ctx, s, commit); err != nil {
		return nil, err
	}
	l, err := r.list(ctx, commit)
	if err != nil {
		return nil, err
	}
	if r.commonFile("shallow") != "" {
		notes = append(notes, "This is a shallow clone: commands see no more history than you do.")
	}
	if s.isTrue("core.sparsecheckout") {
		notes = append(notes, "Your checkout is sparse; hone's trees hold every file.")
	}
	if s.isTrue("core.ignorecase") {
		notes = append(notes, caseNotes(l.paths)...)
	}
	for _, path := range l.submodules {
		sub, err := r.submodule(ctx, path, sha.Commit(l.entries[path].id))
		switch {
		case err != nil:
			return nil, err
		case sub == nil:
			notes = append(notes, fmt.Sprintf("Submodule %q stays empty, because your checkout lacks its commit. If commands need it, run: git submodule update --init --recursive", path))
		default:
			notes = append(notes, fmt.Sprintf("Submodule %q is checked out at its recorded commit and cannot be changed.", path))
		}
	}
	filterNotes, err := r.filterNotes(ctx, s, l)
	return append(notes, filterNotes...), err
}

// caseNotes names the first two files that a disk which ignores case, as a Mac's does, takes for one.
func caseNotes(paths []string) []string {
	seen := map[string]string{}
	for _, path := range paths {
		folded := strings.ToLower(path)
		if other, clash := seen[folded]; clash {
			return []string{fmt.Sprintf("%q and %q differ only in case, which your disk ignores, so one may look edited in every attempt. Rename one.", other, path)}
		}
		seen[folded] = path
	}
	return nil
}

// checkComplete refuses a partial clone that lacks some of commit's files.
func (r *Repo) checkComplete(ctx context.Context, s *settings, commit sha.Commit) error {
	partial := s.values["extensions.partialclone"] != ""
	for key := range s.values {
		partial = partial || strings.HasSuffix(key, ".promisor")
	}
	if !partial {
		return nil
	}
	out, err := r.Git(ctx, "rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", string(commit))
	if missing := strings.Count(out, "?"); err == nil && missing > 0 {
		return fmt.Errorf("this partial clone lacks %d objects of commit %.12s, and hone never fetches; get them with: git archive %.12s >/dev/null", missing, commit, commit)
	}
	return err
}

// submodule returns the user's copy of a submodule, or nil if there is none that holds commit.
func (r *Repo) submodule(ctx context.Context, path string, commit sha.Commit) (*Repo, error) {
	root := filepath.Join(r.Root, path)
	if !exists(filepath.Join(root, ".git")) {
		return nil, nil
	}
	sub, err := Discover(ctx, root)
	if errors.Is(err, ErrNotRepository) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if found, err := sub.lookUp(ctx, string(commit)); err != nil || found == "" {
		return nil, err
	}
	return sub, nil
}

func (r *Repo) filterNotes(ctx context.Context, s *settings, l *listing) ([]string, error) {
	filters, err := r.Filters(ctx, l.commit, l.paths)
	if err != nil {
		return nil, err
	}
	example := map[string]string{}
	for _, path := range l.paths {
		if filter := filters[path]; filter != "" && example[filter] == "" {
			example[filter] = path
		}
	}
	var notes []string
	for _, filter := range slices.Sorted(maps.Keys(example)) {
		switch {
		case filter == "lfs" && s.lfs:
			notes = append(notes, fmt.Sprintf("Git LFS files such as %q come from your local store; one that was never fetched stays a pointer (git lfs fetch).", example[filter]))
		case filter == "lfs":
			return nil, fmt.Errorf("%q is a Git LFS file, and hone uses LFS only when it is set up for your user; install git-lfs and run: git lfs install --skip-repo", example[filter])
		default:
			notes = append(notes, fmt.Sprintf("hone does not run the git filter %q: files such as %q appear in its trees as they are stored, and `hone land` refuses a change to one that the filter would store differently.", filter, example[filter]))
		}
	}
	return notes, nil
}
