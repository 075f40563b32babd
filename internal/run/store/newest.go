package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run/journal"
)

// Newest returns the id of the run that a command means without --run: the most
// recently created that passes the test. A part stands for the run that it
// belongs to, which is the one that the user started, if that passes too.
//
// The test also sees runs whose journal is damaged. They have no Header.
func (s Store) Newest(test func(*Run) bool) (string, error) {
	ids, err := s.List()
	if err != nil {
		return "", err
	}
	for _, id := range ids {
		for _, candidate := range slices.Compact([]string{WholeID(id), id}) {
			if !slices.Contains(ids, candidate) {
				continue
			}
			stored := &Run{ID: candidate, Dir: filepath.Join(s.Dir, candidate)}
			stored.Header, _ = journal.ReadHeader(stored.Journal())
			if test(stored) {
				return candidate, nil
			}
		}
	}
	return "", fmt.Errorf("%w: nothing has been run here yet; start with `hone run`, or try `hone demo`", ErrNotFound)
}

// Any is the test of Newest that every run passes.
func Any(*Run) bool { return true }

const partMark = "--"

// PartID returns the id of a run that another run starts as a part of its work.
func PartID(whole, part string) string { return whole + partMark + part }

// WholeID returns the id of the run that a part belongs to, and any other id as it is.
func WholeID(id string) string {
	whole, _, _ := strings.Cut(id, partMark)
	return whole
}

// IsPart reports whether id is that of a part of the given run.
func IsPart(id, whole string) bool { return id != whole && WholeID(id) == whole }

// Parts returns the ids of a run's parts, newest first.
func (s Store) Parts(whole string) ([]string, error) {
	ids, err := s.List()
	return slices.DeleteFunc(ids, func(id string) bool { return !IsPart(id, whole) }), err
}
