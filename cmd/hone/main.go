// Command hone lets a coding agent improve a git repository in bounded loops,
// and keeps only what holds up.
package main

import (
	"os"

	"github.com/hone/hone/internal/cli"
)

func main() { os.Exit(cli.Main()) }
