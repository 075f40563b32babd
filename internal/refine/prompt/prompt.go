// Package prompt writes what a lens is told. Every part has its own allowance, so
// a prompt stays bounded. It is pure.
package prompt

import (
	_ "embed"
	"strings"

	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// Allowances of a lens's prompt, in bytes. The project's notes are given whole.
const (
	specBytes   = 40 << 10
	memoryBytes = 10 << 10
	commitBytes = 12 << 10
)

//go:embed lens.tmpl
var refineSource string

var render = markdown.Templates(refineSource, nil)

// Lens is what one call of a lens is told.
type Lens struct {
	Name lens.Name
	// Prompt is the one to refine, and Original what it was before any lens.
	Prompt, Original string
	// Goal is the operator's request, when Original was harvested from work on it.
	Goal                   string
	Notes, Specs, Memories []text.File
	Commits                string
	Steering               []string
	// Rejected is the lens's first reply, and Problems what is wrong with it.
	Rejected string
	Problems []lens.Problem
}

// Text returns the prompt for the call.
func (l Lens) Text() (string, error) {
	l.Specs, l.Memories = text.Share(l.Specs, specBytes), text.Share(l.Memories, memoryBytes)
	l.Commits = text.Share([]text.File{{Text: l.Commits}}, commitBytes)[0].Text
	data := struct {
		Lens
		Words, Files, Lines int
	}{l, lens.MaxWords, lens.MaxFiles, lens.MaxOutlineLines}
	var prompt strings.Builder
	for _, part := range []string{"opening", string(l.Name), "material"} {
		filled, err := render(part, data)
		if err != nil {
			return "", err
		}
		prompt.WriteString(filled)
	}
	return prompt.String(), nil
}
