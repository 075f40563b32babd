package cli

import (
	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/autoresearch"
)

func (app *App) autoresearchCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "autoresearch COMMAND",
		GroupID: groupSetUp,
		Short:   "Keep records as the autoresearch tool does, with its flags and JSON",
		// That tool has its own grammar, help and exit codes.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			tool := autoresearch.Tool{Stdout: app.Stdout, Stderr: app.Stderr, Dir: app.Dir, Environ: app.Environ, Version: version()}
			return exit(tool.Run(cmd.Context(), args))
		},
	}
}
