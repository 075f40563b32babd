package modeltest

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Agents are the agents that Env can set up.
var Agents = []string{"claude", "codex", "opencode", "gemini", "pi", "hermes"}

// systemPrograms are put on PATH if the machine has them. Its own folders are
// not, because they may hold a coding agent.
const systemPrograms = `awk base64 basename bash bwrap cat chmod cmp cp cut date diff dirname echo env expr false find getconf git grep
	head id ln ls mkdir mktemp mv od pgrep printf ps pwd readlink realpath rm sed seq sh sleep sort stat tail tee test touch tr true
	uname uniq wc which xargs`

// Env returns the complete environment in which an agent talks to this server:
// a scratch HOME with the agent's settings, and a PATH that holds that one
// agent, git, the usual shell tools and any further programs named.
// An agent's name may end in -old, for an earlier release that is installed beside it.
func (s *Server) Env(t testing.TB, release string, programs ...string) []string {
	t.Helper()
	agent := strings.TrimSuffix(release, "-old")
	installed, err := filepath.Abs(filepath.Join(os.Getenv("HONE_TEST_AGENTS"), "bin"))
	if _, missing := os.Stat(filepath.Join(installed, release)); err != nil || missing != nil || os.Getenv("HONE_TEST_AGENTS") == "" {
		t.Fatalf("%s is not installed for tests: run `.ci/install-agents FOLDER` and set HONE_TEST_AGENTS to that folder", release)
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root := Folder(t)
	home, bin, tmp := filepath.Join(root, "home"), filepath.Join(root, "bin"), filepath.Join(root, "tmp")
	for _, dir := range []string{home, bin, tmp} {
		must(os.Mkdir(dir, 0o700))
	}

	links := map[string]string{agent: filepath.Join(installed, release), "node": filepath.Join(installed, "node")}
	for program := range strings.FieldsSeq(systemPrograms) {
		if path, err := exec.LookPath(program); err == nil {
			links[program] = path
		}
	}
	for _, program := range programs {
		links[filepath.Base(program)], err = exec.LookPath(program)
		must(err)
	}
	for name, target := range links {
		must(os.Symlink(target, filepath.Join(bin, name)))
	}

	setup := setups[agent]
	withURL := strings.NewReplacer("$URL", s.URL+"/"+agent)
	for name, content := range setup.files {
		path := filepath.Join(home, name)
		must(os.MkdirAll(filepath.Dir(path), 0o700))
		must(os.WriteFile(path, []byte(withURL.Replace(content)), 0o600))
	}
	return append([]string{
		"HOME=" + home, "PATH=" + bin, "TMPDIR=" + tmp, "SHELL=" + filepath.Join(bin, "bash"),
		"LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1", "DO_NOT_TRACK=1",
		// The server refuses to be a proxy, so nothing that honours these gets out.
		"HTTP_PROXY=" + s.URL, "HTTPS_PROXY=" + s.URL, "NO_PROXY=127.0.0.1",
		"npm_config_offline=true", "npm_config_registry=" + s.URL,
	}, strings.Fields(withURL.Replace(setup.env))...)
}

// Folder makes a folder that lasts as long as the test, beside the installed agents.
// One under the temporary folder would hide faults, since some agents may always write there.
func Folder(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp(cmp.Or(os.Getenv("HONE_TEST_AGENTS"), t.TempDir()), "test-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

// Model returns a name for --model that selects something other than the
// agent's default. It reaches the server as "other".
func Model(agent string) string {
	if agent == "opencode" || agent == "pi" || agent == "pi-old" {
		return "scripted/other"
	}
	return "other"
}

// setups point each agent at $URL with a dummy key, and turn off its updates and telemetry.
var setups = map[string]struct {
	env   string
	files map[string]string
}{
	"claude": {
		env: `ANTHROPIC_BASE_URL=$URL ANTHROPIC_API_KEY=dummy-key-for-tests
			CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1 DISABLE_ERROR_REPORTING=1`,
		files: map[string]string{".claude/settings.json": `{}`},
	},
	"codex": {
		env: `SCRIPTED_API_KEY=dummy-key-for-tests`,
		files: map[string]string{".codex/config.toml": `
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "$URL/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
`},
	},
	"opencode": {
		env: `OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1`,
		files: map[string]string{".config/opencode/opencode.json": `{
	"enabled_providers": ["scripted"], "model": "scripted/main", "share": "disabled",
	"provider": {"scripted": {
		"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "$URL/v1", "apiKey": "dummy-key-for-tests"},
		"models": {
			"main": {"cost": {"input": 3, "output": 15, "cache_read": 0.3}, "limit": {"context": 1000000, "output": 8000}},
			"other": {"limit": {"context": 1000000, "output": 8000}}
		}
	}}
}`},
	},
	"gemini": {
		env: `GOOGLE_GEMINI_BASE_URL=$URL GEMINI_API_KEY=dummy-key-for-tests`,
		files: map[string]string{".gemini/settings.json": `{
	"model": {"name": "main"}, "security": {"auth": {"selectedType": "gemini-api-key"}},
	"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}`},
	},
	"pi": {
		env: `PI_OFFLINE=1 PI_SKIP_VERSION_CHECK=1 PI_TELEMETRY=0`,
		files: map[string]string{
			".pi/agent/settings.json": `{"defaultProvider": "scripted", "defaultModel": "main"}`,
			".pi/agent/models.json": `{"providers": {"scripted": {
	"baseUrl": "$URL/v1", "api": "openai-completions", "apiKey": "dummy-key-for-tests",
	"models": [
		{"id": "main", "contextWindow": 1000000, "cost": {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 0}},
		{"id": "other"}
	]
}}}`},
	},
	"hermes": {
		// Hermes offers its web tools only when it has a search service.
		env: `HERMES_DISABLE_LAZY_INSTALLS=1 TIRITH_ENABLED=false SEARXNG_URL=$URL`,
		files: map[string]string{".hermes/config.yaml": `
model:
  provider: custom
  default: main
  base_url: $URL/v1
  api_key: dummy-key-for-tests
  context_length: 1000000
`},
	},
}
