package skills

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Folder is a place where agents look for skills.
type Folder struct {
	Path string
	// Agents are those that hone serves through this folder.
	Agents []string

	// rivals are other folders that the same agents read. Of two skills with
	// one name, an agent hides one.
	rivals []string
	// project is the repository that holds the folder, if any. Its links are not followed.
	project string
}

// UserFolders returns the folders that hold a user's skills for every project.
func UserFolders(getenv func(string) string) ([]Folder, error) {
	home := getenv("HOME")
	if !filepath.IsAbs(home) {
		return nil, errors.New("HOME does not name a folder, so hone cannot tell where your agents look for skills; set it")
	}
	in := func(variable, fallback, sub string) string {
		return filepath.Join(cmp.Or(getenv(variable), filepath.Join(home, fallback)), sub)
	}
	hermes := in("HERMES_HOME", ".hermes", "skills")
	return []Folder{
		{Path: in("CLAUDE_CONFIG_DIR", ".claude", "skills"), Agents: []string{"claude"}},
		{Path: filepath.Join(home, ".agents/skills"), Agents: []string{"codex", "opencode", "gemini", "pi"}, rivals: []string{
			in("CODEX_HOME", ".codex", "skills"), in("XDG_CONFIG_HOME", ".config", "opencode/skills"), in("PI_CODING_AGENT_DIR", ".pi/agent", "skills"),
			filepath.Join(home, ".opencode/skills"), filepath.Join(home, ".gemini/skills"),
		}},
		{Path: hermes, Agents: []string{"hermes"}, rivals: categories(hermes)},
	}, nil
}

// categories returns the folders by which Hermes groups its skills.
func categories(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // there are none in a folder that is not there
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// ProjectFolders returns the folders that hold the skills of the project at root.
func ProjectFolders(root string) []Folder {
	in := func(folder string) string { return filepath.Join(root, folder, "skills") }
	return []Folder{
		{Path: in(".claude"), Agents: []string{"claude"}, project: root},
		{Path: in(".agents"), Agents: []string{"codex", "opencode", "gemini", "pi"}, project: root, rivals: []string{
			in(".codex"), in(".opencode"), in(".gemini"), in(".pi"),
		}},
	}
}

// For narrows folders to those that serve the agents. No agents means all.
func For(folders []Folder, agents []string) ([]Folder, error) {
	if len(agents) == 0 {
		return folders, nil
	}
	var known []string
	var chosen []Folder
	for _, f := range folders {
		known = append(known, f.Agents...)
		if slices.ContainsFunc(agents, func(agent string) bool { return slices.Contains(f.Agents, agent) }) {
			chosen = append(chosen, f)
		}
	}
	for _, agent := range agents {
		if !slices.Contains(known, agent) {
			return nil, fmt.Errorf("hone knows no such folder of skills for %q; choose from %s", agent, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

// rival returns a skill of this name that one of hone's would hide, if any.
func (f Folder) rival(name string) string {
	for _, folder := range f.rivals {
		path := filepath.Join(folder, name, fileName)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}
