package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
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

// resetClone replaces the tree's .git with a new one, detached at commit.
func (t *Tree) resetClone(commit string) error {
	dir := t.abs(".git")
	if err := removeAll(dir); err != nil {
		return err
	}
	err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "refs"), 0o755),
		put(filepath.Join(dir, "HEAD"), commit+"\n"),
		put(filepath.Join(dir, "info/exclude"), t.repo.excludeFile(t.kept())),
		copyIndex(t.private.file("index"), filepath.Join(dir, "index")),
	)
	for name, content := range t.clone {
		if content != "" {
			err = errors.Join(err, put(filepath.Join(dir, name), content))
		}
	}
	return err
}
