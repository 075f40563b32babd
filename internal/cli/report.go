package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
	"github.com/hone/hone/internal/view"
	"github.com/hone/hone/internal/view/report"
)

func (app *App) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "report", GroupID: groupDeliver, Short: "Write a run up as a page, a pull request description or a chart",
		Long: "Write a run up. The report goes to --output, or else to stdout; a page or a\n" +
			"chart that would land in a terminal goes to hone-RUN.html or hone-RUN.svg.",
		Example: "  hone report -o night.html\n  hone report --format md | gh pr edit --body-file -",
		Args:    cobra.NoArgs,
	}
	format := cmd.Flags().String("format", "", "html, md or svg (default the ending of --output, or html)")
	output := cmd.Flags().StringP("output", "o", "", "the `file` to write, or - for stdout")
	return app.viewing(cmd, func(ctx context.Context, s *host.Site, v *view.View, _ []string) error {
		byEnding := map[string]string{".md": "md", ".svg": "svg"}[strings.ToLower(filepath.Ext(*output))]
		format, path := cmp.Or(*format, byEnding, "html"), *output
		content, err := renderReport(ctx, report.Of(s, v), format)
		if err != nil {
			return err
		}
		write := textfile.WriteOutput
		if path == "" && format != "md" && app.TerminalOut && !app.asJSON {
			path, write = "hone-"+v.Run.ID+"."+format, textfile.Write
		}
		result := map[string]string{"run_id": v.Run.ID, "format": format}
		if path == "" || path == "-" {
			result["content"] = content
		} else {
			path = app.absolute(path)
			if err := write(path, []byte(content)); err != nil {
				return usage(err)
			}
			result["path"], content = path, text.Plain(path)+"\n"
		}
		return app.printResult(result, content)
	})
}

func renderReport(ctx context.Context, run *report.Run, format string) (_ string, err error) {
	var b bytes.Buffer
	switch format {
	case "md":
		return run.Markdown(), nil
	case "html":
		err = run.HTML(ctx, &b)
	case "svg":
		err = run.SVG(&b)
	default:
		err = usagef("--format is html, md or svg, not %q", format)
	}
	if errors.Is(err, report.ErrNoChart) {
		err = usage(err)
	}
	return b.String(), err
}
