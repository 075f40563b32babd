package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

const priceTable = "It has no cost for a model that is missing from its price table; give --prices for such a model."

var opencode = adapter{
	name:    "opencode",
	tested:  "1.19.5",
	least:   "1.17.19",
	install: "npm install -g opencode-ai",
	login:   "Run `opencode auth login`, or set a valid key for the provider.",
	mount:   ".config/opencode/agent",
	home:    ".config/opencode",
	traits: Traits{ReportsCost: true, ReportsTokens: true, TurnLimit: true, ReadOnly: true, WebSwitch: true, Caveats: []string{
		openShell,
		fileTools,
		"It runs the OpenCode plugins that the repository holds; no setting stops that.",
		priceTable,
	}},
	launch: launchOpenCode,
}

func launchOpenCode(c *call) (launch, error) {
	config, err := c.openCodeConfig()
	if err != nil {
		return launch{}, err
	}
	r := &openCodeReader{call: c}
	return launch{
		argv: slices.Concat(
			// Without a title, OpenCode spends a request on making one up.
			[]string{c.program, "run", "--format", "json", "--title", "hone", "--agent", "hone", "--dir", c.Dir},
			// The errors that it retries appear only in its log.
			[]string{"--print-logs", "--log-level", "ERROR"},
			flag("--model", c.model.Name),
			flag("--variant", c.model.Effort),
			c.config.Args,
		),
		// A repository's settings may start MCP servers and widen permissions.
		env:    []string{"OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_CONFIG_CONTENT=" + config},
		stdout: events(r.event),
		stderr: &lines{handle: r.logLine},
		after:  r.after,
	}, nil
}

// openCodeConfig defines an OpenCode agent for hone, because the user's own
// settings for the stock one would outrank any global permission.
func (c *call) openCodeConfig() (string, error) {
	// The last matching rule wins, and "*" is written first because it sorts
	// first. A permission left at "ask" would end the call.
	permission := map[string]any{
		"*": "deny", "glob": "allow", "grep": "allow", "list": "allow",
		"read": map[string]string{"*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"},
	}
	outside, edit := map[string]string{}, map[string]string{"*": "allow"}
	for _, folder := range c.writable() {
		outside[folder+"/*"] = "allow"
	}
	for _, folder := range c.readable() {
		outside[folder+"/*"] = "allow"
		// An edit is named from the top of the repository, or from / if there is none.
		if relative, err := filepath.Rel(resolved(c.Dir), folder); err == nil {
			edit[relative+"/*"], edit[folder[1:]+"/*"] = "deny", "deny"
		}
	}
	permission["external_directory"] = outside
	if !c.ReadOnly {
		permission["edit"], permission["bash"] = edit, "allow"
	}
	if c.Web {
		permission["webfetch"], permission["websearch"] = "allow", "allow"
	}

	var config map[string]any
	if json.Unmarshal([]byte(c.env.get("OPENCODE_CONFIG_CONTENT")), &config) != nil || config == nil {
		config = map[string]any{}
	}
	config["agent"] = map[string]any{"hone": map[string]any{"mode": "primary", "permission": permission}}
	config["share"], config["snapshot"] = "disabled", false
	// Formatters and language servers may come from the repository.
	config["formatter"], config["lsp"] = false, false
	path, err := c.instructionsFile("AGENTS.md", "CLAUDE.md")
	if err != nil {
		return "", err
	}
	if path != "" {
		config["instructions"] = []string{path}
	}
	encoded, err := json.Marshal(config)
	return string(encoded), err
}

type openCodeReader struct {
	*call
	usedTool bool     // in this step
	cause    *failure // from the log, which says more than the error event
}

func (r *openCodeReader) event(e gjson.Result) {
	part := e.Get("part")
	switch e.Get("type").Str {
	case "text":
		if !r.finished { // what follows is a summary for its own use
			r.say(part.Get("text").Str)
		}
	case "tool_use":
		r.usedTool = true
		r.act(part.Get("tool").Str, subject(part.Get("state.input")))
	case "step_finish":
		r.progress()
		r.failure = nil
		t := part.Get("tokens")
		r.usage.tokens = r.usage.plus(tokens{count(t, "input", "cache.write"), count(t, "cache.read"), count(t, "output", "reasoning")})
		r.usage.usd += amount(part.Get("cost"))
		// There is no closing event: a step that stops without a tool is the last.
		if !r.usedTool && part.Get("reason").Str == "stop" {
			r.finish()
		} else {
			r.checkBudget()
			r.endTurn()
		}
		r.usedTool = false
	case "error":
		data := e.Get("error.data")
		r.failure = r.classify(int(data.Get("statusCode").Int()), cmp.Or(data.Get("message").Str, e.Get("error.name").Str))
		if e.Get("error.name").Str == "ProviderAuthError" {
			r.failure = fatal(r.failure.Message, r.adapter.login)
		}
	}
}

var openCodeLogError = text.LazyRegexp(`^timestamp=\S+ level=ERROR .*? (?:error\.error|error)=("(?:[^"\\]|\\.)*")`)

func (r *openCodeReader) logLine(line []byte) {
	match := openCodeLogError().FindSubmatch(line)
	if match == nil {
		return
	}
	message, err := strconv.Unquote(string(match[1]))
	switch {
	case err != nil:
	case strings.Contains(string(line), ` message="stream error" `):
		r.retrying(r.classify(0, strings.TrimPrefix(message, "AI_APICallError: ")))
	case strings.HasPrefix(message, "ProviderModelNotFoundError"):
		r.cause = fatal(message, "Give --model as PROVIDER/MODEL; `opencode models` lists them.")
	}
}

func (r *openCodeReader) after(context.Context, proc.Result) {
	if r.failure != nil && r.failure.Kind == run.Transient && r.cause != nil {
		r.failure = r.cause
	}
}
