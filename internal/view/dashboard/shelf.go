package dashboard

import (
	"maps"
	"os"
	"slices"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/view"
)

// shelf keeps the runs that have been folded, so that following them costs only
// what they have journalled since. A dashboard may share its machine with a benchmark.
type shelf struct {
	store  store.Store
	folded map[string]*folded
	// unchecked says why a run's amendments could not be checked when the dashboard last tried.
	unchecked map[string]error
}

type folded struct {
	view *view.View
	// err is remembered until file changes, or a damaged journal would be replayed at every request.
	err  error
	file os.FileInfo
}

// list returns the ids of the runs, newest first, and forgets those that are gone.
func (s *shelf) list() ([]string, error) {
	ids, err := s.store.List()
	maps.DeleteFunc(s.folded, func(id string, _ *folded) bool { return !slices.Contains(ids, id) })
	return ids, err
}

// view returns a run, up to date.
func (s *shelf) view(id string) (*view.View, error) {
	stored, err := s.store.Open(id)
	if err != nil {
		return nil, err
	}
	file, err := os.Stat(stored.Journal())
	if err != nil {
		return nil, err
	}
	if f := s.folded[stored.ID]; f != nil && os.SameFile(f.file, file) {
		if f.err == nil && f.view.Refresh() == nil {
			return f.view, nil
		}
		if f.err != nil && f.file.ModTime().Equal(file.ModTime()) {
			return nil, f.err
		}
	}
	v, err := view.Open(stored)
	s.folded[stored.ID] = &folded{v, err, file}
	return v, err
}

// summary folds a run only if its checkpoint will not do.
func (s *shelf) summary(id string) (run.Summary, error) {
	if s.folded[id] == nil {
		stored, err := s.store.Open(id)
		if err != nil {
			return run.Summary{}, err
		}
		if _, current := stored.Checkpoint(); current {
			return view.Summary(stored)
		}
	}
	v, err := s.view(id)
	if err != nil {
		return run.Summary{}, err
	}
	return v.Summary(), nil
}
