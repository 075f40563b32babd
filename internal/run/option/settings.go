package option

import (
	"slices"

	"github.com/spf13/pflag"
)

// Group is a heading in --help and the flags under it.
type Group struct {
	Name  string
	Flags *pflag.FlagSet
}

// Settings are those of one kind of run. The flags are the one definition of each.
type Settings struct {
	// Groups hold the settings that can be typed.
	Groups []Group

	all      pflag.FlagSet
	fromFile []string
}

// Group adds a heading, and returns the place for its flags.
func (s *Settings) Group(name string) *pflag.FlagSet {
	f := pflag.NewFlagSet(name, pflag.ContinueOnError)
	f.SortFlags = false
	s.Groups = append(s.Groups, Group{name, f})
	return f
}

// All returns every setting, once the groups are complete. One that is added to it
// directly has no flag, and only a file can give it.
func (s *Settings) All() *pflag.FlagSet {
	if !s.all.HasFlags() {
		for _, g := range s.Groups {
			s.all.AddFlagSet(g.Flags)
		}
	}
	return &s.all
}

// Given reports whether a flag or the file gave the setting.
func (s *Settings) Given(name string) bool { return s.All().Changed(name) }

// FromFile reports whether the setting came from the file.
func (s *Settings) FromFile(name string) bool { return slices.Contains(s.fromFile, name) }

// Typed reports whether the setting was given, and not by the file.
func (s *Settings) Typed(name string) bool { return s.Given(name) && !s.FromFile(name) }
