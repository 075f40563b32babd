package land

import (
	"context"
	"slices"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/git/weave"
	"github.com/hone/hone/internal/text/sha"
)

// maxWovenBytes is the size above which a file is taken as a whole.
const maxWovenBytes = 8 << 20

// history can rebuild a series with some of its changes left out or folded together.
type history struct {
	repo  *git.Repo
	base  sha.Commit
	paths []string
	weave weave.Weave
}

// strand is a change, and the numbers in the weave of the changes that it holds.
type strand struct {
	change
	numbers []int
}

// readHistory weaves a series, and returns a strand for each of its changes.
func readHistory(ctx context.Context, repo *git.Repo, s series) (*history, []strand, error) {
	h := &history{repo: repo, base: s.onto}
	var strands []strand
	// A path's first version is the base's, and each later one is a change's.
	versions, makers := map[string][]git.File{}, map[string][]int{}
	for i, c := range s.changes {
		strands = append(strands, strand{c, []int{i + 1}})
		edits, err := repo.FileChanges(ctx, c.from, c.to)
		if err != nil {
			return nil, nil, err
		}
		for _, e := range edits {
			if versions[e.Path] == nil {
				h.paths, versions[e.Path] = append(h.paths, e.Path), []git.File{e.Before}
			}
			versions[e.Path], makers[e.Path] = append(versions[e.Path], e.After), append(makers[e.Path], i+1)
		}
	}
	for _, path := range h.paths {
		if err := h.weaveFile(ctx, path, versions[path], makers[path]); err != nil {
			return nil, nil, err
		}
	}
	return h, strands, nil
}

func (h *history) weaveFile(ctx context.Context, path string, versions []git.File, makers []int) error {
	byLine, err := h.readText(ctx, versions)
	if err != nil {
		return err
	}
	before := encode(versions[0], byLine)
	h.weave.Begin(path, before)
	for i, maker := range makers {
		after := encode(versions[i+1], byLine)
		hunks := []weave.Hunk{{Removed: len(before), Added: after}}
		if len(before) > 1 && len(after) > 1 && before[0] == after[0] {
			hunks, err = h.repo.Hunks(ctx, versions[i], versions[i+1])
			if err != nil {
				return err
			}
			for i := range hunks {
				hunks[i].Start++ // past the heading
			}
		}
		h.weave.Edit(maker, path, hunks)
		before = after
	}
	return nil
}

// readText loads a file's versions if several changes share it and all are text.
func (h *history) readText(ctx context.Context, versions []git.File) (ok bool, err error) {
	if len(versions) <= 2 {
		return false, nil
	}
	for i := range versions {
		f := &versions[i]
		if f.Mode == "" {
			continue
		}
		if !f.Regular() {
			return false, nil
		}
		f.Content, err = h.repo.Blob(ctx, f.ID)
		if err != nil || len(f.Content) > maxWovenBytes || strings.Contains(f.Content, "\x00") {
			return false, err
		}
	}
	return true, nil
}

// encode turns a file into lines for the weave: a heading of its mode and its
// id, or of its mode alone with its own lines below. No file has no lines.
func encode(f git.File, byLine bool) []string {
	switch {
	case f.Mode == "":
		return nil
	case byLine:
		return slices.AppendSeq([]string{f.Mode}, strings.Lines(f.Content))
	}
	return []string{f.Mode + " " + f.ID}
}

func decode(lines []string) git.File {
	if len(lines) == 0 {
		return git.File{}
	}
	mode, id, _ := strings.Cut(lines[0], " ")
	return git.File{Mode: mode, ID: id, Content: strings.Join(lines[1:], "")}
}

// needs reports whether later builds on earlier's lines.
func (h *history) needs(later, earlier strand) bool {
	return slices.ContainsFunc(later.numbers, func(l int) bool {
		return slices.ContainsFunc(earlier.numbers, func(e int) bool { return h.weave.Needs(l, e) })
	})
}

// fold joins a strand to the first that builds on it, if nothing that it wrote
// is left, or if both only tune numbers. The final files stay the same. A
// person's commit stays as they made it.
func (h *history) fold(strands []strand) []strand {
	var folded []strand
	strands = slices.Clone(strands)
	for i, s := range strands {
		later := strands[i+1:]
		j := slices.IndexFunc(later, func(other strand) bool { return h.needs(other, s) })
		if j >= 0 && s.author == "" && later[j].author == "" && (s.tuned() && later[j].tuned() || h.weave.Overwritten(s.numbers)) {
			later[j] = strand{join(s.change, later[j].change), slices.Concat(s.numbers, later[j].numbers)}
			later[j].from = "" // no commit holds the two alone yet
		} else {
			folded = append(folded, s)
		}
	}
	return folded
}

// step makes a commit on parent, which holds the strands in from, that holds
// those in to instead. It returns parent if their files do not differ.
func (h *history) step(ctx context.Context, parent sha.Commit, from, to []strand) (sha.Commit, error) {
	numbers := func(strands []strand) (all []int) {
		for _, s := range strands {
			all = append(all, s.numbers...)
		}
		return all
	}
	before, after := numbers(from), numbers(to)
	files := map[string]git.File{}
	for _, path := range h.paths {
		if lines := h.weave.Lines(path, after); !slices.Equal(lines, h.weave.Lines(path, before)) {
			files[path] = decode(lines)
		}
	}
	if len(files) == 0 {
		return parent, nil
	}
	return h.repo.Compose(ctx, parent, files)
}

// chain gives each strand a commit on the one before. A strand that undoes
// itself gets none: its from and to are the same.
func (h *history) chain(ctx context.Context, strands []strand) (err error) {
	tip := h.base
	for i := range strands {
		s := &strands[i]
		if s.from != tip {
			s.from = tip
			s.to, err = h.step(ctx, tip, strands[:i], strands[:i+1])
			if err != nil {
				return err
			}
		}
		tip = s.to
	}
	return nil
}

func (s strand) void() bool { return s.from == s.to }
