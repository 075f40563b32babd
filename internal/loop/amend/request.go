// Package amend works out what a request to change a run means for its branch:
// which commits it will have, and which keeps it will lose. It makes commits, but
// moves no branch, runs none of the run's commands and records nothing.
package amend

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

// Request is what the user asked for. It holds changes, not their result, so it
// still means the same after a live run has kept more, or taken up another request.
type Request struct {
	Settings contract.Settings `json:"settings,omitempty"`
	// Source is set if the settings are the edits of a file.
	Source *contract.Source `json:"source,omitempty"`
	Drop   []int            `json:"drop,omitempty"`
	// Onto is the commit that OntoName stood for.
	Onto     sha.Commit  `json:"onto,omitempty"`
	OntoName string      `json:"onto_name,omitempty"`
	Try      *loop.Offer `json:"try,omitempty"`
	Ideas    []string    `json:"ideas,omitempty"`
}

// Grant returns the approval of exactly this encoded request. A request waits inside
// the repository, where an agent could write one, and it can loosen anything.
func Grant(encoded []byte) run.Grant {
	return run.Grant{Setting: "amendment", Value: fmt.Sprintf("%x", sha256.Sum256(encoded))}
}

// Decode returns a waiting request, if the user has approved it.
func Decode(encoded []byte, approved []run.Grant) (r Request, err error) {
	if !slices.Contains(approved, Grant(encoded)) {
		return r, errors.New("it was not made with `hone amend` on this machine")
	}
	err = json.Unmarshal(encoded, &r)
	return r, err
}
