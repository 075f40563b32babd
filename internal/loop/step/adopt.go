package step

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/host"
	loopconfig "github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/text"
)

// defaultCap bounds a state file that has no cap of its own.
const defaultCap = 20

func iterationsLeft(state *statefile.State) int {
	return cmp.Or(state.Count("iterations_cap"), defaultCap) - state.Count("stats.total_iterations")
}

// Settle deals with another tool's state that has no work left for hone. It
// returns nil for one that should be adopted.
func Settle(s *host.Site, state *statefile.State) (*Result, error) {
	decision, reason := state.Next(time.Now())
	if decision == statefile.AskHuman {
		// Where the trust gate raised the flag, an approval is the answer.
		if state.Text(refusedAt) != state.Text("stats.total_iterations") {
			return idle("the run needs a human; clear flags.needs_human to go on"), nil
		}
		lowered := state.Clone()
		lowered.Set(statefile.NeedsHuman, false)
		decision, reason = lowered.Next(time.Now())
	}
	if decision == statefile.Relaunch {
		if iterationsLeft(state) > 0 {
			return nil, nil
		}
		reason = "iteration_cap_reached"
	}
	return conclude(statefile.In(s.Root()), reason)
}

// conclude gives the state its final status and its archive copy, and reports it once.
func conclude(files statefile.Files, reason string) (*Result, error) {
	unlock, err := files.Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	state, err := files.Update(func(state *statefile.State) error {
		switch {
		case state.Finished():
		case state.Flag(statefile.StopRequested):
			state.Set("status", statefile.Stopped)
			state.Set(statefile.BackgroundActive, false)
		default:
			state.Finish(statefile.Completed)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if _, fresh, err := files.Archive(state); err != nil || !fresh {
		return idle("the run in " + statefile.StateName + " has ended; `hone init` starts a new one"), err
	}
	field := func(key string) string { return cmp.Or(text.Line(state.Text(key), 200), "-") }
	return &Result{Step: "report", Message: fmt.Sprintf(
		"Run %s is %s (%s). hone measured none of it.\nGoal: %s\nIterations: %s, of which %s kept\nBest: %s, from a baseline of %s",
		field("run_id"), field("status"), reason, field("goal"), field("stats.total_iterations"), field("stats.kept"), field("metric.best"), field("metric.baseline"),
	)}, nil
}

// Adopt gives the settings that no flag gave the values in another tool's state,
// and says what hone will do differently. Its iterations count against the cap.
// config is the settings file that will be loaded afterwards, as for Load.
func Adopt(s *host.Site, state *statefile.State, into *loopconfig.Settings, config string) (notes []string, wholeRepository bool, err error) {
	if labels := state.List("label_requirements.keep"); len(labels) > 0 {
		return nil, false, fmt.Errorf("%s requires the labels %s for a keep, which hone cannot measure; make the guard check them, and empty label_requirements.keep",
			statefile.StateName, text.Line(strings.Join(labels, " "), 200))
	}
	values := map[string][]string{
		"goal": {state.Text("goal")}, "metric": {state.Text("metric.name")}, "direction": {state.Text("metric.direction")},
		"verify": {state.Text("verify")}, "guard": {state.Text("guard")}, "iterations": {strconv.Itoa(iterationsLeft(state))},
		"scope": scopeOf(s, state.Text("scope")),
	}
	if deadline, timed := state.Deadline(); timed {
		values["duration"] = []string{max(time.Second, time.Until(deadline).Round(time.Second)).String()}
	}
	if len(values["scope"]) == 0 && !into.Given("scope") {
		file := loopconfig.New()
		if err := file.Load(s.Root(), config); err != nil {
			return nil, false, err
		}
		wholeRepository = !file.Given("scope")
		if wholeRepository {
			values["scope"] = []string{"."}
		}
	}
	for name, list := range values {
		if into.Given(name) {
			continue
		}
		for _, value := range list {
			if err := into.Set(name, value); err != nil {
				return nil, false, fmt.Errorf("%s: %w", statefile.StateName, err)
			}
		}
	}
	notes = []string{"Adopting " + statefile.StateName + ". The baseline is measured afresh."}
	if done := state.Count("stats.total_iterations"); done > 0 {
		notes[0] += fmt.Sprintf(" Its iterations so far, %d, count against its cap.", done)
	}
	if note := restartNote(state.Text("memory.hermes_phase")); note != "" {
		notes = append(notes, note)
	}
	for _, key := range []string{"stop_condition", "max_no_progress", "label_requirements.stop.0"} {
		if state.Text(key) != "" {
			notes = append(notes, "hone does not act on "+strings.TrimSuffix(key, ".0")+"; --target and --max-pivots end a run early.")
		}
	}
	return notes, wholeRepository, nil
}

// restartNote says why an iteration that another tool left half done is not carried on.
func restartNote(phase string) string {
	why := "that iteration has no attempt left to judge"
	switch phase {
	case "", "plan":
		return ""
	case "modify":
		why = "hone's agent plans from hone's own measurements. To have the plan in memory.hermes_plan tried, pass it to `hone steer`"
	case "verify", "decide":
		why = "the other tool made its change in your checkout, where hone cannot tell it from your own work. " +
			"The change stays there, unjudged; if it is committed or you pass --include-dirty, it is part of the baseline"
	}
	return fmt.Sprintf("Its next phase is %s, but hone starts at plan: %s.", text.Line(phase, 40), why)
}

// scopeOf splits a state's scope, which is free text, into paths.
func scopeOf(s *host.Site, scope string) []string {
	if strings.EqualFold(strings.TrimSpace(scope), statefile.WholeRepository) {
		return nil
	}
	if _, err := os.Lstat(s.Path(scope)); err == nil && scope != "" {
		return []string{scope}
	}
	var paths []string
	for word := range strings.FieldsSeq(scope) {
		word = strings.Trim(word, ",")
		if strings.Contains(word, "{") { // a glob's commas are its own
			paths = append(paths, word)
		} else {
			paths = append(paths, strings.FieldsFunc(word, func(r rune) bool { return r == ',' })...)
		}
	}
	return paths
}
