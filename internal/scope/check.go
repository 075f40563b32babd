package scope

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Limits on one attempt. Every attempt in scope is stored in the user's
// repository, so these bound how much a run can add to it.
const (
	MaxFiles = 2000     // files added, changed or deleted
	MaxBytes = 10 << 20 // growth of all files together
)

// Status is what happened to a path. A rename is a deletion and an addition.
type Status string

// The statuses of a Change.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Deleted  Status = "deleted"
)

// Mode is a file's type as git records it; zero stands for an absent file.
type Mode uint32

// The modes that git knows, and one for everything that it cannot store.
const (
	Regular    Mode = 0o100644
	Executable Mode = 0o100755
	Symlink    Mode = 0o120000
	Repository Mode = 0o160000
	Special    Mode = 0o010000 // a pipe, socket or device
)

// Change is one path that differs from the attempt's base.
type Change struct {
	Path             string
	Status           Status
	OldMode, NewMode Mode
	LinkTarget       string // when NewMode is Symlink
	OldSize, Size    int64
}

// The reasons of a Violation.
const (
	OutOfScope  = "out_of_scope"
	Suppression = "suppression"
)

// Violation is why an attempt is discarded unmeasured.
type Violation struct {
	Reason string `json:"reason"`
	Path   string `json:"path"`
	// Detail is one sentence for the agent. It names the path, quoted.
	Detail string `json:"detail"`
}

func violation(reason, file, predicate string) *Violation {
	return &Violation{Reason: reason, Path: file, Detail: fmt.Sprintf("%q %s.", file, predicate)}
}

// Refusal returns an out-of-scope violation whose sentence is file, then predicate.
func Refusal(file, predicate string) *Violation { return violation(OutOfScope, file, predicate) }

// Check returns the first change that the rules or the limits refuse, or nil.
func (r Rules) Check(changes []Change) *Violation {
	var growth int64
	for i, c := range changes {
		growth += max(c.Size-c.OldSize, 0)
		why := r.refuse(c)
		switch {
		case why != "":
		case i == MaxFiles:
			why = fmt.Sprintf("is one of %d changed files; an attempt may change at most %d", len(changes), MaxFiles)
		case growth > MaxBytes:
			why = fmt.Sprintf("takes the attempt past the %d MB that it may add", MaxBytes>>20)
		default:
			continue
		}
		return Refusal(c.Path, why)
	}
	return nil
}

func (r Rules) refuse(c Change) string {
	if why := r.closed(c.Path, c.Status); why != "" {
		return why
	}
	switch {
	case c.OldMode == Repository:
		return "is a submodule, and changes to submodules cannot be kept"
	case c.NewMode == Repository:
		return "is a nested git repository"
	case c.NewMode == Special:
		return "is not a regular file"
	case c.Status == Modified && c.OldMode != c.NewMode && (!r.Housekeeping || c.OldMode == Symlink || c.NewMode == Symlink):
		return fmt.Sprintf("changed its mode from %o to %o; only contents may change", c.OldMode, c.NewMode)
	case c.Status == Added && HoldsSecrets(c.Path) && !slices.Contains(r.Allow, c.Path):
		return "looks like a file of secrets and is never recorded"
	case c.NewMode == Symlink && !r.linkStaysInScope(c.Path, c.LinkTarget):
		return fmt.Sprintf("is a symbolic link to %q, which is outside the scope", c.LinkTarget)
	}
	return ""
}

// linkStaysInScope accepts ".." only at the start of a target. After a name it
// could follow another link, and then the text says nothing of where it leads.
func (r Rules) linkStaysInScope(link, target string) bool {
	rest := strings.TrimPrefix(target, "./")
	for strings.HasPrefix(rest, "../") {
		rest = rest[len("../"):]
	}
	if path.IsAbs(target) || slices.Contains(strings.Split(rest, "/"), "..") {
		return false
	}
	resolved := path.Join(path.Dir(link), target)
	return resolved != "." && !strings.HasPrefix(resolved, "../") && r.closed(resolved, Modified) == ""
}
