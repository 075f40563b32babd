package text

import (
	"regexp"
	"sync"
)

// LazyRegexp compiles a pattern on first use, to keep hone's start-up short.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
