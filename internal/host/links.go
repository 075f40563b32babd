package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Link returns the symbolic link, if any, on the way from root down to path.
// Whoever wrote a project could have aimed such a link anywhere. Root itself,
// and what lies outside it, are the user's own choice and do not count.
func Link(root, path string) string {
	for ; path != filepath.Clean(root) && Within(root, path); path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return path
		}
	}
	return ""
}

// CheckWay refuses a path that has a [Link], or that ends in anything but a
// regular file. The file need not exist.
func CheckWay(root, path string) error {
	if link := Link(root, path); link != "" {
		return fmt.Errorf("%s is a link, and hone follows none inside a project; remove it", link)
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("a file is in the place of the folder %s; remove it", filepath.Dir(path))
	case err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file, so hone leaves it alone; remove it, or name another", path)
	}
	return nil
}
