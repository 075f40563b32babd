package agent

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/text"
)

// Hermes runs as `hermes chat`, which keeps its checks on dangerous commands.
// Its one-shot mode, -z, turns them off and has no turn limit.
var hermes = adapter{
	name:    "hermes",
	tested:  "0.19.0",
	least:   "0.19.0",
	install: "pipx install --force hermes-agent",
	login:   "Run `hermes setup`, or set a valid key for the provider.",
	home:    ".hermes",
	traits: Traits{ReportsCost: true, ReportsTokens: true, TurnLimit: true, ReadOnly: true, WebSwitch: true, Caveats: []string{
		openShell,
		"Its file tools can read any file, and write only to the workspace, its scratch folder and its notes.",
		"It reports no activity or usage until a call ends, so one call can pass the budget.",
		"A command that it deems dangerous waits a minute for approval and is then refused; --agent-arg=--yolo allows them all.",
		"It can wait out a rate limit in silence for 20 minutes, which a shorter --agent-timeout counts as a timeout.",
		priceTable,
		"It takes the prompt as an argument, which other users of this machine can see.",
	}},
	noEffort: true,
	launch:   launchHermes,
}

// maxArgument is a little under what Linux allows for one argument.
const maxArgument = 120 << 10

func launchHermes(c *call) (launch, error) {
	prompt := c.Prompt
	if len(prompt) > maxArgument || strings.ContainsRune(prompt, 0) {
		path := filepath.Join(c.scratch, "prompt.md")
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(prompt, "\x00", " ")), 0o600); err != nil {
			return launch{}, err
		}
		prompt = "Your instructions are in the file " + path + ". Read all of it, to the last line, and then follow them."
	}
	// Reading and writing are one toolset, but writes can be confined to a folder.
	toolsets, writable := "file", os.DevNull
	if !c.ReadOnly {
		toolsets, writable = "file,terminal", strings.Join(append(c.writable(), c.Dir), string(filepath.ListSeparator))
	}
	if c.Web {
		toolsets += ",web"
	}
	argv := slices.Concat(
		[]string{c.program, "chat", "--quiet", "--query=" + prompt, "--toolsets", toolsets, "--source", "tool"},
		flag("--model", c.model.Name),
	)
	if c.MaxTurns > 0 {
		argv = append(argv, "--max-turns", strconv.Itoa(c.MaxTurns))
	}
	r := &hermesReader{call: c}
	return launch{
		argv: append(argv, c.config.Args...),
		env: []string{
			"HERMES_WRITE_SAFE_ROOT=" + writable, "HERMES_ENABLE_PROJECT_PLUGINS=0", "TERMINAL_CWD=" + c.Dir,
			"HERMES_SIGTERM_GRACE=0", // or it is killed before it has named its session
		},
		stdin:  strings.NewReader(""),
		stdout: &r.stdout,
		stderr: &lines{handle: r.logLine},
		after:  r.after,
	}, nil
}

// Hermes prints no events, and mixes diffs and notices into its answer. So the
// answer and the usage are read afterwards, from its record of the session.
type hermesReader struct {
	*call
	stdout    clip
	sessionID string
	lastError string
}

var hermesSession = text.LazyRegexp(`^session_id: (\w[\w-]*)$`)

func (r *hermesReader) logLine(line []byte) {
	if message, ok := strings.CutPrefix(string(line), "Error: "); ok {
		r.lastError = message
	}
	if match := hermesSession().FindSubmatch(line); match != nil {
		r.sessionID = string(match[1])
	}
}

func (r *hermesReader) after(ctx context.Context, result proc.Result) {
	output := strings.TrimSpace(r.stdout.String())
	switch {
	case result.Exit == 0:
		r.text = output
	case result.Exit == 1 && !result.TimedOut && r.sessionID == "" && strings.Contains(output, "isn't configured yet"):
		r.failure = fatal("Hermes has no provider configured", r.adapter.login)
	case result.Exit == 1 && !result.TimedOut && r.lastError+output != "":
		// A failed run prints its error last, in place of the answer.
		r.failure = r.classify(0, cmp.Or(r.lastError, hermesOwnWords(output)))
	}
	// Each time that Hermes compacts a conversation, it may start a child session.
	const maxSessions = 20
	for id, i := r.sessionID, 0; id != "" && i < maxSessions; i++ {
		session := r.export(ctx, id)
		r.usage.tokens = r.usage.plus(tokens{
			count(session, "input_tokens", "cache_write_tokens"), count(session, "cache_read_tokens"), count(session, "output_tokens"),
		})
		r.usage.usd += cmp.Or(amount(session.Get("actual_cost_usd")), amount(session.Get("estimated_cost_usd")))
		if answer := session.Get(`messages.#(role=="assistant")#|@reverse|0.content`).Str; i == 0 && answer != "" {
			r.text = answer
		}
		id = session.Get("parent_session_id").Str
	}
}

// hermesOwnWords drops what precedes the last diff, which Hermes merely echoes.
// It ends the lines of a diff, and only those, with CRLF.
func hermesOwnWords(output string) string {
	return output[strings.LastIndex(output, "\r\n")+1:]
}

// export returns Hermes's record of a session, or nothing, which leaves the call unpriced.
func (r *hermesReader) export(ctx context.Context, id string) gjson.Result {
	var session gjson.Result
	stdout := events(func(e gjson.Result) { session = e })
	_, _ = proc.Run(ctx, proc.Spec{
		Argv: []string{r.program, "sessions", "export", "-", "--session-id", id},
		Dir:  r.scratch, Env: r.env, Stdout: stdout, Timeout: time.Minute, Ledger: r.Ledger,
	})
	stdout.Close()
	return session
}
