package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/text"
)

var gemini = adapter{
	name:    "gemini",
	tested:  "0.72.0",
	install: "npm install -g @google/gemini-cli",
	login:   "Run `gemini` once to sign in, or set a valid GEMINI_API_KEY.",
	home:    ".gemini",
	traits: Traits{ReportsTokens: true, TurnLimit: true, ReadOnly: true, WebSwitch: true,
		Caveats: []string{openShell, usageAtEnd}},
	noEffort: true,
	launch:   launchGemini,
}

func launchGemini(c *call) (launch, error) {
	policy := filepath.Join(c.scratch, "policy.toml")
	if err := os.WriteFile(policy, []byte(c.geminiPolicy()), 0o600); err != nil {
		return launch{}, err
	}
	r := &geminiReader{call: c}
	return launch{
		argv: slices.Concat(
			[]string{c.program, "--output-format", "stream-json", "--skip-trust", "--approval-mode", "auto_edit", "--policy", policy},
			// An empty list would allow every server, so name one that nobody has.
			[]string{"--allowed-mcp-server-names", filepath.Base(c.scratch)},
			flag("--model", c.model.Name),
			c.config.Args,
		),
		// Gemini reads settings before it reads --skip-trust. Started distrustful
		// and kept from restarting, it works in the folder but ignores its hooks.
		env:    []string{"GEMINI_CLI_TRUST_WORKSPACE=false", "GEMINI_CLI_NO_RELAUNCH=true"},
		stdout: events(r.event),
		stderr: &lines{handle: r.logLine},
		after:  r.after,
	}, nil
}

// geminiPolicy denies what the call is not granted. Plan mode is always denied,
// because leaving it approves everything, and so are subagents, which bring
// their own tools.
func (c *call) geminiPolicy() string {
	allowed, denied := []string{"read_file"}, []string{"enter_plan_mode", "exit_plan_mode", "invoke_agent"}
	grant := func(granted bool, tools ...string) {
		if granted {
			allowed = append(allowed, tools...)
		} else {
			denied = append(denied, tools...)
		}
	}
	grant(!c.ReadOnly, "run_shell_command")
	grant(c.Web, "google_web_search", "web_fetch")
	if c.ReadOnly {
		denied = append(denied, "write_file", "replace")
	}
	const rule = "[[rule]]\ntoolName = [\"%s\"]\ndecision = %q\npriority = %d\n"
	return fmt.Sprintf(rule, strings.Join(allowed, `", "`), "allow", 100) + fmt.Sprintf(rule, strings.Join(denied, `", "`), "deny", 900)
}

type geminiReader struct {
	*call
	running   int // tools
	lastError string
}

func (r *geminiReader) event(e gjson.Result) {
	switch e.Get("type").Str {
	case "message":
		if e.Get("role").Str == "assistant" {
			r.sayPart(e.Get("content").Str)
		}
	case "tool_use":
		r.endMessage()
		r.running++
		r.act(e.Get("tool_name").Str, subject(e.Get("parameters")))
	case "tool_result":
		r.running--
		if r.running == 0 {
			r.endTurn()
		}
	case "error":
		r.lastError = e.Get("message").Str
	case "result":
		r.endMessage()
		stats := e.Get("stats")
		input := count(stats, "input_tokens") // cached tokens included
		cached := min(count(stats, "cached"), input)
		// Only the total includes reasoning.
		r.usage.tokens = tokens{input - cached, cached, max(count(stats, "total_tokens")-input, count(stats, "output_tokens"))}
		if e.Get("status").Str == "error" && e.Get("error.type").Str != "FatalTurnLimitedError" {
			r.failure = r.classify(0, cmp.Or(e.Get("error.message").Str, r.lastError))
		}
		r.finish()
	}
}

var geminiRetry = text.LazyRegexp(`^Attempt \d+ failed with status (\d{3})\. Retrying`)

func (r *geminiReader) logLine(line []byte) {
	if match := geminiRetry().FindSubmatch(line); match != nil {
		r.retrying(r.classify(0, "API error: "+string(match[1])))
	}
}

func (r *geminiReader) after(_ context.Context, result proc.Result) {
	r.endMessage()
	// Gemini exits with a status of its own, or with the HTTP status modulo 256.
	const noLogin, badSettings = 41, 52
	switch {
	case result.Exit == noLogin:
		r.failure = fatal("Gemini CLI is not signed in", r.adapter.login)
	case result.Exit == badSettings:
		r.failure = fatal("Gemini CLI cannot read its settings", "Correct the file that it names.")
	case r.failure != nil && slices.Contains([]int{401, 403, 429, 503}, result.Exit+256):
		r.failure = r.classify(result.Exit+256, r.failure.Message)
	}
}
