// Command hone-cluster runs hone's metric loop on many machines, through a
// Temporal server. It is apart from hone so that hone starts quickly.
package main

import (
	"os"

	"github.com/hone/hone/internal/cluster"
)

func main() { os.Exit(cluster.Main()) }
