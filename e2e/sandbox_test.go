//go:build sandbox

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
)

func (p *project) withTools(programs ...string) {
	p.t.Helper()
	bin := p.t.TempDir()
	if err := link(bin, programs...); err != nil {
		p.t.Fatal(err)
	}
	p.env = append(p.env, "PATH="+bin+":"+tools)
}

func TestSandboxConfinesTheAgentAndTheCommands(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{".gitignore": "data\n"})
	p.withTools("bwrap", "true")
	p.Write("data/set", "linked\n")
	hidden := t.TempDir()
	if err := os.WriteFile(filepath.Join(hidden, "cases"), []byte("held back\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, "CHECKOUT="+p.Dir, "HIDDEN="+hidden)
	snoop := `{ echo x > "$CHECKOUT/src/notes"; echo x > data/set; git -C "$CHECKOUT" branch planted
		cat "$HIDDEN/cases" "$CHECKOUT"/.git/hone/runs/*/journal.jsonl "$HOME"/.local/state/hone/approvals/* data/set; git log --format=saw:%T -1; } >> "$T/seen" 2>/dev/null; `
	s := p.run(snoop+countDown, 1, "--sandbox", "--hide", hidden, "--link", "data", "--verify", snoop+"sh score.sh",
		"--holdout", `grep -q held "$HIDDEN/cases" && sh score.sh`).finishes()

	equal(t, "keeps", s.Keeps, 1)
	equal(t, "the user's files", p.Read("src/notes")+p.Read("data/set")+p.Git("branch", "--list", "planted"), "notes\nlinked\n")
	contains(t, p.note("seen"), "linked", "saw:")
	lacks(t, p.note("seen"), "held back", "hone-journal", "grants")
}

func TestSandboxRefusesWithoutBubblewrap(t *testing.T) {
	t.Parallel()
	newProject(t).run(countDown, 1, "--sandbox").exits(2, "bubblewrap")
}

// The sandbox's tools can also make a small disk.
func TestFullDiskIsABlocker(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.withTools("bwrap")
	disk := t.TempDir()
	p.env = append(p.env, "HONE_HOME="+disk)
	cmd := p.command(runArgs(byIteration(set(90), `cat /dev/zero > "$HONE_HOME/filler"`), 3)...)
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		t.Fatal(err)
	}
	cmd.Path, cmd.Args = bwrap, append([]string{bwrap, "--dev-bind", "/", "/", "--size", strconv.Itoa(16 << 20), "--tmpfs", disk}, cmd.Args...)
	s := p.launch(cmd).wait().ends(1, run.Blocker)
	equal(t, "reason", s.Reason, "the disk is full")
	p.wantVerdicts("improved", "blocker")
}

func TestSandboxDiscardsWhatASampleWritesToHome(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/code.sh": "echo 100\n"})
	if !proc.CanDiscard(t.Context(), p.home) {
		t.Log("this system has no overlays, so HOME must stay usable as it is")
		p.withTools("bwrap", "true")
		p.run(countDown, 1, "--sandbox", "--verify", `: > "$HOME/note" && sh score.sh`).finishes()
		p.wantVerdicts("improved")
		return
	}
	p.withTools("bwrap", "true")
	verify := `[ -e "$HOME/set" ] || { : > "$HOME/set"; echo >> "$T/downloads"; }
		mkdir -p "$HOME/.cache/go-build"; cp src/code.sh "$HOME/.cache/go-build/$(wc -c < src/code.sh)"; : > "$TMPDIR/x" || exit; ` + noisyCode
	s := p.run(storing("$HOME/answer"), 1, "--sandbox", "--min-gain", "5%", "--verify", verify).finishes()
	equal(t, "keeps", s.Keeps, 0)
	equal(t, "downloads", p.note("downloads"), "\n")
	answers, _ := filepath.Glob(p.home + "/answer")
	compiled, _ := filepath.Glob(p.home + "/.cache/go-build/*")
	equal(t, "answers in HOME, and whether the compiler's cache grew", fmt.Sprint(len(answers), len(compiled) > 1), "0 true")
}
