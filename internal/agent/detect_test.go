package agent_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/run"
)

// machine returns an environment with the given programs and folders in HOME.
func machine(t *testing.T, script, programs, folders string) []string {
	home := t.TempDir()
	for folder := range strings.FieldsSeq(folders) {
		must(t, os.MkdirAll(filepath.Join(home, folder), 0o700))
	}
	return append(standIn(t, script, strings.Fields(programs)...), "HOME="+home)
}

func TestDetect(t *testing.T) {
	for _, c := range []struct{ programs, folders, variables, want string }{
		{"pi codex", "", "", "codex"},
		{"claude pi", ".pi", "", "pi"},
		{"claude codex", ".claude .codex", "", "claude"},
		{"claude codex", ".claude .codex/prompts", "", "codex"},
		{"gemini", ".claude/skills", "", "gemini"},
		{"claude codex", ".claude", "AUTOSPEC_HANDOFF_DISPATCHER_KIND=codex", "codex"},
		{"claude codex", ".codex", "AUTOSPEC_HANDOFF_DISPATCHER_KIND=Claude-Code", "claude"},
		{"pi codex", "", "HONE_AGENT=pi AUTOSPEC_HANDOFF_DISPATCHER_KIND=codex", "pi"},
		{"pi", "", "HONE_AGENT=", "pi"},
		{"pi", "", "HONE_AGENT=acp:Mine", "acp:Mine"},
		{"pi", "", "HONE_AGENT=codex", ""},
		{"", ".claude/skills", "", ""},
	} {
		got, err := agent.Detect(append(machine(t, "", c.programs, c.folders), strings.Fields(c.variables)...))
		if got != c.want || (c.want == "") != errors.Is(err, agent.ErrNotFound) || err != nil && !strings.Contains(err.Error(), "npm install") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestRelativePathIsNotSearched(t *testing.T) {
	bin := strings.TrimPrefix(standIn(t, "", "claude")[0], "PATH=")
	t.Chdir(bin)
	if name, err := agent.Detect([]string{"PATH=.::"}); !errors.Is(err, agent.ErrNotFound) {
		t.Errorf("got %q, %v", name, err)
	}
}

func TestOpen(t *testing.T) {
	env := standIn(t, "", "pi")
	for name, want := range map[string]error{
		"pi": nil, "acp:pi --acp": nil, "acp:X=1 pi": nil, "acp:exec pi": nil,
		"codex": agent.ErrNotFound, "acp:absent --acp": agent.ErrNotFound,
		"clod": agent.ErrUnknown, "": agent.ErrUnknown, "cmd": agent.ErrUnknown, "acp: ": agent.ErrUnknown,
	} {
		if _, err := agent.Open(run.Agent{Name: name}, env); !errors.Is(err, want) {
			t.Errorf("Open(%q) = %v, want %v", name, err, want)
		}
	}
}

func TestSurvey(t *testing.T) {
	env := machine(t, `case $0 in
		*codex) echo 'codex-cli 99.0.1';;
		*opencode) echo 1.17.19;;
		*gemini) echo 0.9.0;;
		*hermes) echo 'Hermes v0.18.9';;
		*pi) echo 'node: not found' >&2; exit 127;;
	esac`, "codex opencode gemini pi hermes", ".claude .gemini")
	want := []struct{ name, version, foundBy, problem string }{
		{"claude", "", "~/.claude", "not on PATH"},
		{"codex", "99.0.1", "PATH", ""},
		{"opencode", "1.17.19", "PATH", ""},
		{"gemini", "0.9.0", "~/.gemini", "older than 0.72.0"},
		{"pi", "", "PATH", "node: not found"},
		{"hermes", "0.18.9", "PATH", "older than"},
	}
	got := agent.Survey(t.Context(), env)
	if len(got) != len(want) {
		t.Fatalf("got %+v", got)
	}
	for i, f := range got {
		w, problems := want[i], strings.Join(f.Problems, "\n")
		if f.Name != w.name || f.Version != w.version || f.FoundBy != w.foundBy || f.Default != (w.name == "gemini") ||
			!strings.Contains(problems, w.problem) || (problems == "") != (w.problem == "") {
			t.Errorf("got %+v, want %+v", f, w)
		}
	}

	got = agent.Survey(t.Context(), append(standIn(t, ""), "HONE_AGENT=clod"))
	if len(got) != 1 || got[0].Default || got[0].FoundBy != "HONE_AGENT" || len(got[0].Problems) != 1 {
		t.Errorf("with a misspelt override: %+v", got)
	}
}

func TestSurveyCountsPatchReleases(t *testing.T) {
	got := agent.Survey(t.Context(), standIn(t, "echo '2.1.99 (Claude Code)'", "claude"))
	if len(got) != 1 || len(got[0].Problems) != 1 || !strings.Contains(got[0].Problems[0], got[0].Least) {
		t.Errorf("got %+v", got)
	}
}
