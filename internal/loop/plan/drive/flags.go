package drive

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/secret"
)

// draftable are the settings that a draft may give, in the order they are
// written. They act only within a workspace. Hooks, paths in the checkout, the
// agent, the web and the limits are the user's alone to choose.
var draftable = []string{"goal", "metric", "direction", "verify", "guard", "profile", "setup", "build", "pattern", "constraint", "overlap", "scope", "allow-tests", "forbid"}

// Flags are settings as they would be typed: each flag's name, and its values.
// A switch has the value "true" or "false".
type Flags map[string][]string

func (f Flags) only(names ...string) Flags {
	kept := maps.Clone(f)
	maps.DeleteFunc(kept, func(name string, _ []string) bool { return !slices.Contains(names, name) })
	return kept
}

// Without returns f less the named settings.
func (f Flags) Without(names ...string) Flags {
	kept := maps.Clone(f)
	for _, name := range names {
		delete(kept, name)
	}
	return kept
}

// names puts the draftable settings first.
func (f Flags) names() []string {
	first := slices.DeleteFunc(slices.Clone(draftable), func(name string) bool { return len(f[name]) == 0 })
	return append(first, slices.Sorted(maps.Keys(f.Without(draftable...)))...)
}

// settings reads the flags as `hone run` will.
func (f Flags) settings() (*config.Settings, error) {
	s := config.New()
	for _, name := range f.names() {
		for _, value := range f[name] {
			if err := s.Set(name, value); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// Arguments returns the flags as one line for a shell. A secret is replaced by
// its variable, so that the line works and can still be shown.
func (f Flags) Arguments(masker *secret.Masker) string {
	masked := regexp.MustCompile(`\[masked (\w+)\]`)
	quote := func(value string) string {
		if hidden := masker.Mask(value); hidden != value {
			return masked.ReplaceAllString(text.ShellQuote(hidden), `'"$$$1"'`)
		}
		return text.ShellQuote(value)
	}
	var words []string
	for _, name := range f.names() {
		for _, value := range f[name] {
			switch {
			case name == "goal" && !strings.HasPrefix(value, "-"):
				words = append(words, quote(value))
			case value == "true" || value == "false":
				// The one form that both a switch and any other flag accept.
				words = append(words, "--"+name+"="+value)
			default:
				words = append(words, "--"+name, quote(value))
			}
		}
	}
	return strings.Join(words, " ")
}

// yaml returns the flags as a settings file.
func (f Flags) yaml() (string, error) {
	var file strings.Builder
	for _, name := range f.names() {
		var value any = f[name]
		if len(f[name]) == 1 {
			value = f[name][0]
		}
		if value == "true" && name == "overlap" {
			value = true
		}
		entry, err := yaml.Marshal(map[string]any{name: value})
		if err != nil {
			return "", err
		}
		file.Write(entry)
	}
	return file.String(), nil
}

// parseDraft reads a drafted settings file, and refuses what is not draftable.
func parseDraft(source []byte) (Flags, error) {
	decoded, err := text.Decode(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", settingsFile, err)
	}
	s := config.New()
	if err := s.Apply(settingsFile, text.Valid(decoded)); err != nil {
		return nil, err
	}
	f := Flags{}
	s.All().VisitAll(func(flag *pflag.Flag) {
		if list, ok := flag.Value.(pflag.SliceValue); ok && s.FromFile(flag.Name) {
			f[flag.Name] = list.GetSlice()
		} else if s.FromFile(flag.Name) {
			f[flag.Name] = []string{strings.TrimSpace(flag.Value.String())}
		}
	})
	if others := f.Without(draftable...).names(); len(others) > 0 {
		return nil, fmt.Errorf("%s sets %s, which only the user may choose; a draft may set %s",
			settingsFile, strings.Join(others, ", "), strings.Join(draftable, ", "))
	}
	// The goal is always the user's. The rest ends up in a line that the user copies.
	for _, name := range f.Without("goal").names() {
		if value := strings.Join(f[name], " "); strings.Contains(value, "\n") || text.Visible(value) != value {
			return nil, fmt.Errorf("in %s, %s must be one line of printable text; put a longer command in a script", settingsFile, name)
		}
	}
	return f, nil
}
