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
)

// Hermes runs as `hermes chat`, which keeps its checks on dangerous commands.
// Its one-shot mode, -z, turns them off and has no turn limit.
var hermes = adapter{
	name:    "hermes",
	tested:  "0.19.0",
	install: "pipx install --force hermes-agent",
	login:   "Run `hermes setup`, or set a valid key for the provider.",
	home:    ".hermes",
	traits: Traits{ReportsCost: true, ReportsTokens: true, TurnLimit: true, ReadOnly: true, WebSwitch: true, Caveats: []string{
		openShell,
		"It reports no activity or usage until a call ends, so one call can pass the budget.",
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
		toolsets, writable = "file,terminal", c.Dir
	}
	if c.Web {
		toolsets += ",web"
	}
	tag := filepath.Base(c.scratch)
	argv := slices.Concat(
		[]string{c.program, "chat", "--quiet", "--query=" + prompt, "--toolsets", toolsets, "--source", tag},
		flag("--model", c.model.Name),
	)
	if c.MaxTurns > 0 {
		argv = append(argv, "--max-turns", strconv.Itoa(c.MaxTurns))
	}
	stdout := new(clip)
	return launch{
		argv:   append(argv, c.config.Args...),
		env:    []string{"HERMES_WRITE_SAFE_ROOT=" + writable, "HERMES_ENABLE_PROJECT_PLUGINS=0", "TERMINAL_CWD=" + c.Dir},
		stdin:  strings.NewReader(""),
		stdout: stdout,
		after: func(ctx context.Context, result proc.Result) {
			output := strings.TrimSpace(stdout.String())
			// Only a failed run exits 1, and then it prints its error in place of the message.
			if result.Exit == 1 && !result.TimedOut && output != "" {
				c.failure = c.classify(0, output)
			} else {
				c.text = output
			}
			c.readHermesSessions(ctx, tag, result)
		},
	}, nil
}

// readHermesSessions asks Hermes what the call's sessions used. It records that
// after each request, so the answer holds even for a call that was ended.
func (c *call) readHermesSessions(ctx context.Context, tag string, _ proc.Result) {
	stdout := events(func(session gjson.Result) {
		if session.Get("source").Str != tag {
			return
		}
		c.usage.tokens = c.usage.plus(tokens{
			count(session, "input_tokens", "cache_write_tokens"), count(session, "cache_read_tokens"), count(session, "output_tokens"),
		})
		c.usage.usd += cmp.Or(amount(session.Get("actual_cost_usd")), amount(session.Get("estimated_cost_usd")))
	})
	// If this fails, the call is left unpriced.
	_, _ = proc.Run(ctx, proc.Spec{
		Argv: []string{c.program, "sessions", "export", "-", "--source", tag},
		Dir:  c.scratch, Env: c.env, Stdout: stdout, Timeout: time.Minute, Ledger: c.Ledger,
	})
	stdout.Close()
}
