package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/text/sha"
)

// clone is the lasting content of a tree's own .git, by file name. It borrows
// the user's objects and has their tags, for git describe, but no remote and no
// branch, so nothing done in it can reach their repository.
type clone map[string]string

func (r *Repo) newClone(ctx context.Context) (clone, error) {
	s, err := r.settings(ctx)
	if err != nil {
		return nil, err
	}
	tags, err := r.git().run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return nil, err
	}
	name, email := s.person("author")
	return clone{
		"config":                  s.configFile(r, "user.name", name, "user.email", email),
		"objects/info/alternates": r.objects() + "\n",
		"info/attributes":         r.commonFile("info/attributes"),
		"shallow":                 r.commonFile("shallow"),
		"packed-refs":             tags,
	}, nil
}

// resetClone makes the tree's .git what a new clone, detached at commit, would
// be. It leaves what is right already, since making folders is the slow part.
func (t *Tree) resetClone(commit sha.Commit) error {
	wanted := maps.Clone(t.clone)
	wanted["HEAD"] = string(commit) + "\n"
	wanted["info/exclude"] = t.repo.excludeFile(t.kept())
	dir := t.abs(".git")
	if !isFolder(dir) {
		if err := removeAll(dir); err != nil {
			return err
		}
	} else if err := wanted.prune(dir, ""); err != nil {
		return err
	}
	err := os.MkdirAll(filepath.Join(dir, "refs"), 0o755)
	for name, content := range wanted {
		if content != "" {
			err = errors.Join(err, put(filepath.Join(dir, name), content))
		}
	}
	return errors.Join(err, copyIndex(t.private.file("index"), filepath.Join(dir, "index")))
}

// prune removes from dir whatever differs from c, and from c the files that dir has.
func (c clone) prune(dir, prefix string) error {
	entries, err := readFolder(filepath.Join(dir, prefix))
	for _, entry := range entries {
		name := prefix + entry.Name()
		switch path := filepath.Join(dir, name); {
		case entry.IsDir() && slices.Contains([]string{"refs", "info", "objects", "objects/info"}, name):
			err = errors.Join(err, c.prune(dir, name+"/"))
		case entry.Type().IsRegular() && c[name] != "" && holds(path, c[name]):
			delete(c, name)
		default:
			err = errors.Join(err, removeAll(path))
		}
	}
	return err
}

func holds(path, content string) bool {
	if info, err := os.Stat(path); err != nil || info.Size() != int64(len(content)) {
		return false
	}
	data, err := os.ReadFile(path)
	return err == nil && string(data) == content
}
