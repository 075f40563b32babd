package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// environ is a list of NAME=value in which the last entry for a name wins.
type environ []string

func (e environ) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// with returns a copy in which entries replace those of the same name.
func (e environ) with(entries ...string) environ {
	out := append(environ{}, e...)
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		out = slices.DeleteFunc(out, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		out = append(out, entry)
	}
	return out
}

// outerVariables are set for its children by an agent, or by git, that hone
// itself runs under. They would tie the inner agent to the outer one's session,
// permissions or repository. Credentials and provider settings share their
// prefixes and must pass, so these are whole names.
var outerVariables = []string{
	"AGENT", "AI_AGENT",
	"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT",
	"CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
	"HONE_RESULT_FILE",
}

func (e environ) withoutOuterAgent() environ {
	return slices.DeleteFunc(e.with(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(outerVariables, name)
	})
}

// lookPath returns where a program is, or "". It skips relative entries of
// PATH, through which a repository could supply its own "agent".
func (e environ) lookPath(program string) string {
	for _, dir := range filepath.SplitList(e.get("PATH")) {
		if path := filepath.Join(dir, program); filepath.IsAbs(path) && isProgram(path) {
			return path
		}
	}
	return ""
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// hasFolder reports whether HOME holds the folder.
func (e environ) hasFolder(folder string) bool {
	if e.get("HOME") == "" || folder == "" {
		return false
	}
	info, err := os.Stat(filepath.Join(e.get("HOME"), folder))
	return err == nil && info.IsDir()
}
