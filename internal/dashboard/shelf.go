package dashboard

import (
	"maps"
	"os"
	"slices"

	"github.com/hone/hone/internal/runs"
	"github.com/hone/hone/internal/status"
	"github.com/hone/hone/internal/view"
)

// shelf keeps the runs that have been folded, so that following them costs only
// what they have journalled since. A dashboard may share its machine with a benchmark.
type shelf struct {
	store  runs.Store
	folded map[string]*folded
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
	run, err := s.store.Open(id)
	if err != nil {
		return nil, err
	}
	file, err := os.Stat(run.Journal())
	if err != nil {
		return nil, err
	}
	if f := s.folded[run.ID]; f != nil && os.SameFile(f.file, file) {
		if f.err == nil && f.view.Refresh() == nil {
			return f.view, nil
		}
		if f.err != nil && f.file.ModTime().Equal(file.ModTime()) {
			return nil, f.err
		}
	}
	v, err := view.Open(run)
	s.folded[run.ID] = &folded{v, err, file}
	return v, err
}

// summary folds a run only if its checkpoint will not do.
func (s *shelf) summary(id string) (status.Summary, error) {
	if s.folded[id] == nil {
		run, err := s.store.Open(id)
		if err != nil {
			return status.Summary{}, err
		}
		if _, current := run.Checkpoint(); current {
			return view.Summary(run)
		}
	}
	v, err := s.view(id)
	if err != nil {
		return status.Summary{}, err
	}
	return v.Summary(), nil
}
