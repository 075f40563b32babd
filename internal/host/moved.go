package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hone/hone/internal/run/store"
)

// FormerPlaces returns the run as it was known before its repository was moved.
// Workspaces and approvals go by a run's path, so those of each place stay behind.
// A copy of the run that is still there is no former place.
//
// Every run has an approval that names its folder. Unlike the run's own files,
// that is out of the reach of whoever wrote the repository.
func (s *Site) FormerPlaces(stored *store.Run) (places []*store.Run) {
	here, _ := os.Stat(stored.Dir) // if it has gone too, no folder is the same
	for _, dir := range s.Trust().Subjects() {
		if filepath.Base(dir) != stored.ID || dir == stored.Dir {
			continue
		}
		if there, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || os.SameFile(here, there) {
			places = append(places, &store.Run{ID: stored.ID, Dir: dir})
		}
	}
	return places
}
