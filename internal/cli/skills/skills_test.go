package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func get(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

// userFolder returns a new home, and the agent's folder in it.
func userFolder(t *testing.T, agent string) (string, []Folder) {
	home := t.TempDir()
	return home, foldersOf(t, home, agent)
}

func foldersOf(t *testing.T, home, agent string) []Folder {
	folders, err := UserFolders(func(name string) string { return map[string]string{"HOME": home}[name] })
	must(t, err)
	folders, err = For(folders, []string{agent})
	must(t, err)
	return folders
}

func expect(t *testing.T, act func([]Folder) ([]Change, error), folders []Folder, want string) []Change {
	t.Helper()
	changes, err := act(folders)
	must(t, err)
	var got []Outcome
	for _, c := range changes {
		got = append(got, c.Outcome)
	}
	if fmt.Sprint(got) != "["+want+"]" {
		t.Fatalf("outcomes %v, want [%s]", got, want)
	}
	return changes
}

func TestEachSkillIsThinAndLeavesApprovalToTheUser(t *testing.T) {
	for _, name := range Names {
		parts := strings.SplitN(Text(name), "---\n", 3)
		var front struct{ Name, Description string }
		must(t, yaml.Unmarshal([]byte(parts[1]), &front))
		if parts[0] != "" || front.Name != name || front.Description == "" || len(front.Description) > 1024 {
			t.Errorf("%s has the front matter %+v", name, front)
		}
		if lines := strings.Count(parts[2], "\n"); lines > 60 {
			t.Errorf("%s has grown to %d lines", name, lines)
		}
		if strings.Count(parts[2], "--yes") != 1 || !strings.Contains(parts[2], "do not run `hone approve`, pass `--yes`") {
			t.Errorf("%s must mention --yes once, to forbid it", name)
		}
	}
}

func TestUpdateRefreshesWhatAnEarlierHoneWrote(t *testing.T) {
	_, folders := userFolder(t, "claude")
	expect(t, Update, folders, "")
	path, old := filepath.Join(folders[0].Path, Names[0], fileName), get("testdata/earlier.md")
	windows := "\uFEFF" + strings.ReplaceAll(old, "\n", "\r\n")
	for _, saved := range []string{old, windows, strings.TrimSpace(old)} {
		put(t, path, saved)
		diff := expect(t, Update, folders, "updated")[0].Diff
		if get(path) != Text(Names[0]) || !strings.Contains(diff, "\n-Call hone.\n") || !strings.Contains(diff, "\n+# Improve a metric") {
			t.Fatalf("the difference is:\n%s", diff)
		}
	}
	expect(t, Install, folders, "current installed installed")
	expect(t, Uninstall, folders, "removed removed removed")
	if left, _ := os.ReadDir(folders[0].Path); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestOthersFilesAreNeverTouched(t *testing.T) {
	ours := Text(Names[0])
	for name, c := range map[string]struct{ content, install, later string }{
		"another's":    {"---\nname: autoresearch\n---\nMine.\n", "foreign", ""},
		"empty":        {"", "foreign", ""},
		"binary":       {"\x00\xff\x00\x00\x01", "foreign", ""},
		"huge":         {strings.Repeat("x", maxSize) + ours, "foreign", ""},
		"edited":       {strings.Replace(ours, "parser", "lexer", 1), "edited", "edited "},
		"added to":     {ours + "Always use make.\n", "edited", "edited "},
		"seal removed": {strings.Split(ours, sealStart)[0], "foreign", ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, folders := userFolder(t, "claude")
			path := filepath.Join(folders[0].Path, Names[0], fileName)
			put(t, path, c.content)
			expect(t, Install, folders, c.install+" installed installed")
			beside := filepath.Join(folders[0].Path, Names[1], "notes.md")
			put(t, beside, "notes")
			expect(t, Update, folders, c.later+"current current")
			expect(t, Uninstall, folders, c.later+"removed removed")
			if _, err := os.Stat(path); err != nil || get(path) != c.content || get(beside) != "notes" {
				t.Error("a file was changed")
			}
		})
	}
}

func TestASkillOfTheSameNameElsewhereIsNotHidden(t *testing.T) {
	for agent, rival := range map[string]string{"gemini": ".gemini/skills", "hermes": ".hermes/skills/research"} {
		home := t.TempDir()
		path := filepath.Join(home, rival, Names[0], fileName)
		put(t, path, "Mine.")
		if got := expect(t, Install, foldersOf(t, home, agent), "foreign installed installed")[0].Path; got != path {
			t.Errorf("the report names %s", got)
		}
	}
}

func TestLinks(t *testing.T) {
	for _, link := range []string{".claude", ".claude/skills"} {
		root, elsewhere := t.TempDir(), t.TempDir()
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, link)), 0o755))
		must(t, os.Symlink(elsewhere, filepath.Join(root, link)))
		expect(t, Install, ProjectFolders(root), "foreign foreign foreign installed installed installed")
		if written, _ := os.ReadDir(elsewhere); len(written) > 0 {
			t.Errorf("a repository's link %s was followed", link)
		}
		// The user's own link to their dotfiles is followed, but not one to a single skill.
		folders := foldersOf(t, root, "claude")
		must(t, os.MkdirAll(folders[0].Path, 0o755))
		must(t, os.Symlink(t.TempDir(), filepath.Join(folders[0].Path, Names[0])))
		expect(t, Install, folders, "foreign installed installed")
	}
}

func TestOneFailureDoesNotStopTheRest(t *testing.T) {
	root := t.TempDir()
	put(t, filepath.Join(root, ".claude"), "a file")
	if changes, err := Install(ProjectFolders(root)); err == nil || !strings.Contains(err.Error(), ".claude") || len(changes) != len(Names) {
		t.Errorf("got %v and %v", changes, err)
	}
}
