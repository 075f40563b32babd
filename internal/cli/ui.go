package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/view/dashboard"
)

func (app *App) uiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "ui", GroupID: groupFollow, Short: "Follow, review, steer and amend runs in a browser",
		Long: "Serve a dashboard of the runs here on 127.0.0.1, and print its address. The\n" +
			"address holds a token: whoever has it can read, stop and steer every run, drop its\n" +
			"keeps, retry its attempts and add ideas. Changing a contract takes `hone amend`.",
		Args: cobra.NoArgs,
	}
	runID := addRunFlag(cmd)
	port := cmd.Flags().Uint16("port", 0, "the `port` to listen on (default any free one)")
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer release()
		s, err := app.site(ctx)
		if err == nil && *runID != "" {
			_, err = s.Runs().Open(*runID)
		}
		if err != nil {
			return err
		}
		server, err := dashboard.Listen(ctx, s, int(*port))
		if err != nil {
			return usage(err)
		}
		app.sayf("The dashboard is at this address until you press Ctrl-C, which stops no run.")
		url := server.URL(*runID)
		if err := app.printResult(map[string]string{"url": url}, url+"\n"); err != nil {
			return err
		}
		return server.Serve(ctx)
	}
	return cmd
}
