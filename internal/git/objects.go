package git

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// Git runs git in the user's repository and returns its output without the last
// newline. Hooks and transports are off, but the repository's config is read:
// a command that reads or writes the user's files may run its filters.
func (r *Repo) Git(ctx context.Context, args ...string) (string, error) {
	return chomp(r.git().run(ctx, args...))
}

// Resolve returns the id of the commit that rev names.
func (r *Repo) Resolve(ctx context.Context, rev string) (sha.Commit, error) {
	commit, err := r.lookUp(ctx, rev)
	switch {
	case err != nil || commit != "":
		return commit, err
	case rev == "HEAD":
		return "", fmt.Errorf("%w on this branch; commit your files first: git add -A && git commit -m Start", ErrNoCommits)
	}
	return "", fmt.Errorf("%q names no commit in this repository; give a branch, a tag or a commit id", rev)
}

// lookUp is Resolve with "" for a name that means no commit.
func (r *Repo) lookUp(ctx context.Context, rev string) (sha.Commit, error) {
	if strings.HasPrefix(rev, "-") || strings.HasPrefix(rev, "^") {
		return "", nil
	}
	commit, err := r.Git(ctx, "rev-parse", "--verify", "--quiet", rev+"^{commit}")
	if saidNo(err) {
		return "", nil
	}
	return sha.Commit(commit), err
}

// Files returns the paths of a commit's files and links, without its submodules.
func (r *Repo) Files(ctx context.Context, commit sha.Commit) ([]string, error) {
	l, err := r.list(ctx, commit)
	if err != nil {
		return nil, err
	}
	return l.paths, nil
}

// ReadFile returns a file as it is stored in a commit. If there is no such
// file, the error wraps fs.ErrNotExist.
func (r *Repo) ReadFile(ctx context.Context, commit sha.Commit, path string) ([]byte, error) {
	out, err := r.git().run(ctx, "cat-file", "blob", string(commit)+":"+path)
	if failed(err) {
		return nil, fmt.Errorf("%q in commit %.12s: %w", path, commit, fs.ErrNotExist)
	}
	return []byte(out), err
}

// Grep returns the text files of a commit that contain the string fixed.
func (r *Repo) Grep(ctx context.Context, commit sha.Commit, fixed string) ([]string, error) {
	out, err := r.git().run(ctx, "grep", "-I", "-l", "-z", "-F", "--no-color", "--no-textconv", "--no-recurse-submodules", "-e", fixed, string(commit), "--")
	if err != nil && !saidNo(err) {
		return nil, err
	}
	files := records(out)
	for i, file := range files {
		files[i] = strings.TrimPrefix(file, string(commit)+":")
	}
	return files, nil
}

// Diff returns the patch between two commits, or with stat its summary.
func (r *Repo) Diff(ctx context.Context, from, to sha.Commit, stat bool) (string, error) {
	// They may come from a journal, which must not choose git's arguments.
	for _, commit := range []sha.Commit{from, to} {
		if !commit.Valid() {
			return "", fmt.Errorf("%q is not a commit of this run", commit)
		}
	}
	format := "--patch"
	if stat {
		format = "--stat"
	}
	return r.git().run(ctx, "diff-tree", "-r", format, "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color", string(from), string(to), "--")
}

// Commit makes a commit of tree on parent, as the user, or as hone where git
// knows no identity. It moves no ref.
func (r *Repo) Commit(ctx context.Context, tree string, parent sha.Commit, message string) (sha.Commit, error) {
	return r.commit(ctx, nil, tree, parent, message)
}

// timeless dates a commit that is only a step to something else. Made again from
// the same parts it has the same id, so a journal that names it still applies.
var timeless = []string{"GIT_AUTHOR_DATE=@1000000000 +0000", "GIT_COMMITTER_DATE=@1000000000 +0000"}

func (r *Repo) commit(ctx context.Context, dates []string, tree string, parent sha.Commit, message string) (sha.Commit, error) {
	s, err := r.settings(ctx)
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if parent != "" {
		args = append(args, "-p", string(parent))
	}
	message = text.Valid(strings.ReplaceAll(message, "\x00", ""))
	commit, err := chomp(r.git().with(s.identity()...).with(dates...).feed(ctx, strings.TrimSpace(message)+"\n", args...))
	return sha.Commit(commit), err
}
