package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text/sha"
)

// private is a git directory of hone's own over some work tree. It writes to
// the user's object store, and follows their ignore and line-ending rules, but
// has its own index and knows none of their hooks, filters or drivers.
type private struct {
	git
	path string
}

// openPrivate makes or repairs the directory at path. It keeps the index.
func (r *Repo) openPrivate(ctx context.Context, path, work string, extraConfig ...string) (private, error) {
	s, err := r.settings(ctx)
	if err != nil {
		return private{}, err
	}
	p := private{path: path, git: git{dir: work, env: []string{
		"GIT_DIR=" + path,
		"GIT_WORK_TREE=" + work,
		"GIT_OBJECT_DIRECTORY=" + r.objects(),
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_COUNT=0",
		"GIT_LITERAL_PATHSPECS=1",
	}}}
	return p, errors.Join(
		os.MkdirAll(p.file("refs"), 0o755),
		removeAll(p.file("index.lock")),
		put(p.file("config"), s.configFile(r, extraConfig...)),
		put(p.file("info/attributes"), r.commonFile("info/attributes")),
		p.exclude(r, nil),
		p.setHead(""),
	)
}

// temporary is openPrivate in a scratch folder, which the caller removes.
func (r *Repo) temporary(ctx context.Context, extraConfig ...string) (private, error) {
	path, err := os.MkdirTemp("", "hone-git-")
	if err != nil {
		return private{}, err
	}
	p, err := r.openPrivate(ctx, path, r.Root, extraConfig...)
	if err != nil {
		return private{}, errors.Join(err, os.RemoveAll(path))
	}
	return p, nil
}

// commonFile returns an optional file of the user's git directory. Like git,
// it takes an unreadable one for absent.
func (r *Repo) commonFile(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.CommonDir, name))
	return string(data)
}

func (p private) file(name string) string { return filepath.Join(p.path, name) }

// withoutIndex saves commands that only compare trees from loading the index.
func (p private) withoutIndex() git { return p.with("GIT_INDEX_FILE=" + p.file("no-index")) }

func (p private) setHead(commit sha.Commit) error {
	if commit == "" {
		commit = "ref: refs/heads/unborn"
	}
	return put(p.file("HEAD"), string(commit)+"\n")
}

// exclude makes git ignore what the user's info/exclude does, and paths.
func (p private) exclude(r *Repo, paths []string) error {
	return put(p.file("info/exclude"), r.excludeFile(paths))
}

func (r *Repo) excludeFile(paths []string) string {
	lines := []string{r.commonFile("info/exclude")}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	for _, path := range paths {
		lines = append(lines, "/"+literal.Replace(path))
	}
	return strings.Join(lines, "\n") + "\n"
}

// difference is one line of git status.
type difference struct {
	path          string
	index, onDisk byte // git's letters; ' ' is unchanged, '?' untracked
}

func (d difference) untracked() bool { return d.onDisk == '?' }

// status lists untracked files one by one, except that a nested repository
// comes as one path with a trailing slash.
func (p private) status(ctx context.Context, options ...string) ([]difference, error) {
	out, err := p.run(ctx, append([]string{"status", "--porcelain", "-z", "--no-renames"}, options...)...)
	if err != nil {
		return nil, err
	}
	var differences []difference
	for _, line := range records(out) {
		differences = append(differences, difference{line[3:], line[0], line[1]})
	}
	return differences, nil
}

// writeTree records the given differences in g's index and returns its tree.
// Unlike git add, it touches no other path and starts nothing in a submodule.
func writeTree(ctx context.Context, g git, differences []difference) (string, error) {
	var gone, present []string
	for _, d := range differences {
		if d.onDisk == 'D' {
			gone = append(gone, d.path)
		} else {
			present = append(present, d.path)
		}
	}
	// Deletions are forced, because a link may now stand where their folder was.
	// A few ride along as arguments, which saves a process.
	args := []string{"update-index", "--add", "--remove", "--replace", "--force-remove"}
	if len(gone) > 50 {
		if _, err := g.feed(ctx, nulTerminated(gone), slices.Concat(args, []string{"-z", "--stdin"})...); err != nil {
			return "", err
		}
		gone = nil
	}
	for _, path := range gone {
		args = append(args, "./"+path)
	}
	if _, err := g.feed(ctx, nulTerminated(present), append(args, "--no-force-remove", "-z", "--stdin")...); err != nil {
		return "", err
	}
	return chomp(g.run(ctx, "write-tree"))
}

// copyIndex keeps the file's time, by which git knows the entries that were
// written too recently for their own times to be trusted.
func copyIndex(from, to string) error {
	if err := removeAll(to); err != nil {
		return err
	}
	if err := copyFile(from, to); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
