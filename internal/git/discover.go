package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Errors that Discover and Resolve wrap, together with what to do.
var (
	ErrNotRepository = errors.New("not a git repository")
	ErrNoCommits     = errors.New("the repository has no commits")
)

// Repo is the user's repository.
type Repo struct {
	Root      string // the top of the user's checkout
	GitDir    string // differs from CommonDir in a linked worktree
	CommonDir string

	mu     sync.Mutex
	loaded *settings
}

// Discover finds the repository that holds dir. It works before the first commit.
func Discover(ctx context.Context, dir string) (*Repo, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	if repo := discoverPlain(dir); repo != nil {
		return repo, nil
	}
	out, err := chomp(git{dir: dir}.run(ctx, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir"))
	switch {
	case failed(err) && strings.Contains(err.Error(), "not a git repository"):
		return nil, fmt.Errorf("%s is %w; change to your project's folder, or run `git init` and commit your files", dir, ErrNotRepository)
	case failed(err) && strings.Contains(err.Error(), "work tree"):
		return nil, fmt.Errorf("%s is %w with files checked out; run hone inside a checkout", dir, ErrNotRepository)
	case err != nil:
		return nil, err
	}
	paths := strings.Split(out, "\n")
	if len(paths) != 3 {
		return nil, fmt.Errorf("the path of the repository at %q contains a line break; rename the folder", dir)
	}
	common := paths[2]
	if !filepath.IsAbs(common) {
		common = filepath.Join(dir, common)
	}
	return &Repo{Root: paths[0], GitDir: paths[1], CommonDir: common}, nil
}

// discoverPlain saves a process in the usual case: a .git folder that this user
// owns, on the same file system. At anything else it returns nil, and git decides.
func discoverPlain(dir string) *Repo {
	var start, found unix.Stat_t
	if os.Getenv("GIT_CEILING_DIRECTORIES") != "" || strings.Contains(dir, "\n") || unix.Stat(dir, &start) != nil {
		return nil
	}
	for unix.Lstat(filepath.Join(dir, ".git"), &found) != nil {
		if dir == filepath.Dir(dir) || exists(filepath.Join(dir, "HEAD")) {
			return nil
		}
		dir = filepath.Dir(dir)
	}
	gitDir := filepath.Join(dir, ".git")
	var top unix.Stat_t
	if unix.Stat(dir, &top) != nil || found.Dev != start.Dev || int(found.Uid) != os.Geteuid() || top.Uid != found.Uid {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(gitDir, "config"))
	config := strings.ToLower(string(data))
	if err != nil || !strings.Contains(config, "bare = false") || strings.Contains(config, "worktree") ||
		!exists(filepath.Join(gitDir, "HEAD")) || exists(filepath.Join(gitDir, "commondir")) {
		return nil
	}
	return &Repo{Root: dir, GitDir: gitDir, CommonDir: gitDir}
}

func (r *Repo) git() git { return git{dir: r.Root} }

func (r *Repo) objects() string { return filepath.Join(r.CommonDir, "objects") }
