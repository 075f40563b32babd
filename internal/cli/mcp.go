package cli

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/mcp"
	"github.com/hone/hone/internal/run/store"
)

func (app *App) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mcp",
		GroupID: groupSetUp,
		Short:   "Let a coding agent start and follow runs, over MCP",
		Long: "Serve the tools start, compare, status, log, show, steer, amend and stop on stdio.\n" +
			"An agent can start only a hone.yaml that you approved with `hone approve`.",
		Example: "  claude mcp add hone -- hone mcp",
		Args:    cobra.NoArgs,
	}
	dir := cmd.Flags().String("dir", "", "serve the repository at this `path` (default the working folder)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		*dir = app.absolute(cmp.Or(*dir, "."))
		if info, err := os.Stat(*dir); err != nil || !info.IsDir() {
			return usagef("%s is not a folder; give --dir the path of a repository", *dir)
		}
		if app.Terminal {
			app.sayf("Waiting for an MCP client on stdin. An agent starts this; see `hone mcp --help`.")
		}
		// Stdout carries the protocol and nothing else.
		quiet := &App{Stdout: io.Discard, Stderr: io.Discard, Dir: *dir, Environ: app.Environ}
		server := &mcp.Server{Dir: *dir, Environ: app.Environ, Version: version(), Launch: quiet.launchOrphan}
		return server.Serve(cmd.Context(), app.Stdin, app.Stdout)
	}
	return cmd
}

// launchOrphan starts an approved contract in the background. It detaches
// twice, because some clients end every descendant of their servers.
func (app *App) launchOrphan(ctx context.Context, s *host.Site, c contract.Contract) (*store.Run, error) {
	stored, err := loopdrive.Create(ctx, s, c, c.Grants())
	if err != nil {
		return nil, err
	}
	return stored, app.detach(stored, "--background")
}
