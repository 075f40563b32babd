// Package autospec is what hone knows of the autospec suite: where its skill is
// installed, how each coding agent is made to run it, and its stop flags.
//
// Only the user's own installation counts. A skill in the repository could be
// anyone's.
package autospec

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text/textfile"
)

// ErrUnavailable means that nothing here can run /autospec. Programs look for its text.
var ErrUnavailable = errors.New("code_health:loop_handoff_no_dispatcher_for_harness")

const (
	kindVariable  = "AUTOSPEC_HANDOFF_DISPATCHER_KIND"
	maxSkillBytes = 1 << 20
)

// harnesses are the agents that can run autospec, in order of preference.
var harnesses = []string{"claude", "codex", "opencode"}

// Install is autospec as one agent has it.
type Install struct {
	// Harness is the agent's name, and File the skill.
	Harness, File string
	// trigger makes the agent load File by itself. Without one, hone passes it on.
	trigger string
}

// installs lists where each agent may have autospec. What works was found by
// running them: Codex expands $name but no /name in a prompt, and OpenCode's
// --command would run any !`command` that stands in the prompt.
func installs(getenv func(string) string) []Install {
	probe := getenv("AUTOSPEC_HARNESS_PROBE_ROOT")
	home := cmp.Or(probe, getenv("HOME"))
	folder := func(variable, fallback string) string {
		if dir := getenv(variable); dir != "" && probe == "" {
			return dir
		}
		return filepath.Join(home, fallback)
	}
	claude, codex := folder("CLAUDE_CONFIG_DIR", ".claude"), folder("CODEX_HOME", ".codex")
	opencode, shared := folder("XDG_CONFIG_HOME", ".config")+"/opencode", filepath.Join(home, ".agents")
	const skill = "/skills/autospec/SKILL.md"
	return []Install{
		{"claude", claude + skill, "/autospec"},
		{"claude", claude + "/commands/autospec.md", "/autospec"},
		{"codex", codex + skill, "$autospec"},
		{"codex", shared + skill, "$autospec"},
		{"codex", codex + "/prompts/autospec.md", ""},
		{"opencode", opencode + "/agent/autospec.md", ""},
		{"opencode", opencode + "/agents/autospec.md", ""},
		{"opencode", opencode + "/commands/autospec.md", ""},
		{"opencode", opencode + skill, ""},
		{"opencode", shared + skill, ""},
	}
}

// Find returns the installation to hand off to: that of the agent which the
// override variable names, else of preferred, else of any agent that onPath
// finds. The skill must be there, because an agent without it would take
// "/autospec" for prose and start editing the user's checkout.
func Find(getenv func(string) string, preferred string, onPath func(program string) bool) (Install, error) {
	candidates := harnesses
	if kind := strings.ToLower(strings.TrimSpace(getenv(kindVariable))); kind != "" {
		candidates = []string{strings.TrimSuffix(strings.TrimSuffix(kind, "-cli"), "-code")}
	} else if slices.Contains(harnesses, preferred) {
		candidates = append([]string{preferred}, harnesses...)
	}
	for _, harness := range candidates {
		for _, install := range installs(getenv) {
			if install.Harness != harness || !filepath.IsAbs(install.File) {
				continue
			}
			if info, err := os.Stat(install.File); err == nil && info.Mode().IsRegular() && onPath(harness) {
				return install, nil
			}
		}
	}
	who := "no claude, codex or opencode on PATH has the autospec skill"
	if len(candidates) == 1 {
		who = fmt.Sprintf("%s names %s, which is not on PATH or lacks the autospec skill", kindVariable, candidates[0])
	}
	return Install{}, fmt.Errorf("%w: %s.\nInstall it and run `hone resume`, or refine with --to task", ErrUnavailable, who)
}

// Message returns what makes the agent run autospec on a prompt, unattended.
func (i Install) Message(prompt string, autonomous bool) (string, error) {
	if autonomous {
		prompt = "--autonomous " + prompt
	}
	if i.trigger != "" {
		return i.trigger + " " + prompt, nil
	}
	skill, err := textfile.Read(i.File, maxSkillBytes)
	return fmt.Sprintf("These are the instructions of the autospec skill, from %s:\n\n%s\n\n---\n\nFollow them for this invocation:\n\n/autospec %s",
		i.File, strings.TrimSpace(skill), prompt), err
}

// Arguments returns those that open the agent's own interface on a prompt.
func (i Install) Arguments(prompt string) []string {
	message := i.trigger + " " + prompt
	if i.trigger == "" { // the skill may be too long for an argument
		message = fmt.Sprintf("Read %s, and follow it for this invocation:\n\n/autospec %s", i.File, prompt)
	}
	if i.Harness == "opencode" {
		return []string{"--prompt", message}
	}
	return []string{"--", message}
}
