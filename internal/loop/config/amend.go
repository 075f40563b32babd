package config

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
)

// fixed are the settings that say how a run begins and where it writes, and so cannot be amended.
var fixed = []string{"from", "include-dirty", "background", "seed", "progress-every", "log", "lessons", "ideas"}

// Amendments returns run's flags, less those that cannot be amended. They only
// note what is typed, since the contract that it applies to is not known yet.
func Amendments(typed contract.Settings) (groups []option.Group) {
	for _, g := range New().Groups {
		flags := pflag.NewFlagSet(g.Name, pflag.ContinueOnError)
		flags.SortFlags = false
		g.Flags.VisitAll(func(f *pflag.Flag) {
			if !slices.Contains(fixed, f.Name) {
				f.Value, f.DefValue = noted{f.Name, f.Value.Type(), typed}, ""
				flags.AddFlag(f)
			}
		})
		groups = append(groups, option.Group{Name: g.Name, Flags: flags})
	}
	return groups
}

type noted struct {
	name, kind string
	typed      contract.Settings
}

func (n noted) Type() string   { return n.kind }
func (n noted) String() string { return "" }

// Set takes an empty value to mean the setting's default.
func (n noted) Set(value string) error {
	values := n.typed[n.name]
	if value != "" {
		values = append(values, value)
	}
	n.typed[n.name] = values
	return nil
}

// Amend returns c with some settings replaced. One without a value goes back to its default.
func Amend(c contract.Contract, changes contract.Settings) (contract.Contract, error) {
	s := New()
	s.c, s.review, s.tune = c, c.Review, c.TuneTrials > 0
	changed := func(name string) bool { _, is := changes[name]; return is }
	// Another agent knows nothing of this one's models and arguments.
	if replacesAgent(c.Agent, changes) {
		s.c.Agent = run.Agent{}
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if slices.Contains(fixed, name) {
			continue
		}
		if err := s.Replace(name, changes[name]); err != nil {
			return c, err
		}
	}

	next := s.c
	if missing := next.Missing(); len(missing) > 0 {
		return c, fmt.Errorf("a run cannot do without its %s, which has no default; give it a value", missing[0])
	}
	if err := option.ResolveAgent(&next.Agent); err != nil {
		return c, err
	}
	if changed("tune") && !s.tune {
		next.TuneTrials = 0
	} else if s.tune && next.TuneTrials == 0 {
		next.TuneTrials = defaultTuneTrials
	}
	// As for a new run, a time limit lifts the limit on pivots.
	if next.Caps.Duration > 0 && c.Caps.Duration == 0 && !changed("max-pivots") {
		next.MaxPivots = 0
	}
	next.Review = s.review
	if len(changes["review"]) == 0 && (changed("review") || reviewsByDefault(next) != reviewsByDefault(c)) {
		next.Review = reviewsByDefault(next)
	}
	return next, next.Validate()
}

// replacesAgent is false for another command in place of a command, which may well take the same arguments.
func replacesAgent(was run.Agent, changes contract.Settings) bool {
	name := cmp.Or(changes["agent"]...)
	if name != "" && name != was.Name {
		return true
	}
	command, changed := changes["agent-cmd"]
	return changed && (cmp.Or(command...) == "" || was.Command == "")
}

// SourceOf returns the settings file as it stands, for a contract to remember. path is as for Load.
func SourceOf(root, path string) (contract.Source, *Settings, error) {
	s := New()
	if path != "" {
		path, _ = filepath.Abs(path) // loading reports what is wrong with it
	}
	err := s.Load(root, path)
	return contract.Source{Path: path, Values: s.Filed()}, s, err
}

// Edits returns the settings that read otherwise in the file now than they did.
func Edits(was, now contract.Source) contract.Settings {
	edits := contract.Settings{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(was.Values)), slices.Collect(maps.Keys(now.Values))) {
		if !slices.Equal(was.Values[name], now.Values[name]) && !slices.Contains(fixed, name) {
			edits[name] = now.Values[name]
		}
	}
	return edits
}
