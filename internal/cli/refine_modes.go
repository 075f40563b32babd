package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/cli/skills"
	"github.com/hone/hone/internal/refine/autospec"
	"github.com/hone/hone/internal/text"
)

// runMode runs a prompt such as " Update " or "stop --immediate" as the command
// that it spells, since a skill passes its whole request as one argument.
func runMode(refine *cobra.Command, args []string) (isMode bool, err error) {
	words := strings.Fields(strings.ToLower(strings.Join(args, " ")))
	if len(words) == 0 {
		return false, nil
	}
	if slices.ContainsFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "--") }) {
		return false, nil
	}
	for _, mode := range refine.Commands() {
		if mode.Name() == words[0] {
			if refine.Flags().Changed("dry-run") {
				return true, usagef("`hone refine %s` has no dry run, so nothing was done. Leave out --dry-run to go ahead", mode.Name())
			}
			if err := mode.ParseFlags(words[1:]); err != nil {
				return true, usage(err)
			}
			mode.SetContext(refine.Context())
			return true, mode.RunE(mode, nil)
		}
	}
	return false, nil
}

func (app *App) refineStopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop",
		Short: "End every --continue loop after its iteration",
		Long: "Write autospec's stop flags in ~/.autospec. Every --continue loop of yours ends at its\n" +
			"next iteration boundary until they are cleared. `hone stop` ends one run, sooner.",
		Args: cobra.NoArgs,
	}
	var immediate, resume, show bool
	cmd.Flags().Bool("graceful", false, "write stop.flag (the default)")
	cmd.Flags().BoolVar(&immediate, "immediate", false, "write refine-loop-stop.flag too")
	cmd.Flags().BoolVar(&show, "status", false, "list the flags that are set")
	cmd.Flags().BoolVar(&resume, "resume", false, "clear both flags")
	app.addJSONFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("graceful", "immediate", "status", "resume")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := app.site(cmd.Context())
		if err != nil {
			return err
		}
		flags := autospec.StopFlags{Home: s.Getenv("HOME")}
		if resume {
			err = flags.Clear()
		} else if !show {
			host, _ := os.Hostname() // it is only a note to the reader
			err = flags.Raise(immediate, cmp.Or(s.Getenv("USER"), "unknown")+"@"+host, time.Now())
		}
		if err != nil {
			return err
		}
		raised := flags.Raised()
		if app.asJSON {
			return app.printJSON(map[string][]string{"flags": append([]string{}, raised...)})
		}
		if len(raised) == 0 {
			app.sayf("No stop flag is set.")
			return nil
		}
		fmt.Fprintln(app.Stdout, text.Plain(strings.Join(raised, "\n")))
		app.sayf("Loops end at their next iteration boundary. `hone refine stop --resume` clears the flags.")
		return nil
	}
	return cmd
}

func (app *App) refineUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Refresh hone's installed skills, and show the difference",
		Long:  "Bring the skills that `hone skills install` wrote up to date with this hone.\nNothing is downloaded.",
		Args:  cobra.NoArgs,
	}
	app.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		folders, err := app.skillFolders(cmd.Context(), false)
		if err != nil {
			return usage(err)
		}
		if project, err := app.skillFolders(cmd.Context(), true); err == nil {
			folders = append(folders, project...)
		}
		changes, err := skills.Update(folders)
		if len(changes) == 0 && err == nil {
			app.sayf("Self-update: no installed copy of autospec-refine found; run `hone skills install` first.")
		}
		err = errors.Join(err, app.printSkills(changes))
		for _, change := range changes {
			if change.Diff != "" && !app.asJSON {
				fmt.Fprint(app.Stdout, "\n"+text.Plain(change.Diff))
			}
		}
		app.sayf("\nThe skills come with the program. To upgrade that, and then them:\n" +
			"  go install github.com/hone/hone/cmd/hone@latest && hone refine update")
		return err
	}
	return cmd
}
