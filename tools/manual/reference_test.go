package main

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestReferenceIsCurrent(t *testing.T) {
	committed, err := os.ReadFile("../../" + referencePath)
	if err != nil || string(committed) != reference(programs()) {
		t.Errorf("%s is out of date (%v); run `go run ./tools/manual`", referencePath, err)
	}
}

var flagName = regexp.MustCompile("`--([a-z0-9-]+)")

// flagsByCommand reads the page as a user would, following its pointers.
func flagsByCommand(page string) map[string][]string {
	found, described := map[string][]string{}, map[string][]string{}
	var command, heading, source string
	for line := range strings.Lines(page) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "## "):
			command = line[len("## "):]
		case strings.HasPrefix(line, "| `--"):
			name := flagName.FindStringSubmatch(line)[1]
			found[command] = append(found[command], name)
			described[command+heading] = append(described[command+heading], name)
		case strings.HasPrefix(line, "| "):
			heading = strings.Trim(line, "| ")
		case strings.HasPrefix(line, "It takes these flags of ["):
			source = line[strings.Index(line, "[")+1 : strings.Index(line, "]")]
		case strings.HasPrefix(line, "- "):
			group, names, _ := strings.Cut(line[len("- "):], ": ")
			for _, name := range described[source+group] {
				if names == "all of them" || strings.Contains(names, "`--"+name+"`") {
					found[command] = append(found[command], name)
				}
			}
		}
	}
	return found
}

func TestEveryCommandLeadsToExactlyItsFlags(t *testing.T) {
	page := reference(programs())
	found := flagsByCommand(page)
	var check func(*cobra.Command)
	check = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			if !cmd.IsAvailableCommand() {
				continue
			}
			want := map[string]bool{}
			cmd.Flags().VisitAll(func(f *pflag.Flag) {
				if !f.Hidden && f.Name != "help" {
					want[f.Name] = true
				}
			})
			got, names := slices.Sorted(slices.Values(found[cmd.CommandPath()])), slices.Sorted(maps.Keys(want))
			if !slices.Equal(got, names) {
				t.Errorf("for %s the page gives\n%v, want\n%v", cmd.CommandPath(), got, names)
			}
			check(cmd)
		}
	}
	for _, root := range programs() {
		check(root)
	}
	for _, shared := range []string{"max-pivots", "build", "prices", "on-keep"} {
		if n := strings.Count(page, "| `--"+shared+" "); n != 1 {
			t.Errorf("--%s is described %d times", shared, n)
		}
	}
}
