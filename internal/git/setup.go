package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text/sha"
)

const setupFile = "setup.json"

type setupRecord struct {
	Lockfiles string   `json:"lockfiles"` // their digest when set-up last succeeded
	Spared    [][]byte `json:"spared"`    // bytes, because a name need not be UTF-8
}

func (s setupRecord) paths() []string {
	paths := make([]string, len(s.Spared))
	for i, spared := range s.Spared {
		paths[i] = string(spared)
	}
	return paths
}

// NeedsSetup reports whether the tree was never set up, or commit's lockfiles
// differ from those it was set up for. Once it has said yes it says so for every
// commit until Spare, because a set-up that fails or is killed may leave anything.
func (t *Tree) NeedsSetup(ctx context.Context, commit sha.Commit) (bool, error) {
	l, err := t.list(ctx, commit)
	if err != nil {
		return false, err
	}
	intact := !slices.ContainsFunc(t.setup.paths(), func(path string) bool { return !exists(t.abs(path)) })
	if intact && t.setup.Lockfiles == lockfileDigest(l) {
		return false, nil
	}
	t.setup.Lockfiles = ""
	return true, store(t.file(setupFile), t.setup)
}

// Spare records the untracked paths that a successful set-up made since the last
// Checkout, so that later ones leave them. Its edits to tracked files do not last.
func (t *Tree) Spare(ctx context.Context) error {
	l, err := t.current(ctx)
	if err != nil {
		return err
	}
	if err := t.eachModule(ctx, l, func(_ string, module *Tree) error { return module.Spare(ctx) }); err != nil {
		return err
	}
	left, err := t.leftovers(ctx, l)
	if err != nil {
		return err
	}
	record := setupRecord{Lockfiles: lockfileDigest(l)}
	for _, path := range slices.Concat(t.setup.paths(), left.strays) {
		// A spared __pycache__ would carry one candidate's code into the next.
		if exists(t.abs(path)) && !scope.Litter(path) {
			record.Spared = append(record.Spared, []byte(path))
		}
	}
	if err := store(t.file(setupFile), record); err != nil {
		return err
	}
	t.setup = record
	return t.private.exclude(t.repo, t.kept())
}

func lockfileDigest(l *listing) string {
	digest := sha256.New()
	for _, file := range l.paths {
		if isLockfile(file) {
			fmt.Fprintf(digest, "%s %s\x00", l.entries[file].id, file)
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// isLockfile includes manifests, which are all that many projects have.
func isLockfile(file string) bool {
	name := path.Base(file)
	switch name {
	case "package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "deno.json",
		"pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "pylock.toml", "environment.yml", "environment.yaml", "conda-lock.yml",
		"go.mod", "go.sum", "go.work", "Cargo.toml", "Gemfile", "composer.json", "mix.exs",
		"pom.xml", "build.gradle", "build.gradle.kts", "packages.lock.json", "Package.resolved",
		"Manifest.toml", "vcpkg.json", "conanfile.txt", "conanfile.py":
		return true
	}
	switch path.Ext(name) {
	case ".lock", ".lockb", ".lockfile":
		return true
	case ".txt", ".in":
		return strings.Contains(file, "requirements") || strings.HasPrefix(name, "constraints")
	}
	return false
}
