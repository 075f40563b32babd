package agent

import (
	"fmt"
	"strings"
)

// overrides are the variables that choose the agent, strongest first.
var overrides = []string{"HONE_AGENT", "AUTOSPEC_HANDOFF_DISPATCHER_KIND"}

// Detect names the agent to use when the user has named none: the one in an
// override variable, else an installed one that has a folder in HOME, else the
// first on PATH. An override is never passed over for another agent.
func Detect(env []string) (name string, err error) {
	name, _, err = detect(env)
	return name, err
}

func detect(env environ) (name, foundBy string, err error) {
	for _, variable := range overrides {
		name := strings.TrimSpace(env.get(variable))
		if name == "" {
			continue
		}
		a := named(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), "-cli"), "-code"))
		if a == nil {
			return name, variable, nil // for Open to judge
		}
		if env.lookPath(a.name) == "" {
			return "", "", fmt.Errorf("%w: %s names %s, which is not on PATH; install it with `%s`, or unset the variable",
				ErrNotFound, variable, a.name, a.install)
		}
		return a.name, variable, nil
	}

	var best *adapter
	bestRank := 0
	for _, a := range known {
		if rank, by := a.evidence(env); rank > bestRank {
			best, bestRank, foundBy = a, rank, by
		}
	}
	if best == nil {
		var choices strings.Builder
		for _, a := range known {
			fmt.Fprintf(&choices, "\n  %-9s %s", a.name, a.install)
		}
		return "", "", fmt.Errorf("%w on PATH; install one of these, or name any program with --agent-cmd:%s", ErrNotFound, &choices)
	}
	return best.name, foundBy, nil
}

// evidence ranks the signs that the user works with this agent. Folders outlive
// an uninstall, so without the program the rank is 0.
func (a *adapter) evidence(env environ) (rank int, foundBy string) {
	switch {
	case env.lookPath(a.name) == "":
		return 0, ""
	case env.hasFolder(a.mount):
		return 3, "~/" + a.mount
	case env.hasFolder(a.home):
		return 2, "~/" + a.home
	}
	return 1, "PATH"
}
