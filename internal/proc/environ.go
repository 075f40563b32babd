package proc

import (
	"slices"
	"strings"
)

// Environ is an environment, as NAME=VALUE. The last entry for a name wins.
type Environ []string

// Get returns a variable's value, or "" if it is not set.
func (e Environ) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Without returns a copy that lacks the named variables. A name that ends in *
// stands for all that begin with the rest of it.
func (e Environ) Without(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(names, func(pattern string) bool {
			prefix, open := strings.CutSuffix(pattern, "*")
			return name == pattern || open && strings.HasPrefix(name, prefix)
		})
	})
}
