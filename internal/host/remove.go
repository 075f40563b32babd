package host

import (
	"io/fs"
	"os"

	"github.com/hone/hone/internal/run/store"
)

// RemoveWorkspaces deletes a run's trees. A resume makes them again.
func RemoveWorkspaces(s *Site, stored *store.Run) error {
	dir := stored.Workspaces(s.Home)
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// Some tools, Go among them, leave folders that are not writable.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700) // RemoveAll reports what stays
		}
		return nil
	})
	return os.RemoveAll(dir)
}
