// Command manual generates the reference material of hone and hone-cluster from their command trees.
// Run it from the repository's root.
//
//	go run ./tools/manual          rewrites docs/reference.md
//	go run ./tools/manual FOLDER   writes man pages and shell completions there
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/hone/hone/internal/cli"
	"github.com/hone/hone/internal/cluster"
)

const referencePath = "docs/reference.md"

func programs() []*cobra.Command {
	return []*cobra.Command{new(cli.App).Root(), cluster.Root(new(cli.App))}
}

func main() {
	var err error
	if len(os.Args) > 1 {
		for _, root := range programs() {
			err = errors.Join(err, writeExtras(root, os.Args[1]))
		}
	} else {
		err = os.WriteFile(referencePath, []byte(reference(programs())), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func writeExtras(root *cobra.Command, dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root.DisableAutoGenTag = true
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "hone", Manual: "hone manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, root.Name()+".bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, root.Name()+".zsh")),
		root.GenFishCompletionFile(filepath.Join(completions, root.Name()+".fish"), true),
	)
}
