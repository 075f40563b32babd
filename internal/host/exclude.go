package host

import "path/filepath"

// Exclude keeps the named run files out of `git status`.
func Exclude(s *Site, names ...string) error {
	var patterns []string
	for _, name := range names {
		if rel, err := filepath.Rel(s.Root(), s.Path(name)); err == nil && filepath.IsLocal(rel) {
			patterns = append(patterns, "/"+filepath.ToSlash(rel))
		}
	}
	return s.Repo.Exclude(patterns...)
}
