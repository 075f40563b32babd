package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/text"
)

const (
	helpWidth = 80
	// groupKey annotates a flag with its heading in --help.
	groupKey   = "hone-group"
	otherFlags = "Flags"
)

// addGroups adds flags to a command, each under its group's heading.
func addGroups(cmd *cobra.Command, groups ...option.Group) {
	cmd.Flags().SortFlags = false
	for _, g := range groups {
		g.Flags.VisitAll(func(f *pflag.Flag) {
			f.Annotations = map[string][]string{groupKey: {g.Name}}
			cmd.Flags().AddFlag(f)
		})
	}
}

// FlagGroups returns a command's visible flags by heading, in order.
func FlagGroups(cmd *cobra.Command) []option.Group {
	var groups []option.Group
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden || f.Name == "help" {
			return
		}
		name := otherFlags
		if names := f.Annotations[groupKey]; len(names) > 0 {
			name = names[0]
		}
		i := slices.IndexFunc(groups, func(g option.Group) bool { return g.Name == name })
		if i < 0 {
			i, groups = len(groups), append(groups, option.Group{Name: name, Flags: &pflag.FlagSet{}})
		}
		groups[i].Flags.AddFlag(f)
	})
	return groups
}

// printUsage keeps help short. A command with many groups of flags describes
// the first, and only names the others unless `--help --all` asks for more.
func printUsage(cmd *cobra.Command) error {
	w := cmd.OutOrStdout()
	if cmd.Runnable() {
		fmt.Fprintf(w, "Usage: %s\n", cmd.UseLine())
	} else {
		fmt.Fprintf(w, "Usage: %s COMMAND\n", cmd.CommandPath())
	}
	for _, g := range append(slices.Clone(cmd.Groups()), &cobra.Group{Title: "Commands"}) {
		heading := "\n" + g.Title + ":\n"
		for _, sub := range cmd.Commands() {
			if sub.GroupID == g.ID && sub.IsAvailableCommand() {
				fmt.Fprintf(w, "%s  %-13s %s\n", heading, sub.Name(), sub.Short)
				heading = ""
			}
		}
	}
	groups := FlagGroups(cmd)
	described := len(groups)
	if all := cmd.Flags().Lookup("all"); all != nil && all.Hidden && !all.Changed {
		described = 1
	}
	for _, g := range groups[:described] {
		fmt.Fprintf(w, "\n%s:\n%s", g.Name, g.Flags.FlagUsagesWrapped(helpWidth))
	}
	if cmd.Example != "" {
		fmt.Fprintf(w, "\nExample:\n%s\n", cmd.Example)
	}
	if described < len(groups) {
		fmt.Fprintf(w, "\nMore flags (`%s --help --all` describes them):\n", cmd.CommandPath())
		for _, g := range groups[described:] {
			fmt.Fprintln(w, flagNames(g))
		}
	}
	return nil
}

// shortenHelp gives a command the `--help --all` of printUsage.
func shortenHelp(cmd *cobra.Command) {
	cmd.Flags().Bool("all", false, "with --help, describe every flag")
	cmd.Flags().Lookup("all").Hidden = true
}

func flagNames(g option.Group) string {
	const indent = 13
	var names []string
	g.Flags.VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	heading := strings.ToLower(strings.Replace(g.Name, otherFlags, "other", 1))
	return fmt.Sprintf("  %-*s %s", indent-3, heading, text.Fill(strings.Join(names, " "), helpWidth-indent, strings.Repeat(" ", indent)))
}

// oneArgument refuses several arguments, which mean that the shell has split
// what, or one of the others, for want of quotes.
func oneArgument(what, others string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > 1 {
			return fmt.Errorf("the %s is one argument, but there are %d; put it, and each %s, in quotes", what, len(args), others)
		}
		return nil
	}
}
