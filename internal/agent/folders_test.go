package agent_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
)

func folderWith(t *testing.T, files map[string]string) *gittest.Repo {
	folder := gittest.At(t, t.TempDir())
	for name, content := range files {
		folder.Write(name, content)
	}
	return folder
}

// opened returns the values that an agent gets for a flag, when the named programs are installed beside it.
func opened(t *testing.T, flag string, req agent.Request, programs ...string) []string {
	var log strings.Builder
	req.Log = &log
	env := standIn(t, `while [ $# -gt 0 ]; do [ "$1" != `+flag+` ] || echo "$2"; shift; done`, programs...)
	ask(t, open(t, run.Agent{Name: programs[0]}, env), req)
	return strings.FieldsFunc(log.String(), func(r rune) bool { return r == '\n' })
}

func TestCodexWritesOnlyToTheCachesOfInstalledTools(t *testing.T) {
	home := folderWith(t, map[string]string{"notes/notes.md": "", "go/pkg/mod/x": ""})
	home.Write("goenv", "GOCACHE="+home.Path("built")+"\n")
	req := agent.Request{
		Writable: []string{home.Path("notes")}, Readable: []string{home.Path("go")},
		Env: []string{"HOME=" + home.Dir, "GOENV=" + home.Path("goenv"), "UV_CACHE_DIR=relative"},
	}
	want := []string{home.Path("notes"), home.Path("built"), home.Path(".npm")}
	if got := opened(t, "--add-dir", req, "codex", "go", "npm", "uv"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	req.ReadOnly = true
	if got := opened(t, "--add-dir", req, "codex", "go"); len(got) > 0 {
		t.Errorf("a read-only call may write to %q", got)
	}
}

func TestOnlyTheProjectsDependenciesAreOpened(t *testing.T) {
	home := folderWith(t, map[string]string{
		"go/pkg/mod/x": "", ".cargo/registry/src/x": "", ".cargo/credentials.toml": "", "env/lib/python3.12/x": "", ".ssh/key": "", "app/node_modules/x": "",
	})
	project := folderWith(t, map[string]string{"crates/a/Cargo.toml": "", "bench.py": ""})
	must(t, os.Symlink(home.Path("app/node_modules"), project.Path("node_modules")))
	must(t, os.Symlink(home.Path(".ssh"), project.Path("vendor")))
	req := agent.Request{Dir: project.Dir, Env: []string{"HOME=" + home.Dir, "VIRTUAL_ENV=" + home.Path("env")}}
	want := []string{home.Path(".cargo/registry/src"), home.Path("env/lib/python3.12"), home.Path("app/node_modules")}
	if got := opened(t, "--include-directories", req, "gemini"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInstructionsFollowImportsInsideTheFolder(t *testing.T) {
	top := folderWith(t, map[string]string{
		"outside.md":            "Outside.",
		"repo/CLAUDE.md":        "\ufeff@AGENTS.md\r\n@../outside.md @link.md @missing.md `x @code.md ` me@code.md\n```\n@code.md\n```\n",
		"repo/AGENTS.md":        `First. See @docs/my\ style.md, and @CLAUDE.md.`,
		"repo/docs/my style.md": "Second. @more.md",
		"repo/docs/more.md":     "Third.",
		"repo/code.md":          "Quoted.",
	})
	must(t, os.Symlink(top.Path("outside.md"), top.Path("repo/link.md")))
	var log strings.Builder
	play(t, "claude", `while [ "$1" != --append-system-prompt-file ]; do shift; done; cat "$2"`, agent.Request{Dir: top.Path("repo"), Log: &log})
	for words, want := range map[string]int{"First.": 1, "Second.": 1, "Third.": 1, "Outside.": 0, "Quoted.": 0} {
		if strings.Count(log.String(), words) != want {
			t.Errorf("want %q %d times in:\n%s", words, want, &log)
		}
	}
}

func TestAdviceFitsTheCall(t *testing.T) {
	codex := open(t, run.Agent{Name: "codex"}, standIn(t, "", "codex"))
	if got := codex.Advised(agent.Request{Prompt: "Go.\n"}); !strings.HasPrefix(got, "Go.\n\n") || !strings.Contains(got, "loopback") {
		t.Errorf("got %q", got)
	}
	if got := codex.Advised(agent.Request{Prompt: "Look.", ReadOnly: true}); got != "Look." {
		t.Errorf("a read-only call got %q", got)
	}
}
