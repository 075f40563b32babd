package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

const (
	openShell = "Its shell commands run with your permissions and can reach the network, even when its web tools are off."
	fileTools = "Its file tools write only to the workspace, its scratch folder and its notes; they can also read the run's record and dependencies' sources."
)

var claude = adapter{
	name:    "claude",
	tested:  "2.1.358",
	least:   "2.1.281",
	install: "npm install -g @anthropic-ai/claude-code",
	login:   "Run `claude auth login`, or set a valid ANTHROPIC_API_KEY.",
	mount:   ".claude/skills",
	home:    ".claude",
	traits: Traits{ReportsCost: true, ReportsTokens: true, TurnLimit: true, ReadOnly: true, WebSwitch: true, Caveats: []string{
		openShell,
		fileTools,
	}},
	shellAdvice: "Run commands in the foreground and wait for them: a background job is lost when you end your turn.",
	launch:      launchClaude,
}

func launchClaude(c *call) (launch, error) {
	// Reading, and editing inside the folder, are allowed by the mode. Naming
	// those tools as allowed would allow them everywhere.
	mode, tools, allowed := "dontAsk", []string{"Read", "Glob", "Grep"}, []string(nil)
	if !c.ReadOnly {
		mode, tools, allowed = "acceptEdits", append(tools, "Edit", "Write"), []string{"Bash"}
	}
	if c.Web {
		allowed = append(allowed, "WebSearch", "WebFetch")
	}
	instructions, err := c.instructionsFile("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
	if err != nil {
		return launch{}, err
	}
	argv := slices.Concat(
		[]string{c.program, "-p", "--output-format", "stream-json", "--verbose", "--permission-mode", mode},
		flag("--tools", strings.Join(append(tools, allowed...), ",")),
		flag("--allowedTools", strings.Join(allowed, ",")),
		flagEach("--add-dir", c.writable()),
		flagEach("--allowedTools", claudeReadRules(c.readable())),
		// Only partial messages hold a true count of output tokens before the call ends.
		[]string{"--include-partial-messages"},
		// Under -p, a repository's hooks and MCP servers would run unasked.
		[]string{"--setting-sources", "user", "--strict-mcp-config", "--no-session-persistence"},
		flag("--append-system-prompt-file", instructions),
		flag("--model", c.model.Name),
		flag("--effort", c.model.Effort),
	)
	if c.MaxTurns > 0 {
		argv = append(argv, "--max-turns", strconv.Itoa(c.MaxTurns))
	}
	if c.Left.USD > 0 && c.config.Prices == nil {
		argv = append(argv, "--max-budget-usd", strconv.FormatFloat(c.Left.USD, 'f', -1, 64))
	}
	r := &claudeReader{call: c}
	return launch{
		argv: append(argv, c.config.Args...),
		// Otherwise a slow command is moved to the background, where nobody waits for it.
		env:       []string{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1"},
		stdout:    events(r.event),
		interrupt: true, // only its result holds the cost
	}, nil
}

// A rule's path is a gitignore pattern inside brackets, so what is special in either is matched by ?.
var claudeSpecial = text.LazyRegexp(`[][*()\\]`)

// claudeReadRules let Read, Grep and Glob into folders, which --add-dir would open to edits too.
func claudeReadRules(folders []string) []string {
	var rules []string
	for _, folder := range folders {
		rules = append(rules, "Read(/"+claudeSpecial().ReplaceAllString(folder, "?")+"/**)")
	}
	return rules
}

type claudeReader struct {
	*call
	messageID string    // of the last message counted
	output    int64     // the output tokens counted for it
	errorCode string    // such as model_not_found
	limited   bool      // the subscription's limit was hit
	resetsAt  time.Time // and lifts then
}

func (r *claudeReader) event(e gjson.Result) {
	switch e.Get("type").Str {
	case "assistant":
		r.assistant(e)
	case "stream_event":
		r.partial(e.Get("event"))
	case "system":
		if e.Get("subtype").Str == "api_retry" {
			status := int(e.Get("error_status").Int())
			message := "API error: " + e.Get("error").String()
			if status != 0 {
				message += fmt.Sprintf(" (%d)", status)
			}
			r.retrying(r.explain(status, message))
		}
	case "rate_limit_event":
		info := e.Get("rate_limit_info")
		r.limited = info.Get("status").Str == "rejected" && !info.Get("isUsingOverage").Bool()
		r.resetsAt = parseRetryAt(info.Get("resetsAt").String())
	case "result":
		r.result(e)
	}
}

func (r *claudeReader) assistant(e gjson.Result) {
	// An API error is dressed as a message, and the result repeats its text.
	r.errorCode = e.Get("error").Str
	if r.errorCode != "" || e.Get("is_api_error_message").Bool() {
		return
	}
	r.progress()
	message := e.Get("message")
	for _, block := range message.Get("content").Array() {
		switch block.Get("type").Str {
		case "text":
			r.say(block.Get("text").Str)
		case "tool_use":
			r.act(block.Get("name").Str, subject(block.Get("input")))
		}
	}
	r.countOnce(message)
	// A message that calls no tool may be the last, and the result that follows
	// it holds the cost.
	if message.Get(`content.#(type=="tool_use")`).Exists() {
		r.checkBudget()
	}
}

// countOnce adds a message's usage, which comes again with each of its blocks.
func (r *claudeReader) countOnce(message gjson.Result) {
	if id := message.Get("id").Str; id == "" || id != r.messageID {
		r.messageID, r.output = id, count(message.Get("usage"), "output_tokens")
		r.usage.tokens = r.usage.plus(claudeTokens(message.Get("usage")))
	}
}

// partial reads the provider's own events. A message starts with a placeholder
// for its output tokens, and ends with their true number.
func (r *claudeReader) partial(e gjson.Result) {
	switch e.Get("type").Str {
	case "message_start":
		r.countOnce(e.Get("message"))
	case "message_delta":
		more := max(0, count(e.Get("usage"), "output_tokens")-r.output)
		r.output, r.usage.tokens = r.output+more, r.usage.plus(tokens{0, 0, more})
		if e.Get("delta.stop_reason").Str == "tool_use" {
			r.checkBudget()
		}
	}
}

func claudeTokens(u gjson.Result) tokens {
	return tokens{count(u, "input_tokens", "cache_creation_input_tokens"), count(u, "cache_read_input_tokens"), count(u, "output_tokens")}
}

func (r *claudeReader) result(e gjson.Result) {
	// usage leaves out side requests, and the last request of a call cut short.
	var byModel tokens
	for _, u := range e.Get("modelUsage").Map() {
		byModel = byModel.plus(tokens{count(u, "inputTokens", "cacheCreationInputTokens"), count(u, "cacheReadInputTokens"), count(u, "outputTokens")})
	}
	r.usage.atLeast(claudeTokens(e.Get("usage")))
	r.usage.atLeast(byModel)
	r.usage.usd = amount(e.Get("total_cost_usd"))
	if strings.HasPrefix(e.Get("terminal_reason").Str, "aborted") {
		return // it was interrupted, which is no verdict
	}

	defer r.finish()
	switch subtype := e.Get("subtype").Str; {
	case subtype == "error_max_turns" || subtype == "error_max_budget_usd":
	case e.Get("is_error").Bool():
		r.failure = r.explain(int(e.Get("api_error_status").Int()), cmp.Or(e.Get("result").Str, e.Get("errors.0").Str, subtype))
	default:
		r.text = cmp.Or(e.Get("result").Str, r.text)
	}
}

// explain classifies an error with the help of the events that came before it.
func (r *claudeReader) explain(status int, message string) *failure {
	statusOf := map[string]int{"authentication_failed": 401, "billing_error": 402, "model_not_found": 404, "rate_limit": 429}
	f := r.classify(cmp.Or(status, statusOf[r.errorCode]), message)
	if r.limited && f.Kind != run.Fatal {
		f.Kind, f.crowded, f.exhausted = run.Limit, true, true
		if !r.resetsAt.IsZero() {
			f.RetryAt = r.resetsAt
		}
	}
	return f
}
