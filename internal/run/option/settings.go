package option

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/text"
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

	all pflag.FlagSet
	// fromFile holds the values that the file gave, as they were written.
	fromFile map[string][]string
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
func (s *Settings) FromFile(name string) bool { return len(s.fromFile[name]) > 0 }

// Filed returns the values that came from the file, by setting.
func (s *Settings) Filed() map[string][]string { return s.fromFile }

// Replace gives a setting these values, whatever it had. With none it goes back to its default.
func (s *Settings) Replace(name string, values []string) error {
	f := s.All().Lookup(name)
	if f == nil {
		return fmt.Errorf("there is no setting %q", name)
	}
	switch v := f.Value.(type) {
	case pflag.SliceValue:
		return v.Replace(values)
	case interface{ clear() }:
		v.clear()
		if len(values) == 0 && f.DefValue == f.Value.String() {
			return nil
		}
	}
	if len(values) == 0 {
		values = []string{f.DefValue}
	}
	for _, value := range values {
		if err := f.Value.Set(value); err != nil {
			return fmt.Errorf("--%s cannot be %q: %w", name, text.Line(value, 60), err)
		}
	}
	return nil
}

// Typed reports whether the setting was given, and not by the file.
func (s *Settings) Typed(name string) bool { return s.Given(name) && !s.FromFile(name) }
