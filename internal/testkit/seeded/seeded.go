// Package seeded makes the property tests of a package that imports it draw the
// same cases in every run. To search further, pass -rapid.seed 0 -rapid.checks N.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // declares the flag
)

// The command line is parsed later, and still wins.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
