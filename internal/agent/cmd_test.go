package agent_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/run"
)

func TestCommandGetsPromptAndEnvironment(t *testing.T) {
	outer := []string{"CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=x", "CODEX_THREAD_ID=x", "HERMES_YOLO_MODE=1", "GIT_DIR=/elsewhere"}
	env := append(standIn(t, ""), append(outer, "CLAUDE_CODE_USE_BEDROCK=1", "HONE_PHASE=outer", "PWD=/stale")...)
	config := run.Agent{Command: `cat; env; printf '<%s>'`, Args: []string{"a b", "$HOME"}, Strong: run.Model{Name: "big"}}
	reply := ask(t, open(t, config, env), agent.Request{Prompt: "the prompt\n", ReadOnly: true, Env: []string{"HONE_PHASE=plan"}})

	for _, want := range []string{"the prompt\n", "\nHONE_PHASE=plan\n", "\nHONE_MODEL=big\n", "\nHONE_READ_ONLY=1\n", "\nCLAUDE_CODE_USE_BEDROCK=1\n", "<a b><$HOME>"} {
		if !strings.Contains(reply.Text, want) {
			t.Errorf("the command did not get %q:\n%s", want, reply.Text)
		}
	}
	for _, unwanted := range append(outer, "=outer", "/stale") {
		if strings.Contains(reply.Text, unwanted) {
			t.Errorf("the command got %q", unwanted)
		}
	}
}

func TestResultFile(t *testing.T) {
	unknown := agent.Reply{Spend: run.Spend{Unpriced: true}}
	whole := agent.Reply{Hypothesis: "café", Spend: run.Spend{Tokens: 12, USD: 0.5}}
	for label, c := range map[string]struct {
		content string
		want    agent.Reply
	}{
		"whole":          {`{"hypothesis":"café","tokens":12,"cost_usd":0.5,"error":null,"other":[]}`, whole},
		"BOM and CRLF":   {"\ufeff{\r\n\"hypothesis\": \"café\", \"tokens\": 12.0, \"cost_usd\": 0.5, \"error\": \"\"\r\n}\r\n", whole},
		"quoted numbers": {`{"hypothesis":"café","tokens":"12","cost_usd":"0.5","error":false}`, whole},
		"UTF-16":         {"\xff\xfe{\x00\"\x00t\x00o\x00k\x00e\x00n\x00s\x00\"\x00:\x007\x00}\x00", agent.Reply{Spend: run.Spend{Tokens: 7, Unpriced: true}}},
		"free":           {`{"tokens":12,"cost_usd":0}`, agent.Reply{Spend: run.Spend{Tokens: 12}}},
		"cached counts":  {`{"tokens":{"input":1,"output":1,"cached":1000000}}`, agent.Reply{Spend: run.Spend{Tokens: 1000002, Unpriced: true}, OverBudget: true}},
		"huge":           {`{"tokens":1e400}`, agent.Reply{Spend: run.Spend{Tokens: 1e15, Unpriced: true}, OverBudget: true}},
		"no refunds":     {`{"tokens":-5,"cost_usd":-5}`, unknown},
		"not a number":   {`{"tokens":"many","cost_usd":"NaN"}`, unknown},
		"malformed":      {`{"error":"fatal","tokens":`, unknown},
		"empty":          {"", unknown},
		"a list":         {`[1]`, unknown},
		"deep":           {strings.Repeat("[", 500_000), unknown},
		"too large":      {`{"hypothesis":"` + strings.Repeat("x", 2<<20) + `"}`, unknown},
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "result"), []byte(c.content), 0o600))
		got := play(t, "cmd", `cat result >"$HONE_RESULT_FILE"`, agent.Request{Dir: dir, Left: run.Caps{Tokens: 1000}})
		if got != c.want {
			t.Errorf("%s: %+v, want %+v", label, got, c.want)
		}
	}

	var log strings.Builder
	if got := play(t, "cmd", `mkfifo "$HONE_RESULT_FILE"`, agent.Request{Log: &log}); got != unknown || !strings.Contains(log.String(), "not a regular file") {
		t.Errorf("a pipe: %+v, log %q", got, &log)
	}
}

func TestCommandFailures(t *testing.T) {
	reset := time.Unix(1900000000, 0)
	for content, want := range map[string]run.Failure{
		`{"error":"limit","retry_at":"2030-03-17T17:46:40Z"}`:          {Kind: run.Limit, RetryAt: reset},
		`{"error":"limit","retry_at":"2030-03-17 18:46:40.000+01:00"}`: {Kind: run.Limit, RetryAt: reset},
		`{"error":"limit","retry_at":1900000000}`:                      {Kind: run.Limit, RetryAt: reset},
		`{"error":"limit","retry_at":1900000000000}`:                   {Kind: run.Limit, RetryAt: reset},
		`{"error":"limit","retry_at":"soon"}`:                          {Kind: run.Limit},
		`{"error":"transient"}`:                                        {Kind: run.Transient},
		`{"error":"out of cheese"}`:                                    {Kind: run.Transient},
		`{"error":"fatal"}`:                                            {Kind: run.Fatal},
	} {
		reply := play(t, "cmd", `echo '`+content+`' >"$HONE_RESULT_FILE"`, agent.Request{})
		if f := reply.Failure; f == nil || f.Kind != want.Kind || !f.RetryAt.Equal(want.RetryAt) || reply.Spend != (run.Spend{}) {
			t.Errorf("%s: %+v, %+v", content, f, reply.Spend)
		}
	}

	f := play(t, "cmd", `printf '\033[31m401 Unauthorized\n' >&2; exit 3`, agent.Request{}).Failure
	if f == nil || *f != (run.Failure{Kind: run.Transient, Message: "its program exited with status 3", Output: "401 Unauthorized"}) {
		t.Errorf("a non-zero exit: %+v", f)
	}
}

func TestCheapTierFallsBack(t *testing.T) {
	for reported, want := range map[string]string{"limit": "big/high", "transient": "small/high", "fatal": "small/high", "": "small/high"} {
		a := open(t, run.Agent{
			Command: `printf %s "$HONE_MODEL/$HONE_EFFORT"; [ "$HONE_MODEL" = big ] || e=` + reported + `
				echo "{\"tokens\":5,\"cost_usd\":1,\"error\":\"$e\"}" >"$HONE_RESULT_FILE"`,
			Strong: run.Model{Name: "big", Effort: "high"}, Cheap: run.Model{Name: "small"},
		}, standIn(t, ""))
		reply := ask(t, a, agent.Request{Cheap: true})
		if reply.Text != want || reported == "limit" && (reply.Failure != nil || reply.Spend != run.Spend{Tokens: 10, USD: 2}) {
			t.Errorf("after %q: %+v, want an answer from %s", reported, reply, want)
		}
		if reply = ask(t, a, agent.Request{Cheap: true, Left: run.Caps{USD: 1}}); reply.Text != "small/high" || !reply.OverBudget {
			t.Errorf("after %q with no budget left: %+v", reported, reply)
		}
	}
}

func TestLongAnswerKeepsBothEnds(t *testing.T) {
	text := play(t, "cmd", `echo first; head -c 5000000 /dev/zero | tr '\0' '\303'; echo last`, agent.Request{Prompt: strings.Repeat("unread ", 100_000)}).Text
	if len(text) > 1_000_000 || !strings.HasPrefix(text, "first\n") || !strings.HasSuffix(text, "last\n") || !utf8.ValidString(text) {
		t.Errorf("got %d bytes: %.20q", len(text), text)
	}
}

func TestSecretsAreMasked(t *testing.T) {
	const key = "sk-0123456789abcdefghij"
	var seen strings.Builder
	env := append(standIn(t, ""), "VENDOR_API_KEY="+key)
	// The key straddles the point at which a line of activity is cut.
	a := open(t, run.Agent{Command: `echo "$VENDOR_API_KEY"; printf '%0145d %s\n' 0 "$VENDOR_API_KEY" >&2; exit 1`}, env)
	reply := ask(t, a, agent.Request{Activity: func(line string) { seen.WriteString(line) }})
	if all := seen.String() + reply.Text + reply.Stderr + reply.Failure.Explain(); strings.Contains(all, key[:8]) {
		t.Errorf("the key shows in %q", all)
	}
}

func TestInterruptKeepsSpend(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	a := open(t, run.Agent{Name: "opencode"}, standIn(t, `head -n 5 "$DATA/opencode-success.jsonl"; exec sleep 3000`, "opencode"))
	reply, err := a.Call(ctx, agent.Request{Dir: t.TempDir(), Timeout: time.Hour, Activity: func(line string) {
		if strings.HasPrefix(line, "bash") {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || reply.Spend != (run.Spend{Tokens: 1050, USD: 0.00321}) {
		t.Errorf("got %+v, %v", reply, err)
	}
}
