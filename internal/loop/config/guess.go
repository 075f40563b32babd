package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/run"
)

// project is what a kind of repository usually measures and tests with.
type project struct{ marker, metric, verify, guard string }

var projects = []project{
	{"go.mod", "ns/op", "go test -run '^$' -bench . ./...", "go test ./..."},
	{"Cargo.toml", "time", "cargo bench", "cargo test"},
	{"package.json", "wall", "npm run bench", "npm test"},
	{"pyproject.toml", "wall", "python -m pytest -q", "python -m pytest -q"},
	{"Makefile", "wall", "make bench", "make test"},
}

// Guess suggests a value for a missing setting, or "". The user confirms it.
func (s *Settings) Guess(root, name string) string {
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(root, name))
		return err == nil
	}
	switch name {
	case "direction":
		metric := strings.ToLower(s.c.Metric)
		for _, word := range []string{"cover", "accura", "score", "throughput", "/s", "ops", "qps", "rps", "pass", "recall"} {
			if strings.Contains(metric, word) {
				return run.Higher
			}
		}
		return run.Lower
	case "scope":
		for _, folder := range []string{"src", "lib", "internal"} {
			if exists(folder) {
				return folder
			}
		}
		return "."
	}
	for _, p := range projects {
		if exists(p.marker) {
			return map[string]string{"metric": p.metric, "verify": p.verify, "guard": p.guard}[name]
		}
	}
	return ""
}
