// Package lens knows the four ways in which a prompt is refined, and checks in
// a lens's reply what a program can check. It is pure.
package lens

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
)

// Name is a lens.
type Name string

// The lenses, in their default order.
const (
	Grounding   Name = "repo-grounding"
	Clarity     Name = "clarity-ac"
	Sizing      Name = "sizing"
	Adversarial Name = "adversarial"
)

// All returns the lenses in their default order.
func All() []Name { return []Name{Grounding, Clarity, Sizing, Adversarial} }

// ParseList reads names that commas separate. repo and clarity are short names.
func ParseList(list string) ([]Name, error) {
	short := map[Name]Name{"repo": Grounding, "clarity": Clarity}
	var names []Name
	for word := range strings.SplitSeq(list, ",") {
		name := Name(strings.ToLower(strings.TrimSpace(word)))
		if long, ok := short[name]; ok {
			name = long
		}
		if !slices.Contains(All(), name) {
			return nil, fmt.Errorf("%q is not a lens; choose from repo-grounding, clarity-ac, sizing and adversarial", word)
		}
		names = append(names, name)
	}
	return names, nil
}

// ForRound returns the lens of a round, counted from 1. Adversarial follows the list.
func ForRound(list []Name, round int) Name {
	if round > len(list) {
		return Adversarial
	}
	return list[round-1]
}

// Purpose says what the lens is asked to do.
func (n Name) Purpose() string {
	return map[Name]string{
		Grounding:   "Tie the request to this repository's files and conventions.",
		Clarity:     "Turn what is implied into acceptance criteria that can be checked.",
		Sizing:      "Fit the work to the size caps, or split it.",
		Adversarial: "Look for ways in which the work could pass and still be wrong.",
	}[n]
}

// Join lists lenses for a reader.
func Join(names []Name) string { return strings.Join(text.Strings(names), ", ") }
