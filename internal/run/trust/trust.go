// Package trust keeps the user's approvals, outside the repository that they
// are about. Anyone who can change a repository can change its hone.yaml, its
// state file and, in an archive, its .git, so a command from there runs only if
// it matches an approval byte for byte.
package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
)

const (
	version = 1
	maxFile = 4 << 20
)

// Approval is what the user approved for one subject.
type Approval struct {
	Version int `json:"version"`
	// Subject is a repository's root, for its settings file, or a run's folder.
	Subject string      `json:"subject"`
	Grants  []run.Grant `json:"grants"`
	// Settings is a digest of the settings file that the user saw with them.
	Settings string `json:"settings,omitempty"`
	// Amended means that flags or answers changed what the user saw, so the
	// file alone may allow more than they agreed to.
	Amended bool `json:"amended,omitempty"`
}

// Store holds approvals under hone's per-user folder.
type Store struct{ Home string }

func (s Store) path(subject string) string {
	return filepath.Join(s.Home, "approvals", store.Key(subject)+".json")
}

// Load returns the approval for subject, which is empty if there is none.
func (s Store) Load(subject string) (Approval, error) {
	path := s.path(subject)
	source, err := textfile.Read(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return Approval{Subject: subject}, nil
	}
	var a Approval
	if err == nil {
		err = json.Unmarshal([]byte(source), &a)
	}
	switch {
	case err != nil:
		return a, fmt.Errorf("the approval %s is unreadable (%w); delete it and run `hone approve`", path, err)
	case a.Version != version:
		return a, fmt.Errorf("the approval %s has format version %d, and this hone reads version %d; upgrade hone", path, a.Version, version)
	case a.Subject != subject:
		return Approval{Subject: subject}, nil
	}
	return a, nil
}

// Save replaces the approval for a.Subject.
func (s Store) Save(a Approval) error {
	a.Version = version
	data, err := json.MarshalIndent(a, "", "  ")
	if err != nil {
		return err
	}
	return textfile.Write(s.path(a.Subject), append(data, '\n'))
}

// Forget removes the approval for subject, if there is one.
func (s Store) Forget(subject string) error {
	if err := os.Remove(s.path(subject)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Subjects returns all that has an approval, passing over any that is unreadable.
func (s Store) Subjects() (subjects []string) {
	folder := filepath.Dir(s.path(""))
	entries, _ := os.ReadDir(folder) // no folder, no approvals
	for _, entry := range entries {
		var a Approval
		if source, err := textfile.Read(filepath.Join(folder, entry.Name()), maxFile); err == nil && json.Unmarshal([]byte(source), &a) == nil {
			subjects = append(subjects, a.Subject)
		}
	}
	return subjects
}

// Gap is a grant that is not approved.
type Gap struct {
	run.Grant
	// Approved is the text that was approved for the same setting, if any.
	Approved string
}

// Gate decides whether grants are approved.
type Gate struct {
	Stored []run.Grant
	// Stated maps a setting to the text that the operator gave for this call, as
	// with --approved-verify. It overrules what is stored.
	Stated map[string]string
}

// Gate collects the stored approvals of the subjects.
func (s Store) Gate(stated map[string]string, subjects ...string) (Gate, error) {
	g := Gate{Stated: stated}
	for _, subject := range subjects {
		a, err := s.Load(subject)
		if err != nil {
			return g, err
		}
		g.Stored = append(g.Stored, a.Grants...)
	}
	return g, nil
}

// Gaps returns the grants that the gate does not let through.
func (g Gate) Gaps(grants []run.Grant) []Gap {
	var gaps []Gap
	for _, grant := range grants {
		if stated := g.Stated[grant.Setting]; stated != "" {
			if stated != grant.Value {
				gaps = append(gaps, Gap{grant, stated})
			}
			continue
		}
		if slices.Contains(g.Stored, grant) {
			continue
		}
		gap := Gap{Grant: grant}
		for _, stored := range g.Stored {
			if stored.Setting == grant.Setting && !slices.Contains(grants, stored) {
				gap.Approved = stored.Value
			}
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

// Explain shows each gap, beside what was approved instead.
func Explain(gaps []Gap) string {
	var lines strings.Builder
	for _, gap := range gaps {
		fmt.Fprintf(&lines, "  %s\n    found:    %s\n", gap.Setting, text.Visible(gap.Value))
		if gap.Approved != "" {
			fmt.Fprintf(&lines, "    approved: %s\n", text.Visible(gap.Approved))
		}
	}
	return lines.String()
}
