// Package demo holds the project that "hone demo" improves: a slab allocator whose heap is larger
// than it needs to be. It is written in POSIX shell builtins, so it runs wherever hone does, and
// its metric is exact, so no gain in the demo is noise.
package demo

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
)

//go:embed workload
var embedded embed.FS

// A Spec is the run that improves the workload.
type Spec struct {
	Goal       string
	Metric     string
	Direction  string // lower or higher
	Verify     string
	Guard      string
	Scope      []string
	Iterations int
}

// Create writes the workload into dir, which it makes if need be. It overwrites nothing.
func Create(dir string) (Spec, error) {
	workload, err := fs.Sub(embedded, "workload")
	if err == nil {
		err = os.CopyFS(dir, workload)
	}
	if err != nil {
		return Spec{}, fmt.Errorf("write the demo into %s: %w", dir, err)
	}
	return Spec{
		Goal:       "Fit the cache's items into a smaller heap",
		Metric:     "heap",
		Direction:  "lower",
		Verify:     "sh bench.sh",
		Guard:      "sh test.sh",
		Scope:      []string{"slab.sh"},
		Iterations: 20,
	}, nil
}
