package measure

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/text/sha"
)

// leftovers is what verify leaves on a commit that is trusted: the baseline or,
// on a machine that never ran that, the first incumbent.
//
// The files are not handed to other commits, because nothing tells downloaded
// data from what the old code made. Each commit's first run makes its own, and
// may keep those that agree with this record.
type leftovers struct {
	Commit sha.Commit
	Files  map[string]leftover
	// Caches are the folders of known tools, which no reset looks into.
	Caches []string
	// Settled is set once verify has run on its own leftovers, which shows the ones it rewrites.
	Settled bool

	dir string
}

type leftover struct {
	Type     fs.FileMode
	Digest   string
	Compiled bool
	// Varies means that the trusted commit itself makes it differently each time.
	Varies bool
	// Rewritten means that every run writes it, as it would a report.
	Rewritten bool
}

// loadLeftovers takes a record that is missing or torn for an empty one.
func loadLeftovers(dir string) *leftovers {
	var record leftovers
	data, err := os.ReadFile(filepath.Join(dir, "record"))
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&record) != nil {
		record = leftovers{}
	}
	record.dir = dir
	return &record
}

func (r *leftovers) store() error {
	var data bytes.Buffer // not JSON, because a name need not be UTF-8
	if err := errors.Join(gob.NewEncoder(&data).Encode(r), os.MkdirAll(r.dir, 0o700)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.dir, "record"), data.Bytes(), 0o600)
}

// learn records what the trusted commit's first run has added to start.
func (r *leftovers) learn(commit sha.Commit, start *git.Start, caches []string) error {
	added, err := start.Added()
	if err != nil {
		return err
	}
	r.Commit, r.Files, r.Settled = commit, map[string]leftover{}, false
	r.Caches = slices.DeleteFunc(slices.Clone(caches), func(cache string) bool { return cache == git.Bytecode })
	for _, a := range added {
		if !a.Cache {
			r.Files[a.Path] = leftover{Type: a.Type, Digest: digest(start, a), Compiled: a.Compiled}
		}
	}
	return r.learnCaches(added)
}

func (r *leftovers) learnCaches(added []git.Added) error {
	for _, a := range added {
		if a.Cache {
			r.Caches = append(r.Caches, a.Path)
		}
	}
	return r.store()
}

// learnRewritten records the files that the trusted commit has written again, with a copy of each.
func (r *leftovers) learnRewritten(start *git.Start) error {
	r.Settled = true
	for _, file := range start.Rewritten() {
		known := r.Files[file]
		known.Rewritten = git.Replace(r.copyOf(file), start.Abs(file)) == nil // it may have been removed instead
		r.Files[file] = known
	}
	return r.store()
}

func (r *leftovers) copyOf(file string) string {
	return filepath.Join(r.dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(file))))
}

// adopt adds to start what a commit's first run may keep. If a file disagrees
// with the record it adds nothing, since the rest may vouch for that file.
func (r *leftovers) adopt(commit sha.Commit, start *git.Start) (agrees bool, err error) {
	if len(r.Files) == 0 {
		return r.Commit != "", nil
	}
	added, err := start.Added()
	if err != nil {
		return false, err
	}
	if differing := r.differing(start, added); len(differing) > 0 {
		if commit != r.Commit {
			return false, nil
		}
		for _, file := range differing {
			known := r.Files[file]
			known.Varies = true
			r.Files[file] = known
		}
		if err := r.store(); err != nil {
			return false, err
		}
	}
	return true, start.Adopt(r.allowed(added))
}

// differing returns the files that should have been made as they are recorded, and were not.
func (r *leftovers) differing(start *git.Start, added []git.Added) (files []string) {
	made := map[string]git.Added{}
	for _, a := range added {
		made[a.Path] = a
	}
	for file, known := range r.Files {
		switch a, ok := made[file]; {
		case known.Varies, known.Rewritten, known.Type.IsDir(), known.Compiled && (ok || git.Intermediate(file)):
		case !ok || a.Type != known.Type || digest(start, a) != known.Digest:
			files = append(files, file)
		}
	}
	return files
}

// allowed returns the recorded paths among added, and the output for new source files.
func (r *leftovers) allowed(added []git.Added) (kept []git.Added) {
	compiles := map[string]bool{}
	for file, known := range r.Files {
		if known.Compiled && git.Intermediate(file) {
			compiles[path.Ext(file)] = true
		}
	}
	for _, a := range added {
		switch known, ok := r.Files[a.Path]; {
		case ok && known.Type == a.Type:
			a.Compiled = known.Compiled
			if known.Rewritten {
				a.From = r.copyOf(a.Path)
			}
			kept = append(kept, a)
		case !ok && a.Compiled && compiles[path.Ext(a.Path)]:
			kept = append(kept, a)
		}
	}
	return kept
}

// digest is "" for what has no content to compare, or none that can be read.
func digest(start *git.Start, a git.Added) string {
	if !a.Type.IsRegular() || a.Compiled {
		target, _ := os.Readlink(start.Abs(a.Path))
		return target
	}
	file, err := os.Open(start.Abs(a.Path))
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return string(sum.Sum(nil))
}
