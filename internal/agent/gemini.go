package agent

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/text"
)

var gemini = adapter{
	name:    "gemini",
	tested:  "0.72.0",
	least:   "0.72.0",
	install: "npm install -g @google/gemini-cli",
	login:   "Run `gemini` once to sign in, or set a valid GEMINI_API_KEY.",
	home:    ".gemini",
	traits: Traits{ReportsTokens: true, TurnLimit: true, ReadOnly: true, WebSwitch: true, Caveats: []string{
		openShell,
		fileTools,
		"It refuses to edit build files, such as a Makefile or go.mod, with its file tools, and to run commands that it deems dangerous, such as rm -f or one that repeats an outside path from an earlier command's output.",
	}},
	advice:      "Give glob and grep_search a dir_path, or they search every folder that you can read.",
	shellAdvice: "Your policy refuses rm -f, edits to build files such as a Makefile or go.mod, and a command that repeats an outside path which an earlier command printed.",
	noEffort:    true,
	launch:      launchGemini,
}

func launchGemini(c *call) (launch, error) {
	readable := c.readable()
	policy := filepath.Join(c.scratch, "policy.toml")
	if err := os.WriteFile(policy, []byte(c.geminiPolicy(readable)), 0o600); err != nil {
		return launch{}, err
	}
	r := &geminiReader{call: c, counted: map[string]bool{}}
	return launch{
		argv: slices.Concat(
			[]string{c.program, "--output-format", "stream-json", "--skip-trust", "--approval-mode", "auto_edit", "--policy", policy},
			// An empty list would allow every server, so name one that nobody has.
			[]string{"--allowed-mcp-server-names", filepath.Base(c.scratch)},
			flagEach("--include-directories", realFolders(slices.Concat(c.writable(), readable))),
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
func (c *call) geminiPolicy(readable []string) string {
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
	rules := []string{
		fmt.Sprintf(rule, strings.Join(allowed, `", "`), "allow", 100) + "allowCommandSubstitution = true", // as in make -j$(nproc)
		fmt.Sprintf(rule, strings.Join(denied, `", "`), "deny", 900),
	}
	// Gemini has no way to include a folder only for reading.
	for _, folder := range readable {
		pattern := regexp.QuoteMeta(`"file_path":"` + folder + "/")
		rules = append(rules, fmt.Sprintf(rule, `write_file", "replace`, "deny", 900)+"argsPattern = "+tomlString(pattern))
	}
	return strings.Join(rules, "\n") + "\n"
}

type geminiReader struct {
	*call
	running   int // tools
	lastError string

	sessionID string
	offset    int64           // how much of the session's file has been read
	counted   map[string]bool // by message
	recorded  tokens
}

func (r *geminiReader) event(e gjson.Result) {
	switch e.Get("type").Str {
	case "init":
		r.sessionID = e.Get("session_id").Str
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
			r.readSession()
			r.checkBudget()
			r.endTurn()
		}
	case "error":
		r.lastError = e.Get("message").Str
	case "result":
		r.endMessage()
		stats := e.Get("stats")
		input := count(stats, "input_tokens")
		// Only the total includes reasoning.
		r.usage.atLeast(withCached(input, count(stats, "cached"), max(count(stats, "total_tokens")-input, count(stats, "output_tokens"))))
		if e.Get("status").Str == "error" && e.Get("error.type").Str != "FatalTurnLimitedError" {
			r.failure = r.classify(0, cmp.Or(e.Get("error.message").Str, r.lastError))
		}
		r.finish()
	}
}

// readSession counts what Gemini has added to its record of the session. Its
// events hold the usage only when a call ends.
func (r *geminiReader) readSession() {
	const inName = 8 // characters of the session's ID
	if len(r.sessionID) < inName {
		return
	}
	home := cmp.Or(r.env.get("GEMINI_CLI_HOME"), r.env.get("HOME"))
	paths := matches(home, ".gemini/tmp/*/chats/session-*-"+r.sessionID[:inName]+".jsonl")
	if len(paths) == 0 {
		return
	}
	file, err := os.Open(paths[0])
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() < r.offset {
		r.offset = 0 // it was written anew
	}
	added, _ := io.ReadAll(io.NewSectionReader(file, r.offset, math.MaxInt64-r.offset))
	added = added[:bytes.LastIndexByte(added, '\n')+1]
	r.offset += int64(len(added))
	_, _ = events(func(message gjson.Result) {
		// A message is written again whenever it changes.
		if t, id := message.Get("tokens"), message.Get("id").Str; t.IsObject() && !r.counted[id] {
			r.counted[id] = true
			r.recorded = r.recorded.plus(withCached(count(t, "input"), count(t, "cached"), count(t, "output", "thoughts", "tool")))
		}
	}).Write(added)
	r.usage.atLeast(r.recorded)
}

var geminiRetry = text.LazyRegexp(`^Attempt \d+ failed with status (\d{3})\. Retrying`)

func (r *geminiReader) logLine(line []byte) {
	if match := geminiRetry().FindSubmatch(line); match != nil {
		r.retrying(r.classify(0, "API error: "+string(match[1])))
	}
}

func (r *geminiReader) after(_ context.Context, result proc.Result) {
	r.endMessage()
	r.readSession()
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
