// Package sha gives the hashes of commits a type, so that the compiler tells them
// from refs, paths and the hashes of trees.
package sha

import "strings"

// Commit is the hash of a commit, or "" for none. One that was read from a file
// may be anything, so it must be Valid before it becomes an argument of git.
type Commit string

// Valid reports whether c is a whole SHA-1 or SHA-256 hash.
func (c Commit) Valid() bool {
	return (len(c) == 40 || len(c) == 64) && strings.Trim(string(c), "0123456789abcdef") == ""
}
