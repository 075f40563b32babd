// Package ground gathers what a lens may know of a project: its notes for
// agents, recent specs, recent commits, the operator's memory notes, and a
// read-only copy of its files. It opens no forbidden path, and follows no link
// out of the project.
package ground

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/refine/forbidden"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/text/textfile"
)

const (
	maxSpecs    = 5
	maxMemories = 5
	specAge     = 30 * 24 * time.Hour
	commitAge   = 7 * 24 * time.Hour
	// maxFileBytes bounds a file that is read or copied.
	maxFileBytes = 1 << 20
)

// Request says what to gather.
type Request struct {
	// Dir holds the project's files. Repo is nil outside a repository, and
	// Commit is empty before the first one.
	Dir    string
	Repo   *git.Repo
	Commit sha.Commit
	// Fresh says that Dir is a new checkout of Commit and not the user's own, so
	// that the times of its files mean nothing.
	Fresh bool
	// Home is the user's home folder.
	Home   string
	Prompt string
	// Copy is the folder to create for the copy.
	Copy string
	Now  time.Time
}

// Ground is what was gathered.
type Ground struct {
	// Notes holds AGENTS.md or else CLAUDE.md, if there is one.
	Notes, Specs, Memories []text.File
	Commits                string
	Warnings               []string

	req Request
	// root is req.Dir without links.
	root string
	// paths holds every file and folder, and every tail of their paths.
	paths map[string]bool
}

// Gather reads the context and makes the copy.
func Gather(ctx context.Context, req Request) (*Ground, error) {
	root, err := filepath.EvalSymlinks(req.Dir)
	if err != nil {
		return nil, err
	}
	g := &Ground{req: req, root: root}
	files, err := g.list(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		g.Notes = g.read(name)
		if g.Notes == nil && req.Fresh { // many people do not commit theirs
			g.Notes = g.readIn(req.Repo.Root, name, req.Repo.Root)
		}
		if g.Notes != nil {
			break
		}
	}
	g.memories()
	if err := errors.Join(g.specs(ctx), g.commits(ctx), g.copy(ctx, files)); err != nil {
		return nil, err
	}
	if g.Sparse() {
		g.warn("The context is sparse: there is no AGENTS.md or CLAUDE.md, and no recent spec in docs/specs. The lenses have only the code to go by.")
	}
	return g, nil
}

// Sparse reports whether the project says nothing about itself.
func (g *Ground) Sparse() bool { return len(g.Notes)+len(g.Specs) == 0 }

// Names lists the sources.
func (g *Ground) Names() []string {
	var names []string
	for _, source := range slices.Concat(g.Notes, g.Specs, g.Memories) {
		names = append(names, source.Name)
	}
	if g.Commits != "" {
		names = append(names, "git log")
	}
	return names
}

func (g *Ground) warn(format string, args ...any) {
	g.Warnings = append(g.Warnings, fmt.Sprintf(format, args...))
}

var (
	errForbidden = errors.New("it is, or leads to, a forbidden path")
	errOutside   = errors.New("it leads out of the project")
	errNotPlain  = errors.New("it is not a regular file of at most 1 MB")
)

// admit returns the file behind a path that may be read. within, if set, is the
// folder that the file must be in.
func admit(base, name, within string) (string, fs.FileInfo, error) {
	path := filepath.Join(base, name)
	if _, err := os.Lstat(path); err != nil {
		return "", nil, err
	}
	if forbidden.Check(base, path) != nil {
		return "", nil, errForbidden
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", nil, err
	}
	if within != "" && !host.Within(within, path) {
		return "", nil, errOutside
	}
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
		err = errNotPlain
	}
	return path, info, err
}

// read returns a file of the project, or nothing, with a warning if it exists.
func (g *Ground) read(name string) []text.File { return g.readIn(g.root, name, g.root) }

func (g *Ground) readIn(base, name, within string) []text.File {
	var content string
	path, _, err := admit(base, name, within)
	if err == nil {
		content, err = textfile.Read(path, maxFileBytes)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		g.warn("%s was left out: %v.", name, err)
	}
	if strings.TrimSpace(content) == "" {
		return nil
	}
	return []text.File{{Name: name, Text: content}}
}

func (g *Ground) specs(ctx context.Context) error {
	dates, err := g.specDates(ctx)
	if err != nil {
		return err
	}
	var recent []string
	for name, date := range dates {
		if g.req.Now.Sub(date) <= specAge {
			recent = append(recent, name)
		}
	}
	// Specs are usually named by date, which settles those of one commit.
	slices.SortFunc(recent, func(a, b string) int { return cmp.Or(dates[b].Compare(dates[a]), cmp.Compare(b, a)) })
	for _, name := range recent {
		if len(g.Specs) < maxSpecs {
			g.Specs = append(g.Specs, g.read(name)...)
		}
	}
	return nil
}
