// Package forbidden names the paths that a refinement never reads or writes:
// those that tend to hold secrets, git's own folder, and installed packages.
// Letter case does not count, and neither does a link with a harmless name.
package forbidden

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/scope"
)

// Code marks every violation, for programs that look for it.
const Code = "code_health:refine_path_violation"

// maxLinks is where Linux gives up too.
const maxLinks = 40

// Error is an attempt to use a forbidden path.
type Error struct{ Path string }

func (e Error) Error() string {
	return Code + " path=" + e.Path + "\nhone refine uses no path that is, or leads to, *.env, *.env.*, *.pem, *.key, " +
		"*credential*, *secret*, .git or node_modules; use another."
}

// Name reports whether a path is forbidden as it is written. It does no I/O.
func Name(path string) bool {
	// Through upper case, so that letters such as ſ fold as file systems fold them.
	for part := range strings.SplitSeq(strings.ToLower(strings.ToUpper(path)), "/") {
		switch ext := filepath.Ext(part); {
		case part == ".git", part == "node_modules", ext == ".env", ext == ".pem", ext == ".key", scope.HoldsSecrets(part):
			return true
		case strings.Contains(part, ".env."), strings.Contains(part, "credential"), strings.Contains(part, "secret"):
			return true
		}
	}
	return false
}

// Check returns an Error if the absolute path, or any link on the way along it,
// is forbidden. The path need not exist. The folders that hold base do not
// count, so a project may live in ~/secret-plans.
func Check(base, path string) error {
	realBase, err := filepath.EvalSymlinks(base)
	if err != nil {
		realBase = base
	}
	holdsBase := func(dir string) bool {
		return strings.HasPrefix(base+"/", dir+"/") || strings.HasPrefix(realBase+"/", dir+"/")
	}
	at, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0 && links <= maxLinks; {
		next := filepath.Join(at, rest[0])
		if Name(rest[0]) && !holdsBase(next) {
			return Error{strings.TrimPrefix(path, base+"/")}
		}
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		if filepath.IsAbs(target) {
			at = "/"
		}
		links, rest = links+1, append(strings.Split(target, "/"), rest...)
	}
	return nil
}
