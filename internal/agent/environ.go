package agent

import (
	"os"
	"path/filepath"

	"github.com/hone/hone/internal/proc"
)

// environ is a list of NAME=value in which the last entry for a name wins.
type environ []string

func (e environ) get(name string) string { return proc.Environ(e).Get(name) }

// with returns a copy with entries at its end, where they win. It is never nil,
// which would give the agent all of hone's own environment.
func (e environ) with(entries ...string) environ {
	return append(append(environ{}, e...), entries...)
}

// outerVariables are set for its children by an agent, or by git, that hone
// itself runs under. They would tie the inner agent to the outer one's session,
// permissions or repository. Credentials and provider settings have similar
// names and must pass, so the patterns are narrow.
var outerVariables = []string{
	"AI_AGENT", "CLAUDECODE", "CLAUDE_EFFORT", "CLAUDE_PID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SSE_PORT",
	"CLAUDE_CODE_SESSION_*", "CLAUDE_CODE_CHILD_*", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_STARTER_*",
	"CODEX_CI", "CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
	"OPENCODE", "OPENCODE_PID", "PI_CODING_AGENT",
	"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_IDE_*",
	"HERMES_SESSION_*", "HERMES_KANBAN_*", "HERMES_INTERACTIVE", "HERMES_YOLO_MODE", "HERMES_ACCEPT_HOOKS", "HERMES_EXEC_ASK",
	"HERMES_CRON_SESSION", "HERMES_GATEWAY_SESSION", "TERMINAL_CWD",
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
	"HONE_RESULT_FILE",
}

func (e environ) withoutOuterAgent() environ {
	return proc.Environ(e.with()).Without(outerVariables...)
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
	info, err := os.Stat(e.home(folder))
	return folder != "" && err == nil && info.IsDir()
}
