package worker

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/tune"
)

var addsMarker = text.LazyRegexp(`(?m)^\+.*` + tune.Marker)

// markedFiles caches MarkedFiles for the incumbent.
type markedFiles struct {
	commit sha.Commit
	files  map[string][]byte
}

// MarkedFiles returns the editable files of commit that mention the tuner's marker.
func MarkedFiles(ctx context.Context, repo *git.Repo, commit sha.Commit, rules scope.Rules) (map[string][]byte, error) {
	paths, err := repo.Grep(ctx, commit, tune.Marker)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, path := range rules.Editable(paths) {
		files[path], err = repo.ReadFile(ctx, commit, path)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// tune makes one trial. Its outcome has no proposal when there is nothing to try.
func (w *Worker) tune(ctx context.Context, o Order) (loop.Outcome, error) {
	a := o.Action
	files, err := w.markedAt(ctx, cmp.Or(a.Commit, a.Base))
	if err != nil {
		return loop.Outcome{}, err
	}
	space, err := tune.Scan(files)
	if o.Search.Again != nil {
		values, fits := space.Fit(o.Search.Again)
		if err != nil || !fits {
			return loop.Outcome{Fault: &run.Fault{Reason: run.Inconclusive, Detail: "a change that was kept meanwhile altered the markers"}}, nil
		}
		return w.try(ctx, a, space, files, values)
	}
	if err != nil {
		// The user's markers were checked before the run, so this is an agent's.
		return loop.Outcome{Text: text.Line(w.site.Masker.Mask(err.Error()), 400)}, nil
	}
	history := append(slices.Clip(o.Search.History), tune.Trial{Values: space.Current(), Loss: o.Search.Loss})
	values, ok := space.Propose(history, o.Search.Pending, a.Seed)
	if !ok {
		return loop.Outcome{}, nil
	}
	return w.try(ctx, a, space, files, values)
}

// try writes values into the base's marked files.
func (w *Worker) try(ctx context.Context, a loop.Action, space tune.Space, files map[string][]byte, values tune.Values) (loop.Outcome, error) {
	tree, err := w.prepare(ctx, a)
	if err != nil {
		return loop.Outcome{}, err
	}
	for path, content := range space.Apply(files, values) {
		if err := os.WriteFile(filepath.Join(tree.Path(), path), content, 0o644); err != nil {
			return loop.Outcome{}, err
		}
	}
	proposal, fault, err := w.snapshot(ctx, tree, a, text.Line(space.Describe(values), 300))
	if err != nil {
		return loop.Outcome{}, err
	}
	proposal.Values, proposal.Replaced = values, space.Current()
	return loop.Outcome{Proposal: proposal, Fault: fault}, nil
}

func (w *Worker) markedAt(ctx context.Context, commit sha.Commit) (map[string][]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.marked.commit != commit {
		files, err := MarkedFiles(ctx, w.site.Repo, commit, w.contract.Scope)
		if err != nil {
			return nil, err
		}
		w.marked = markedFiles{commit, files}
	}
	return w.marked.files, nil
}
