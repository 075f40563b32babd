package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
)

// command is any program: the prompt on stdin, the final message on stdout, and
// the rest, if it cares to, in HONE_RESULT_FILE.
var command = adapter{
	name: "cmd",
	traits: Traits{ReportsCost: true, ReportsTokens: true, Caveats: []string{
		"The command runs with your permissions; read-only calls, web access and turn limits are its own to honour.",
		"Only the tokens and cost that it writes to HONE_RESULT_FILE count against the budget.",
	}},
	launch: launchCommand,
}

const maxResultFile = 1 << 20

func launchCommand(c *call) (launch, error) {
	resultFile := filepath.Join(c.scratch, "result.json")
	env := []string{
		"HONE_RESULT_FILE=" + resultFile,
		"HONE_MODEL=" + c.model.Name,
		"HONE_EFFORT=" + c.model.Effort,
		"HONE_READ_ONLY=" + bit(c.ReadOnly),
		"HONE_WEB=" + bit(c.Web),
		"HONE_MAX_TURNS=" + strconv.Itoa(c.MaxTurns),
	}
	stdout := new(clip)
	return launch{
		argv:   shellWithArgs(c.config.Command, c.config.Args),
		env:    env,
		stdout: stdout,
		stderr: &lines{handle: func(line []byte) { c.report(string(line)) }},
		after: func(context.Context, proc.Result) {
			c.text, c.worked = stdout.String(), true
			if err := c.readResultFile(resultFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
				note := fmt.Sprintf("Ignored HONE_RESULT_FILE: %v", err)
				c.report(note)
				_, _ = proc.Tee{c.Log}.Write([]byte("\n" + note + "\n"))
			}
		},
	}, nil
}

func bit(on bool) string {
	if on {
		return "1"
	}
	return "0"
}

var usesArguments = text.LazyRegexp(`\$\{?[@*]`)

// shellWithArgs runs a command with args at its end, or where it says "$@".
func shellWithArgs(command string, args []string) []string {
	if len(args) == 0 {
		return proc.Shell(command)
	}
	if !usesArguments().MatchString(command) {
		command = strings.TrimSpace(command) + ` "$@"`
	}
	return append(append(proc.Shell(command), "sh"), args...)
}

func (c *call) readResultFile(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	source, err := textfile.Read(path, maxResultFile)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(source), new(json.RawMessage)); err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	result := gjson.Parse(source)
	if !result.IsObject() {
		return errors.New("it is not a JSON object")
	}

	c.hypothesis = strings.TrimSpace(result.Get("hypothesis").String())
	if t := result.Get("tokens"); t.IsObject() {
		c.usage.tokens = tokens{count(t, "input"), count(t, "cached"), count(t, "output")}
	} else {
		c.usage.input = count(result, "tokens")
	}
	cost := result.Get("cost_usd")
	c.usage.usd, c.usage.free = amount(cost), cost.Type == gjson.Number && cost.Num == 0

	reported := result.Get("error")
	kind := strings.TrimSpace(reported.String())
	if kind == "" || reported.Type == gjson.False {
		return nil
	}
	c.worked = false // a program that reports errors would have reported spend
	c.failure = transient(cmp.Or(result.Get("message").String(), "the agent reported an error: "+kind))
	switch run.FailureKind(strings.ToLower(kind)) {
	case run.Limit:
		c.failure.Kind, c.failure.crowded = run.Limit, true
		c.failure.RetryAt = parseRetryAt(strings.TrimSpace(result.Get("retry_at").String()))
	case run.Fatal:
		c.failure.Kind = run.Fatal
	default:
	}
	return nil
}

// parseRetryAt reads RFC 3339, the same in local time, or Unix time in seconds
// or milliseconds. Anything else is the zero time, which means "poll".
func parseRetryAt(s string) time.Time {
	if n, err := strconv.ParseFloat(s, 64); err == nil {
		switch {
		case n >= 1e9 && n < 1e10:
			return time.UnixMilli(int64(n * 1000)).UTC()
		case n >= 1e12 && n < 1e13:
			return time.UnixMilli(int64(n)).UTC()
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(s, " ", "T", 1), time.Local); err == nil {
			return at.UTC()
		}
	}
	return time.Time{}
}
