package agent

import (
	"os"
	"path/filepath"
	"slices"
)

// writable returns the folders outside the workspace that the agent may change.
func (c *call) writable() []string {
	if c.ReadOnly {
		return nil
	}
	return spellings(c.Writable)
}

// readable returns the folders outside the workspace that the agent may only read.
func (c *call) readable() []string {
	folders := slices.Concat(c.Readable, c.env.with(c.Env...).sources(c.Dir))
	if c.ReadOnly {
		folders = append(folders, c.Writable...)
	}
	return spellings(folders)
}

// spellings returns the folders that exist, both as they were named and with
// their links resolved. Agents differ on which of the two they check.
func spellings(folders []string) []string {
	both := realFolders(folders)
	for _, folder := range folders {
		if folder = filepath.Clean(folder); slices.Contains(both, resolved(folder)) && !slices.Contains(both, folder) {
			both = append(both, folder)
		}
	}
	return both
}

// realFolders returns each of the folders that exist once, with its links resolved.
func realFolders(folders []string) []string {
	var found []string
	for _, folder := range folders {
		folder = resolved(folder)
		if info, err := os.Stat(folder); err == nil && info.IsDir() && !slices.Contains(found, folder) {
			found = append(found, folder)
		}
	}
	return found
}

// resolved follows the links in a path. It is empty unless the path is absolute and exists.
func resolved(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	target, _ := filepath.EvalSymlinks(path)
	return target
}
