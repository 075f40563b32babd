// Command hone lets a coding agent improve a git repository in bounded loops,
// and keeps only what holds up. Under the name autoresearch, it is that tool.
package main

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/cli"
)

func main() {
	if filepath.Base(os.Args[0]) == "autoresearch" {
		os.Args = slices.Insert(os.Args, 1, "autoresearch")
	}
	os.Exit(cli.Main())
}
