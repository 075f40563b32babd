// Package tune is the built-in proposer. It searches the values that a user marks with a comment:
//
//	const blockSize = 64 // hone:tune 8..1024 log
//
// It does no I/O and keeps no state: a proposal depends only on the files, the history and the seed.
// Writing a value changes no other byte of the file, and the result scans to the same keys.
package tune

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Marker is the word that marks a value in a comment.
const Marker = "hone:tune"

// MaxParams is the most values that a space may hold.
const MaxParams = 200

// A Param is one marked value.
type Param struct {
	Key  string // the path and the line's shape: stable when lines move or the value changes
	Name string // for people: blockSize
	Path string
	Line int

	domain domain
	site   site
}

// Values maps a [Param.Key] to the text of a literal.
type Values map[string]string

// A Space is every marked value of a tree, in order of path and position.
// It cannot be serialised: scan the files again instead.
type Space struct{ Params []Param }

// A Trial is one measured attempt, by the tuner or by anyone else.
// Its values may lack or exceed today's parameters.
type Trial struct {
	Values Values  `json:"values"`
	Loss   float64 `json:"loss"` // lower is better
	Failed bool    `json:"failed,omitempty"`
}

// Scan finds the markers in files, which maps paths to contents. Binary files and prose that
// only mentions the marker are passed over; a malformed marker is an error that names its line.
func Scan(files map[string][]byte) (Space, error) {
	var s Space
	for _, path := range slices.Sorted(maps.Keys(files)) {
		params, err := scanFile(path, files[path], MaxParams-len(s.Params))
		if err != nil {
			return Space{}, err
		}
		s.Params = append(s.Params, params...)
	}
	return s, nil
}

// Current returns the values that the files hold now.
func (s Space) Current() Values {
	v := make(Values, len(s.Params))
	for _, p := range s.Params {
		v[p.Key] = p.site.text
	}
	return v
}

// Apply writes v into files, which must be those that were scanned, and returns the ones that change.
func (s Space) Apply(files map[string][]byte, v Values) map[string][]byte {
	changed := map[string][]byte{}
	// Last to first, so that an edit moves no site that is still to be written.
	for _, p := range slices.Backward(s.changed(v)) {
		content, ok := changed[p.Path]
		if !ok {
			content = files[p.Path]
		}
		if p.site.end > len(content) || !bytes.Equal(content[p.site.start:p.site.end], []byte(p.site.text)) {
			continue
		}
		text := p.domain.source(v[p.Key], p.site)
		changed[p.Path] = slices.Concat(content[:p.site.start], []byte(text), content[p.site.end:])
	}
	return changed
}

// Describe says how v differs from the current values: "blockSize 64 → 128, rate 0.1 → 0.03".
func (s Space) Describe(v Values) string {
	const most = 8
	changed := s.changed(v)
	var parts []string
	for _, p := range changed[:min(most, len(changed))] {
		parts = append(parts, fmt.Sprintf("%s %s → %s", s.label(p), p.site.text, v[p.Key]))
	}
	if len(changed) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(changed)-most))
	}
	return cmp.Or(strings.Join(parts, ", "), "no change")
}

func (s Space) changed(v Values) []Param {
	return slices.DeleteFunc(slices.Clone(s.Params), func(p Param) bool {
		text, ok := v[p.Key]
		return !ok || text == p.site.text
	})
}

// label is the parameter's name, with its place when another parameter shares the name.
func (s Space) label(p Param) string {
	if slices.ContainsFunc(s.Params, func(q Param) bool { return q.Name == p.Name && q.Key != p.Key }) {
		return fmt.Sprintf("%s (%s:%d)", p.Name, p.Path, p.Line)
	}
	return p.Name
}
