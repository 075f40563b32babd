package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/skills"
)

func TestSkillsInstallAndUninstall(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	hermes := t.TempDir()
	p.env = append(p.env, "HERMES_HOME="+hermes)
	edited := filepath.Join(p.home, ".claude/skills/autoresearch/SKILL.md")
	p.hone("skills", "install").exits(0, edited, ".agents/skills/refine-iteratively/SKILL.md", hermes+"/skills/autospec-refine/SKILL.md")
	if err := os.WriteFile(edited, []byte(skills.Text("autoresearch")+"Mine.\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	r := p.hone("skills", "uninstall", "--json").exits(0, `"outcome":"edited"`, "left alone")
	equal(t, "removed", strings.Count(r.stdout, `"outcome":"removed"`), 8)

	p.hone("skills", "install", "--project", "--agent", "codex").exits(0)
	equal(t, "checkout", p.Git("status", "--porcelain"), "?? .agents/")
	p.hone("skills", "install", "--agent", "emacs").exits(2, "choose from claude")
	p.hone("skills", "instal").exits(2)
}
