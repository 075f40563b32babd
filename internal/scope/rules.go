// Package scope decides which changes an attempt may make.
//
// It is pure: paths, changes and patches come in as values. Paths are relative
// to the repository's root and use slashes. Where rules disagree the stricter
// one wins, so nothing that Allow says can reopen a forbidden or frozen file.
package scope

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Values of Rules.Tests. The empty string freezes every test.
const (
	TestsNew = "new"
	TestsAll = "all"
)

// Rules are the limits of one run.
//
// An entry of Allow or Forbid is a file, a folder or a glob (*, **, ?, [], {}),
// counted from the root. An entry without a slash allows only at the root, but
// forbids at any depth: a misread entry errs towards protecting a file.
type Rules struct {
	Allow             []string `json:"allow,omitempty"`
	Forbid            []string `json:"forbid,omitempty"`
	Tests             string   `json:"tests,omitempty"`
	AllowSuppressions bool     `json:"allow_suppressions,omitempty"`
	// Housekeeping lets .gitignore and executable bits change. That is safe only
	// where nothing is measured against an incumbent.
	Housekeeping bool `json:"housekeeping,omitempty"`
	// Frozen holds the yardstick's exact paths. They win over Allow.
	Frozen []string `json:"frozen,omitempty"`
}

// Validate reports the first entry that cannot mean a path in the repository.
func (r Rules) Validate() error {
	if r.Tests != "" && r.Tests != TestsNew && r.Tests != TestsAll {
		return fmt.Errorf("--allow-tests takes new or all, not %q", r.Tests)
	}
	return cmp.Or(validate("--scope", r.Allow), validate("--forbid", r.Forbid))
}

func validate(flag string, entries []string) error {
	for _, entry := range entries {
		switch {
		case strings.TrimSpace(entry) == "":
			return fmt.Errorf("%s is empty; give a path, or . for the whole repository", flag)
		case path.IsAbs(entry) || strings.HasPrefix(entry, "~/"):
			return fmt.Errorf("%s %q is absolute; give it relative to the repository's root", flag, entry)
		case slices.Contains(strings.Split(entry, "/"), ".."):
			return fmt.Errorf("%s %q contains \"..\"; give it relative to the repository's root", flag, entry)
		case !doublestar.ValidatePattern(entry):
			return fmt.Errorf("%s %q is not a valid glob; close its [ or {, or escape it with a backslash", flag, entry)
		}
	}
	return nil
}

// Editable returns those of the tracked files that an agent may edit.
func (r Rules) Editable(files []string) []string {
	return r.open(files, Modified)
}

// Targets returns the tracked files that stand for what an agent may change: those
// that it may edit or, where it may only add tests, the tests that they would join.
func (r Rules) Targets(files []string) []string {
	if editable := r.Editable(files); len(editable) > 0 {
		return editable
	}
	return r.open(files, Added)
}

// open returns those of files that may have a change with this status.
func (r Rules) open(files []string, status Status) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return r.closed(file, status) != "" })
}

// NamedTests returns the test files that Allow opens by naming each. It cannot tell
// a file without an extension from a folder, and leaves those out.
func (r Rules) NamedTests() []string {
	return slices.DeleteFunc(slices.Clone(r.Allow), func(entry string) bool {
		file := path.Clean(entry)
		return isGlob(entry) || path.Ext(entry) == "" || !LooksLikeTest(file) && !configuresChecks(file) || r.closed(file, Modified) != ""
	})
}

// Unmatched returns the entries of Allow that match none of the tracked files.
func (r Rules) Unmatched(files []string) []string {
	return slices.DeleteFunc(slices.Clone(r.Allow), func(entry string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return covers(entry, file) })
	})
}

// closed says why file may not be changed, as the rest of a sentence that
// starts with its name, or returns "".
func (r Rules) closed(file string, status Status) string {
	switch {
	case steersGit(file) && (!r.Housekeeping || path.Base(file) != ".gitignore" || steersGit(path.Dir(file))):
		return "controls what git records and can never be changed"
	case slices.Contains(r.Frozen, file):
		return "is part of the measurement and is frozen"
	case slices.ContainsFunc(r.Forbid, func(entry string) bool { return forbids(entry, file) }):
		return "is forbidden"
	case slices.ContainsFunc(r.Allow, func(entry string) bool { return path.Clean(entry) == file }):
		return ""
	case !slices.ContainsFunc(r.Allow, func(entry string) bool { return covers(entry, file) }):
		return "is outside the scope"
	case slices.Contains(SettingsFiles, file):
		return "configures this run and is frozen"
	case r.Tests == TestsAll:
		return ""
	case configuresChecks(file):
		return "configures tests or linters and is frozen"
	case !LooksLikeTest(file), r.Tests == TestsNew && status == Added:
		return ""
	case status == Added:
		return "looks like a test, benchmark or fixture, and none may be added"
	}
	return "looks like a test, benchmark or fixture and is frozen"
}

// covers reports whether entry matches file or a folder above it. The literal
// reading comes first, for names such as app/[id]/page.tsx.
func covers(entry, file string) bool {
	entry = path.Clean(entry)
	if entry == "." || entry == file || strings.HasPrefix(file, entry+"/") {
		return true
	}
	if !isGlob(entry) {
		return false
	}
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if doublestar.MatchUnvalidated(entry, file) {
			return true
		}
	}
	return false
}

func forbids(entry, file string) bool {
	anyDepth := !strings.Contains(strings.TrimSuffix(entry, "/"), "/")
	return covers(entry, file) || anyDepth && covers("**/"+entry, file)
}

func isGlob(s string) bool { return strings.ContainsAny(s, `*?[{\`) }
