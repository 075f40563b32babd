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
	// err is why the journal could not be read when it was as described by file.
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
	f := s.folded[run.ID]
	same := f != nil && os.SameFile(f.file, file)
	switch {
	case same && f.err == nil:
		f.err = f.view.Refresh()
	case !same || !f.file.ModTime().Equal(file.ModTime()):
		f = &folded{}
		f.view, f.err = view.Open(run)
		if s.folded == nil {
			s.folded = map[string]*folded{}
		}
		s.folded[run.ID] = f
	}
	f.file = file
	return f.view, f.err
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
