// Package skills installs the short guides through which coding agents call
// hone. All of them come from one template.
//
// A file that hone writes ends in a digest of itself. hone replaces or removes
// a file only while that digest holds, so it needs no list of what it
// installed, and never destroys another's skill or the user's edits.
package skills

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/text/textfile"
)

const (
	fileName = "SKILL.md"
	// maxSize is far beyond any skill of hone's. A larger file is someone else's.
	maxSize = 1 << 20
)

// Outcome is what became of one skill in one folder.
type Outcome string

// The last three leave the file as it was.
const (
	Installed Outcome = "installed"
	Updated   Outcome = "updated"
	Removed   Outcome = "removed"
	Current   Outcome = "current"
	Edited    Outcome = "edited"  // hone wrote it, and someone has changed it since
	Foreign   Outcome = "foreign" // someone else's skill, or a link, has the name
)

// Change reports on one skill in one folder.
type Change struct {
	Skill  string   `json:"skill"`
	Agents []string `json:"agents"`
	// Path is the skill's file or, when Foreign, whatever is in its way.
	Path    string  `json:"path"`
	Outcome Outcome `json:"outcome"`
	// Diff leads from the file that was there to this hone's: applied when
	// Updated, and withheld when Edited. It is not safe for a terminal.
	Diff string `json:"diff,omitempty"`
}

// Install writes each skill that is absent or out of date.
func Install(folders []Folder) ([]Change, error) {
	return visit(folders, func(s slot) (Outcome, error) {
		if s.state == absent {
			return Installed, textfile.Write(s.path, []byte(s.want))
		}
		return s.refresh()
	})
}

// Update refreshes the skills that hone has installed, and adds none. It
// reports nothing if there are none.
func Update(folders []Folder) ([]Change, error) {
	return visit(folders, func(s slot) (Outcome, error) {
		if s.state == absent || s.state == foreign {
			return "", nil
		}
		return s.refresh()
	})
}

// Uninstall removes the skills that hone installed and nobody edited.
func Uninstall(folders []Folder) ([]Change, error) {
	return visit(folders, func(s slot) (Outcome, error) {
		switch s.state {
		case absent, foreign:
			return "", nil
		case edited:
			return Edited, nil
		default:
			err := os.Remove(s.path)
			_ = os.Remove(filepath.Dir(s.path)) // stays if the user keeps something there
			return Removed, err
		}
	})
}

// visit acts on every skill in every folder, and goes on after a failure.
func visit(folders []Folder, act func(slot) (Outcome, error)) (changes []Change, failures error) {
	for _, folder := range folders {
		for _, name := range Names {
			var outcome Outcome
			s, err := inspect(folder, name)
			if err == nil {
				outcome, err = act(s)
			}
			failures = errors.Join(failures, err)
			if err != nil || outcome == "" {
				continue
			}
			change := Change{Skill: name, Agents: folder.Agents, Path: s.path, Outcome: outcome}
			if outcome == Updated || outcome == Edited {
				change.Diff = udiff.Unified(s.path, s.path, s.have, s.want)
			}
			changes = append(changes, change)
		}
	}
	return changes, failures
}

type state int

const (
	absent state = iota
	intact
	edited
	foreign
)

// slot is the place of one skill, and what is there.
type slot struct {
	path       string
	state      state
	have, want string
}

func inspect(folder Folder, name string) (slot, error) {
	s := slot{path: filepath.Join(folder.Path, name, fileName), state: foreign, want: Text(name)}
	// A user may link the whole folder, as dotfile managers do; a repository may not.
	if link := host.Link(cmp.Or(folder.project, folder.Path), s.path); link != "" {
		s.path = link
		return s, nil
	}
	info, err := os.Lstat(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		if rival := folder.rival(name); rival != "" {
			s.path = rival
		} else {
			s.state = absent
		}
		return s, nil
	}
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return s, err
	}
	s.have, err = textfile.Read(s.path, maxSize)
	if errors.Is(err, fs.ErrPermission) {
		return s, err
	}
	// What is not text has no seal.
	if ours, unchanged := unseal(s.have); unchanged {
		s.state = intact
	} else if ours {
		s.state = edited
	}
	return s, nil
}

func (s slot) refresh() (Outcome, error) {
	switch {
	case s.state == foreign:
		return Foreign, nil
	case s.state == edited:
		return Edited, nil
	case digest(s.have) == digest(s.want):
		return Current, nil
	}
	return Updated, textfile.Write(s.path, []byte(s.want))
}
