package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/proc"
)

var pi = adapter{
	name:    "pi",
	tested:  "1.11.0",
	least:   "0.73.1",
	install: "npm install -g @earendil-works/pi-coding-agent",
	login:   "Run `pi` and type /login, or set a valid key for the provider.",
	home:    ".pi",
	traits: Traits{ReportsCost: true, ReportsTokens: true, TurnLimit: true, ReadOnly: true, Caveats: []string{
		"Its shell and its file tools run with your permissions, inside the workspace and out, and the shell can reach the network.",
		"It has no web tools, so research has none to open.",
		"In a folder that you told it to trust, and always in older versions, it reads the repository's .pi/settings.json, which can name the shell and the npm command that it runs.",
		"It can wait out a rate limit in silence, which counts as a timeout if the deadline comes first.",
		priceTable,
	}},
	launch: launchPi,
}

func launchPi(c *call) (launch, error) {
	tools := "read,grep,find,ls"
	if !c.ReadOnly {
		tools += ",edit,write,bash"
	}
	return launch{
		argv: slices.Concat(
			[]string{c.program, "--print", "--mode", "json", "--no-session", "--tools", tools},
			// pi would run a repository's extensions, and install its packages.
			[]string{"--no-extensions", "--offline"},
			flag("--model", c.model.Name),
			flag("--thinking", c.model.Effort),
			c.config.Args,
		),
		stdout: events(c.piEvent),
		after: func(context.Context, proc.Result) {
			if c.trouble != nil { // pi exits 0 whatever the API said
				c.failure = c.trouble
			}
		},
	}, nil
}

func (c *call) piEvent(e gjson.Result) {
	message := e.Get("message")
	switch e.Get("type").Str {
	case "tool_execution_start":
		c.act(e.Get("toolName").Str, subject(e.Get("args")))
	case "message_end":
		if message.Get("role").Str == "assistant" {
			c.piMessage(message)
		}
	case "turn_end":
		if message.Get("stopReason").Str == "toolUse" {
			c.checkBudget()
			c.endTurn()
		}
	case "agent_end": // also sent before each retry
		if c.trouble == nil {
			c.finish()
		}
	case "auto_retry_end":
		if !e.Get("success").Bool() {
			c.finish()
		}
	}
}

func (c *call) piMessage(message gjson.Result) {
	u := message.Get("usage")
	c.usage.tokens = c.usage.plus(tokens{count(u, "input", "cacheWrite"), count(u, "cacheRead"), count(u, "output")})
	c.usage.usd += amount(u.Get("cost.total"))
	switch message.Get("stopReason").Str {
	case "aborted":
	case "error":
		c.retrying(c.classify(0, message.Get("errorMessage").Str))
	default:
		var text strings.Builder
		for _, block := range message.Get(`content.#(type=="text")#.text`).Array() {
			text.WriteString(block.Str)
		}
		c.say(text.String())
	}
}
