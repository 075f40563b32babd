package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const usageAtEnd = "It reports tokens only when a call ends, so one call can pass the budget, and a call that times out is not counted."

var codex = adapter{
	name:    "codex",
	tested:  "0.177.3",
	install: "npm install -g @openai/codex",
	login:   "Run `codex login`, or set a valid key for the provider in ~/.codex/config.toml.",
	mount:   ".codex/prompts",
	home:    ".codex",
	traits: Traits{ReportsTokens: true, ReadOnly: true, WebSwitch: true, Caveats: []string{
		usageAtEnd,
		"It has no turn limit; only the deadline bounds a call.",
		"MCP servers from your own Codex settings stay available to it, even when its web tools are off.",
	}},
	launch: launchCodex,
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
	prompt := c.Prompt
	if notes, err := os.ReadFile(c.instructions("AGENTS.md")); err == nil {
		prompt = "The repository's AGENTS.md says:\n\n" + string(notes) + "\n\n---\n\n" + prompt
	}
	return launch{
		argv:   slices.Concat(argv, c.config.Args, []string{"-"}),
		stdin:  strings.NewReader(prompt),
		stdout: events(c.codexEvent),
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
		input := count(u, "input_tokens") // cached tokens included
		cached := min(count(u, "cached_input_tokens"), input)
		c.usage.tokens = tokens{input - cached, cached, count(u, "output_tokens")}
		c.failure = nil
		c.finish()
	case "turn.failed":
		c.failure = cmp.Or(c.failure, c.classify(0, e.Get("error.message").Str))
		c.finish()
	}
}
