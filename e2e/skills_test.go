package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hone/hone/internal/cli"
	"github.com/hone/hone/internal/cli/skills"
	loopconfig "github.com/hone/hone/internal/loop/config"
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

func TestSkillsNameOnlyWhatHoneHas(t *testing.T) {
	t.Parallel()
	call := regexp.MustCompile("(?m)(?:`|^ +)hone ([a-z]+(?: update| stop)?)([^`\n]*)")
	for _, name := range skills.Names {
		for _, m := range call.FindAllStringSubmatch(skills.Text(name), -1) {
			cmd, _, err := (&cli.App{}).Root().Find(strings.Fields(m[1]))
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			for word := range strings.FieldsSeq(m[2]) {
				if flag, ok := strings.CutPrefix(word, "--"); ok && flag != "help" && cmd.Flags().Lookup(flag) == nil {
					t.Errorf("%s: hone %s has no %s", name, m[1], word)
				}
			}
		}
	}
	example := regexp.MustCompile("(?s)```yaml\n(.*?) *```").FindStringSubmatch(skills.Text("autoresearch"))[1]
	given := loopconfig.New()
	err := given.Apply("hone.yaml", example)
	if err == nil {
		_, err = given.Contract()
	}
	if err != nil {
		t.Errorf("the example contract: %v", err)
	}
}
