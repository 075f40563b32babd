package ground

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/refine/forbidden"
)

const (
	maxCopiedFiles = 50_000
	maxCopiedBytes = 256 << 20
)

// uncopied are hone's own artifacts, and plugins that OpenCode would run.
var uncopied = []string{".autospec", ".opencode"}

// list returns the project's files. In the user's checkout, git says which count.
func (g *Ground) list(ctx context.Context) (files []string, err error) {
	if g.req.Repo != nil && !g.req.Fresh {
		out, err := g.req.Repo.Git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
		files = strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
		slices.Sort(files)
		return slices.Compact(files), err
	}
	err = fs.WalkDir(os.DirFS(g.root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case len(files) > maxCopiedFiles:
			return fs.SkipAll
		case err != nil || name == ".":
		// Without git's word, what is hidden may be anything, ~/.ssh included.
		case forbidden.Name(name) || g.req.Repo == nil && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			files = append(files, name)
		}
		return ctx.Err()
	})
	return files, err
}

// copy makes a link into a file of its own, so that nothing in the copy points out of it.
func (g *Ground) copy(ctx context.Context, files []string) error {
	if err := os.MkdirAll(g.req.Copy, 0o700); err != nil {
		return err
	}
	g.paths = map[string]bool{}
	var count, size int64
	for _, name := range files {
		if first, _, _ := strings.Cut(name, "/"); !filepath.IsLocal(name) || slices.Contains(uncopied, first) {
			continue
		}
		g.index(name)
		source, info, err := admit(g.root, name, g.root)
		if err != nil {
			continue
		}
		count, size = count+1, size+info.Size()
		if count > maxCopiedFiles || size > maxCopiedBytes {
			continue
		}
		data, err := os.ReadFile(source)
		if err != nil {
			continue // what hone cannot read, a lens need not
		}
		target := filepath.Join(g.req.Copy, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(target, data, 0o400|info.Mode()&0o100); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if count > maxCopiedFiles || size > maxCopiedBytes {
		g.warn("The lenses see only the first %d files or %d MB of the project.", maxCopiedFiles, maxCopiedBytes>>20)
	}
	return filepath.WalkDir(g.req.Copy, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(path, 0o500)
	})
}

func (g *Ground) index(file string) {
	for name := file; name != "."; name = path.Dir(name) {
		for tail, more := name, true; more; _, tail, more = strings.Cut(tail, "/") {
			g.paths[tail] = true
		}
	}
}

// Exists reports whether a prompt may cite a path as existing. The end of a path
// will do, as people say parser.go for internal/parser/parser.go. A forbidden
// path, or one outside the project, is not looked at and passes.
func (g *Ground) Exists(name string) bool {
	name = path.Clean(name)
	if g.paths[name] || forbidden.Name(name) || !filepath.IsLocal(name) || strings.ContainsAny(name[:1], "~$") {
		return true
	}
	_, err := os.Lstat(filepath.Join(g.root, name)) // it may be ignored by git
	return err == nil
}
