package host

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/run/trust"
	"github.com/hone/hone/internal/text/secret"
	"github.com/hone/hone/internal/text/sha"
)

// Site is one invocation's surroundings.
type Site struct {
	// Dir is the folder that hone was started in.
	Dir string
	// Repo is nil outside a repository.
	Repo *git.Repo
	// Home is hone's per-user folder.
	Home string
	// Environ is the environment for children, less the variables that would
	// point their git at the user's repository.
	Environ []string
	Masker  *secret.Masker

	noRepo error
}

// Find looks around dir. Being outside a repository is not an error.
func Find(ctx context.Context, dir string, environ []string) (*Site, error) {
	s := &Site{Dir: dir, Environ: git.CleanEnv(environ), Masker: secret.FromEnv(environ)}
	var err error
	s.Home, err = store.Home(s.Getenv)
	if err != nil {
		return nil, err
	}
	s.Repo, s.noRepo = git.Discover(ctx, dir)
	if s.noRepo != nil && !errors.Is(s.noRepo, git.ErrNotRepository) {
		return nil, s.noRepo
	}
	if s.Repo != nil && Within(s.Repo.Root, s.Home) && !Within(s.Repo.Root, s.Getenv("HOME")) {
		return nil, fmt.Errorf("HONE_HOME (%s) is inside the repository, which could then approve its own commands; set it to a folder outside", s.Home)
	}
	return s, nil
}

// NeedRepo fails outside a repository.
func (s *Site) NeedRepo() error { return s.noRepo }

// Root returns the repository's root, or Dir outside one.
func (s *Site) Root() string {
	if s.Repo == nil {
		return s.Dir
	}
	return s.Repo.Root
}

// Path resolves a path from a contract, where relative means from the root.
func (s *Site) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Root(), name)
}

// NamesOf returns what the repository calls a file that was named on the command
// line, and the file that it leads to. It leaves out those that lie elsewhere.
func (s *Site) NamesOf(file string) (names []string) {
	if file == "" {
		return nil
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(s.Dir, file)
	}
	folder, _ := filepath.EvalSymlinks(filepath.Dir(file))
	target, _ := filepath.EvalSymlinks(file)
	for _, path := range []string{filepath.Join(folder, filepath.Base(file)), target} {
		if name, err := filepath.Rel(s.Root(), path); err == nil && filepath.IsLocal(name) {
			names = append(names, name)
		}
	}
	return names
}

// Reader returns a function that reads the files of a commit.
func (s *Site) Reader(ctx context.Context, commit sha.Commit) func(file string) (string, bool) {
	return func(file string) (string, bool) {
		content, err := s.Repo.ReadFile(ctx, commit, file)
		return string(content), err == nil
	}
}

// Runs returns the runs that belong here.
func (s *Site) Runs() store.Store {
	if s.Repo == nil {
		return store.InHome(s.Home, s.Dir)
	}
	return store.InRepository(s.Repo.CommonDir)
}

// Trust returns the user's approvals.
func (s *Site) Trust() trust.Store { return trust.Store{Home: s.Home} }

// Getenv looks a variable up in Environ.
func (s *Site) Getenv(name string) string { return proc.Environ(s.Environ).Get(name) }

// Within reports whether path is folder or lies inside it.
func Within(folder, path string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}
