package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

func (app *App) addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&app.asJSON, "json", false, "print the result as JSON")
}

// printResult writes to stdout: v with --json, and otherwise the words.
func (app *App) printResult(v any, words string) error {
	if app.asJSON {
		return app.printJSON(v)
	}
	_, err := io.WriteString(app.Stdout, words)
	return err
}

func (app *App) printJSON(v any) error { return text.WriteJSON(app.Stdout, v, "") }

func (app *App) sayf(format string, args ...any) {
	fmt.Fprintln(app.Stderr, run.Advise(app.subject, fmt.Sprintf(format, args...)))
}

// sayEach gives each message a line of its own, after a label such as "warning".
func (app *App) sayEach(label string, messages ...string) {
	for _, message := range messages {
		app.sayf("%s: %s", label, text.Plain(message))
	}
}
