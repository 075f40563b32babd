package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/text"
)

var codex = adapter{
	name:    "codex",
	tested:  "0.177.3",
	least:   "0.131.0",
	install: "npm install -g @openai/codex",
	login:   "Run `codex login`, or set a valid key for the provider in ~/.codex/config.toml.",
	mount:   ".codex/prompts",
	home:    ".codex",
	traits: Traits{ReportsTokens: true, ReadOnly: true, WebSwitch: true, Caveats: []string{
		"Its shell can read any file, and write only to the workspace, its scratch folder, its notes, temporary folders and compilers' caches.",
		"Its shell has no network, not even loopback, so it cannot fetch a dependency or run a test that opens a port.",
		"It has no turn limit; only the deadline bounds a call.",
		"MCP servers from your own Codex settings stay available to it, even when its web tools are off.",
	}},
	shellAdvice: "By default your shell has no network, not even loopback: downloads and tests that open a port fail for you, though not for hone.",
	launch:      launchCodex,
}

func launchCodex(c *call) (launch, error) {
	sandbox, search := "workspace-write", "disabled"
	if c.ReadOnly {
		sandbox = "read-only"
	}
	if c.Web {
		search = "live"
	}
	argv := slices.Concat(
		[]string{c.program, "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", sandbox},
		// Unlike --disable, -c is harmless in a version that lacks the feature.
		[]string{"-c", "features.unbounded_connection_retries=false"},
		[]string{"-c", `approval_policy="never"`, "-c", "web_search=" + tomlString(search)},
		// A trusted folder's .codex may start hooks and MCP servers.
		[]string{"-c", "projects={" + tomlString(c.Dir) + `={trust_level="untrusted"}}`},
		flag("--model", c.model.Name),
	)
	if c.model.Effort != "" {
		argv = append(argv, "-c", "model_reasoning_effort="+tomlString(c.model.Effort))
	}
	env := c.env.with(c.Env...)
	if !c.ReadOnly {
		argv = append(argv, flagEach("--add-dir", realFolders(slices.Concat(c.Writable, env.caches())))...)
	}
	prompt := c.Prompt
	if notes := c.instructions("AGENTS.md"); notes != "" {
		prompt = "The repository's AGENTS.md says:\n\n" + notes + "\n\n---\n\n" + prompt
	}
	log := &codexLog{call: c}
	return launch{
		argv:       slices.Concat(argv, c.config.Args, []string{"-"}),
		stdin:      strings.NewReader(prompt),
		env:        []string{"RUST_LOG=" + cmp.Or(env.get("RUST_LOG"), "error") + "," + codexLogTarget + "=info"},
		stdout:     events(c.codexEvent),
		stderr:     &lines{handle: log.line},
		complaints: log.others.String,
	}, nil
}

// tomlString quotes s. A string as Go writes it in JSON is also one in TOML.
func tomlString(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func (c *call) codexEvent(e gjson.Result) {
	item := e.Get("item")
	switch e.Get("type").Str {
	case "item.started":
		switch item.Get("type").Str {
		case "command_execution":
			c.act("Run", item.Get("command").Str)
		case "mcp_tool_call":
			c.act(item.Get("server").Str, item.Get("tool").Str)
		}
	case "item.completed":
		switch item.Get("type").Str {
		case "agent_message":
			c.say(item.Get("text").Str)
		case "file_change":
			for _, change := range item.Get("changes").Array() {
				c.act("Edit", change.Get("path").Str)
			}
		case "web_search":
			c.act("Search", item.Get("query").Str)
		case "reasoning":
			c.progress()
		}
	case "error":
		c.retrying(c.classify(0, e.Get("message").Str))
	case "turn.completed":
		u := e.Get("usage")
		c.usage.atLeast(withCached(count(u, "input_tokens"), count(u, "cached_input_tokens"), count(u, "output_tokens")))
		c.failure = nil
		c.finish()
	case "turn.failed":
		c.failure = cmp.Or(c.failure, c.classify(0, e.Get("error.message").Str))
		c.finish()
	}
}

// Codex's events hold its usage only when a call ends. This part of its log has
// the usage of each request, and no text of the model's or of a tool's.
const codexLogTarget = "codex_otel.trace_safe"

var (
	codexLogEvent = text.LazyRegexp(`^\S+ +INFO (?:.*: )?` + codexLogTarget + `: (?:event\.name="codex\.(\w+)")?`)
	codexLogCount = text.LazyRegexp(` (input|cached|output)_token_count=(\d+)`)
)

type codexLog struct {
	*call
	logged   tokens
	usedTool bool // in this step
	others   clip
}

func (l *codexLog) line(line []byte) {
	plain := text.Plain(string(line))
	match := codexLogEvent().FindStringSubmatch(plain)
	if match == nil {
		_, _ = l.others.Write([]byte(plain + "\n"))
		return
	}
	switch event := match[1]; {
	case strings.HasSuffix(event, "_request"):
		l.checkBudget()
		l.usedTool = false
	case strings.HasPrefix(event, "tool_"):
		l.usedTool = true
	case event == "sse_event":
		counts := map[string]int64{}
		for _, field := range codexLogCount().FindAllStringSubmatch(plain, -1) {
			counts[field[1]] = int64(amount(gjson.Parse(field[2])))
		}
		if counts["output"] > 0 { // or the request only warmed up a connection
			l.logged = l.logged.plus(withCached(counts["input"], counts["cached"], counts["output"]))
			l.usage.atLeast(l.logged)
		}
	}
	// A step that calls no tool is the last, and its message is still to come.
	if l.usedTool {
		l.checkBudget()
	}
}
