package agent_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/run"
)

// The transcripts in testdata are the stdout of the real programs, recorded
// against a scripted model.

func replay(t *testing.T, transcript, then string, req agent.Request) agent.Reply {
	t.Helper()
	name, _, _ := strings.Cut(transcript, "-")
	return play(t, name, fmt.Sprintf(`cat >/dev/null; cat "$DATA/%s.jsonl"; %s`, transcript, then), req)
}

func TestSuccess(t *testing.T) {
	for name, want := range map[string]struct {
		spend run.Spend
		first string
	}{
		"claude":   {run.Spend{Tokens: 4050, USD: 0.01662}, "Write /workspace/hello.txt"},
		"codex":    {run.Spend{Tokens: 3150, Unpriced: true}, "Edit /workspace/hello.txt"},
		"opencode": {run.Spend{Tokens: 3150, USD: 0.00963}, "write hello.txt"},
		"gemini":   {run.Spend{Tokens: 3180, Unpriced: true}, "write_file hello.txt"},
		"pi":       {run.Spend{Tokens: 3150, USD: 0.00963}, "write hello.txt"},
	} {
		// Noise around the events, Windows line ends and a missing last newline change nothing.
		for form, script := range map[string]string{
			"plain": `cat "$DATA/%s-success.jsonl"`,
			"noisy": `printf 'Update available!\n[1]\n\357\273\277'; printf %%s "$(sed "s/$/$(printf '\r')/" "$DATA/%s-success.jsonl")"`,
		} {
			t.Run(name+"/"+form, func(t *testing.T) {
				var activity []string
				reply := play(t, name, fmt.Sprintf(script, name), agent.Request{Activity: func(line string) { activity = append(activity, line) }})
				reply.Spend.USD = math.Round(reply.Spend.USD*1e6) / 1e6
				if reply != (agent.Reply{Text: "Done.", Spend: want.spend}) {
					t.Errorf("reply = %+v, want spend %+v", reply, want.spend)
				}
				if len(activity) != 3 || activity[0] != want.first {
					t.Errorf("activity = %q", activity)
				}
			})
		}
	}
}

func TestRecordedFailures(t *testing.T) {
	const none, limit, transient, fatal = run.FailureKind(""), run.Limit, run.Transient, run.Fatal
	for _, c := range []struct {
		transcript string
		exit       int
		kind       run.FailureKind
		fix        string
	}{
		{"claude-401", 1, fatal, "claude auth login"},
		{"claude-unknown-model", 1, fatal, "--model"},
		{"claude-429", 1, limit, ""},
		{"claude-retry-after", 1, limit, ""},
		{"claude-500", 1, transient, ""},
		{"claude-529", 1, transient, ""},
		{"claude-cut", 1, transient, ""},
		{"claude-down", 1, transient, ""},
		{"claude-sigterm", 143, transient, ""},
		{"claude-budget", 1, none, ""},
		{"claude-max-turns", 1, none, ""},
		{"claude-denied", 0, none, ""},
		{"codex-401", 1, fatal, "codex login"},
		{"codex-unknown-model", 1, fatal, "--model"},
		{"codex-429", 1, limit, ""},
		{"codex-usage-limit", 1, limit, ""},
		{"codex-500", 1, transient, ""},
		{"codex-cut", 1, transient, ""},
		{"codex-down-bounded", 1, transient, ""},
		{"codex-denied", 0, none, ""},
		{"opencode-401", 1, fatal, "opencode auth login"},
		{"opencode-429", 1, limit, ""},
		{"opencode-500", 1, transient, ""},
		{"opencode-cut", 1, transient, ""},
		{"opencode-down", 1, transient, ""},
		{"opencode-denied", 0, none, ""},
		{"gemini-401", 145, fatal, "GEMINI_API_KEY"},
		{"gemini-unknown-model", 1, fatal, "--model"},
		{"gemini-429", 173, limit, ""},
		{"gemini-usage-limit", 173, limit, ""},
		{"gemini-500", 244, transient, ""},
		{"gemini-503", 247, transient, ""},
		{"gemini-cut", 1, transient, ""},
		{"gemini-down", 1, transient, ""},
		{"gemini-empty", 0, transient, ""},
		{"gemini-max-turns", 53, none, ""},
		{"gemini-denied", 0, none, ""},
		{"pi-401", 0, fatal, "/login"},
		{"pi-unknown-model", 0, fatal, "--model"},
		{"pi-429", 0, limit, ""},
		{"pi-500", 0, transient, ""},
		{"pi-cut", 0, transient, ""},
		{"pi-down", 0, transient, ""},
	} {
		t.Run(c.transcript, func(t *testing.T) {
			reply := replay(t, c.transcript, fmt.Sprint("exit ", c.exit), agent.Request{})
			if f := reply.Failure; kindOf(reply) != c.kind || f != nil && (f.Message == "" || !strings.Contains(f.Fix, c.fix)) {
				t.Errorf("failure = %+v, want kind %q and a fix with %q", f, c.kind, c.fix)
			}
			_, cause, _ := strings.Cut(strings.TrimSuffix(c.transcript, "-bounded"), "-")
			if f := reply.Failure; f != nil && f.Outage != slices.Contains([]string{"500", "503", "529", "cut", "down"}, cause) {
				t.Errorf("failure = %+v, which is wrong about being an outage", f)
			}
			if c.kind == fatal && reply.Spend != (run.Spend{}) {
				t.Errorf("a call that was turned away spent %+v", reply.Spend)
			}
		})
	}
}

func TestASpentQuotaNeedsTheUser(t *testing.T) {
	const spent = `echo '{"type":"turn.failed","error":{"message":"Quota exceeded. Check your plan and billing details."}}'; exit 1`
	if f := play(t, "codex", spent, agent.Request{}).Failure; f.Kind != run.Fatal || !strings.Contains(f.Fix, "credit") {
		t.Errorf("failure = %+v", f)
	}
}

func TestLimitsSayWhenToRetry(t *testing.T) {
	want := time.Date(2026, 12, 28, 15, 39, 0, 0, time.Local)
	if got := replay(t, "codex-usage-limit-days", "exit 1", agent.Request{}).Failure.RetryAt; !got.Equal(want) {
		t.Errorf("codex: %v, want %v", got, want)
	}
	wait := time.Until(replay(t, "gemini-usage-limit", "exit 173", agent.Request{}).Failure.RetryAt)
	if wait < 4*time.Hour || wait > 4*time.Hour+29*time.Minute {
		t.Errorf("gemini: in %v", wait)
	}
	const event = `echo '{"type":"rate_limit_event","rate_limit_info":{"status":"%s","resetsAt":1900000000}}'; cat "$DATA/claude-%s.jsonl"`
	if f := play(t, "claude", fmt.Sprintf(event, "rejected", "retry-after"), agent.Request{}).Failure; f.Kind != run.Limit || f.RetryAt.Unix() != 1900000000 {
		t.Errorf("claude: %+v", f)
	}
	if f := play(t, "claude", fmt.Sprintf(event, "allowed", "500"), agent.Request{}).Failure; f.Kind != run.Transient {
		t.Errorf("claude, within its limit: %+v", f)
	}
}

// Each stand-in would wait for longer than the test may run.
func TestAgentsThatWouldWaitAreEnded(t *testing.T) {
	t.Parallel()
	const openCodeLog = `echo 'timestamp=x level=ERROR run=0 message="stream error" modelID=m error.error="AI_APICallError: Monthly usage limit reached"' >&2`
	for _, c := range []struct {
		label, name, script string
		req                 agent.Request
		kind                run.FailureKind
		text                string
	}{
		{label: "lingers", name: "claude", script: `cat "$DATA/claude-success.jsonl"`, text: "Done."},
		{label: "lingers", name: "opencode", script: `cat "$DATA/opencode-success.jsonl"`, text: "Done."},
		{label: "retries a 401", name: "claude", script: `head -n 3 "$DATA/claude-401.jsonl"`, kind: run.Fatal},
		{label: "retries a 401", name: "codex", script: `head -n 4 "$DATA/codex-401.jsonl"`, kind: run.Fatal},
		{label: "waits out a limit", name: "opencode", script: openCodeLog, kind: run.Limit},
		{label: "turn limit", name: "opencode", script: `head -n 6 "$DATA/opencode-success.jsonl"`, req: agent.Request{MaxTurns: 2}},
		{label: "tokens", name: "claude", script: `head -n 2 "$DATA/claude-success.jsonl"`, req: agent.Request{Left: run.Caps{Tokens: 1000}}},
		{label: "cost", name: "opencode", script: `head -n 6 "$DATA/opencode-success.jsonl"`, req: agent.Request{Left: run.Caps{USD: 0.005}}},
		{label: "time", name: "cmd", script: ":", req: agent.Request{Left: run.Caps{Duration: 50 * time.Millisecond}}},
	} {
		t.Run(c.name+" "+c.label, func(t *testing.T) {
			t.Parallel()
			c.req.Timeout = time.Hour
			reply := play(t, c.name, c.script+"; exec sleep 3000", c.req)
			if kindOf(reply) != c.kind || reply.Text != c.text || reply.OverBudget != (c.req.Left != run.Caps{}) {
				t.Errorf("reply = %+v, failure = %+v", reply, reply.Failure)
			}
		})
	}
}

func TestCheapTierIsNotWaitedFor(t *testing.T) {
	env := standIn(t, `case "$*" in
		*small*) head -n 2 "$DATA/claude-529.jsonl"; exec sleep 3000;;
		*) cat "$DATA/claude-success.jsonl";;
	esac`, "claude")
	a := open(t, run.Agent{Name: "claude", Cheap: run.Model{Name: "small"}}, env)
	if reply := ask(t, a, agent.Request{Cheap: true}); reply != (agent.Reply{Text: "Done.", Spend: run.Spend{Tokens: 4050, USD: 0.01662}}) {
		t.Errorf("reply = %+v, failure = %+v", reply, reply.Failure)
	}
}

// untilHeard lengthens the deadline until the stand-in has spoken before it.
func untilHeard(t *testing.T, name, script string) agent.Reply {
	for timeout := 100 * time.Millisecond; ; timeout *= 3 {
		var log strings.Builder
		reply := play(t, name, script+"; printf '\\n\\n'; exec sleep 3000", agent.Request{Timeout: timeout, Log: &log})
		if strings.Contains(log.String(), "\n\n") {
			return reply
		}
	}
}

func TestDeadline(t *testing.T) {
	t.Parallel()
	if f := untilHeard(t, "cmd", "printf 'Overwrite? [y/N]'").Failure; f.Kind != run.TimedOut || !strings.Contains(f.Output, "Overwrite?") {
		t.Errorf("an agent that waits on a question: %+v", f)
	}
	reply := untilHeard(t, "claude", `cat "$DATA/claude-sigterm.jsonl"`)
	if f := reply.Failure; f.Kind != run.TimedOut || !strings.Contains(f.Output, "Bash sleep 99") || reply.Spend != (run.Spend{Tokens: 1301, Unpriced: true}) {
		t.Errorf("an agent stuck in a command: %+v, %+v", f, reply.Spend)
	}
	if f := untilHeard(t, "codex", `cat "$DATA/codex-down.jsonl"`).Failure; f.Kind != run.Transient {
		t.Errorf("an outage that lasts to the deadline is not the agent's doing: %+v", f)
	}
}

func TestCallsThatAreCutShortAreCounted(t *testing.T) {
	t.Parallel()
	const codexLog = `log() { echo "2026-01-01T00:00:00Z  INFO codex_otel.trace_safe: event.name=\"codex.$1\" $2" >&2; }
		step() { log api_request 'status_code=401 auth.retry_after_unauthorized=false'; log sse_event "input_token_count=1000 output_token_count=$1 cached_token_count=200"; }
	`
	const geminiStep = `{"id":"a","type":"gemini","tokens":{"input":1000,"output":40,"cached":200,"thoughts":10}}`
	for name, c := range map[string]struct {
		script string
		want   run.Spend
	}{
		"claude": {`trap 'echo "$result"; exit 1' INT
			result='{"type":"result","is_error":true,"terminal_reason":"aborted_tools","total_cost_usd":0.5}'
			head -n 2 "$DATA/claude-success.jsonl"; sleep 3000 & wait`, run.Spend{Tokens: 1301, USD: 0.5}},
		"codex": {codexLog + "step 0; step 50; log tool_call_received", run.Spend{Tokens: 1050, Unpriced: true}},
		"gemini": {`echo '{"type":"init","session_id":"12345678-9"}'; echo '{"type":"tool_use"}'; echo '{"type":"tool_result"}'`,
			run.Spend{Tokens: 1050, Unpriced: true}},
	} {
		home := folderWith(t, map[string]string{".gemini/tmp/x/chats/session-1-12345678.jsonl": geminiStep + "\n" + geminiStep + "\n{"})
		env := append(standIn(t, c.script+"; exec sleep 3000", name), "HOME="+home.Dir)
		reply := ask(t, open(t, run.Agent{Name: name}, env), agent.Request{Left: run.Caps{Tokens: 1000}})
		if reply != (agent.Reply{Spend: c.want, OverBudget: true, Exit: reply.Exit}) {
			t.Errorf("%s: reply = %+v, failure = %+v", name, reply, reply.Failure)
		}
	}
	reply := play(t, "codex", codexLog+"step 50; echo 'it broke' >&2; exit 1", agent.Request{})
	if kindOf(reply) != run.Transient || reply.Stderr != "it broke" || reply.Spend.Tokens != 1050 {
		t.Errorf("a crash: %+v, %+v", reply, reply.Failure)
	}
}

func TestEchoedErrorsAreNotFailures(t *testing.T) {
	const echoed = `401 Unauthorized: usage limit reached, is_error:true`
	for _, name := range []string{"claude", "codex", "opencode", "gemini", "pi"} {
		script := fmt.Sprintf(`sed 's/Done\./%[1]s/g; s/hello/%[1]s/g' "$DATA/%[2]s-success.jsonl"; echo '%[1]s' >&2`, echoed, name)
		if reply := play(t, name, script, agent.Request{}); reply.Failure != nil || reply.Text != echoed {
			t.Errorf("%s: %+v, %+v", name, reply, reply.Failure)
		}
	}
	crash := `head -n 2 "$DATA/claude-success.jsonl"; echo '` + echoed + `' >&2; exit 1`
	if reply := play(t, "claude", crash, agent.Request{}); kindOf(reply) != run.Transient {
		t.Errorf("a crash after work: %+v", reply.Failure)
	}
}

func TestUnreadableOutputIsNotAFailure(t *testing.T) {
	for label, last := range map[string]string{
		"cut short":   `echo '{"type":"result","is_error":tr'`,
		"too long":    `head -c 17000000 /dev/zero`,
		"deep":        `head -c 3000000 /dev/zero | tr '\0' '['`,
		"wrong types": `echo '{"type":"result","result":7,"usage":[],"modelUsage":"x","total_cost_usd":-1}'`,
	} {
		reply := play(t, "claude", `sed '$d' "$DATA/claude-success.jsonl"; `+last, agent.Request{})
		if reply != (agent.Reply{Text: "Done.", Spend: run.Spend{Tokens: 3903, Unpriced: true}}) {
			t.Errorf("%s: %+v, %+v", label, reply, reply.Failure)
		}
	}
}

func TestAgentThatNeverStartsWork(t *testing.T) {
	reply := play(t, "pi", "echo 'flux capacitor unplugged' >&2; exit 7", agent.Request{})
	if f := reply.Failure; f.Kind != run.Transient || f.Output != "flux capacitor unplugged" {
		t.Errorf("unknown wording: %+v", f)
	}
	if reply = play(t, "pi", "echo 'No API key found for google.' >&2; exit 1", agent.Request{}); kindOf(reply) != run.Fatal {
		t.Errorf("no key: %+v", reply.Failure)
	}
	if reply = play(t, "pi", "echo 'nothing to do' >&2", agent.Request{}); reply != (agent.Reply{Stderr: "nothing to do", Spend: run.Spend{Unpriced: true}}) {
		t.Errorf("silence: %+v", reply)
	}
	const log = `echo 'timestamp=x level=ERROR run=0 message=failed ref=err_x2 error="ProviderModelNotFoundError: Model not found: a/b."' >&2; exit 1`
	if reply = replay(t, "opencode-unknown-model", log, agent.Request{}); kindOf(reply) != run.Fatal {
		t.Errorf("a model that OpenCode does not list: %+v", reply.Failure)
	}
}

func TestPrices(t *testing.T) {
	env := standIn(t, `cat "$DATA/codex-success.jsonl"`, "codex")
	if traits := open(t, run.Agent{Name: "codex"}, env).Traits(); traits.ReportsCost || !strings.Contains(strings.Join(traits.Caveats, " "), "--prices") {
		t.Errorf("without prices: %+v", traits)
	}
	a := open(t, run.Agent{Name: "codex", Prices: &run.Prices{Input: 3, Output: 15, Cached: 0.5}}, env)
	reply := ask(t, a, agent.Request{Left: run.Caps{USD: 0.009}})
	if want := (run.Spend{Tokens: 3150, USD: (2400*3 + 600*0.5 + 150*15) / 1e6}); !a.Traits().ReportsCost || reply.Spend != want || !reply.OverBudget {
		t.Errorf("reply = %+v, want %+v and over budget", reply, want)
	}

	unlisted := play(t, "opencode", `sed 's/"cost":[0-9.]*/"cost":0/' "$DATA/opencode-success.jsonl"`, agent.Request{})
	if unlisted.Spend != (run.Spend{Tokens: 3150, Unpriced: true}) {
		t.Errorf("a model with no price: %+v", unlisted.Spend)
	}
}

func TestHermes(t *testing.T) {
	const export = `case "$1 $5" in
		"sessions new") echo '{"input_tokens":10,"cache_read_tokens":5,"output_tokens":1,"estimated_cost_usd":0.5,"parent_session_id":"old",` +
		`"messages":[{"role":"assistant","content":"First."},{"role":"assistant","content":"Last."},{"role":"tool","content":"x"}]}'; exit;;
		"sessions old") echo '{"input_tokens":100,"estimated_cost_usd":0.25}'; exit;;
	esac; printf '+401 Unauthorized\r\n'; echo 'session_id: new' >&2; `
	reply := play(t, "hermes", export+"echo Last.", agent.Request{})
	if reply.Text != "Last." || reply.Failure != nil || reply.Spend != (run.Spend{Tokens: 116, USD: 0.75}) {
		t.Errorf("reply = %+v", reply)
	}
	reply = play(t, "hermes", export+"echo 'API call failed after 3 retries: HTTP 500: boom'; exit 1", agent.Request{})
	if kindOf(reply) != run.Transient || reply.Spend.Tokens != 116 {
		t.Errorf("reply = %+v, failure = %+v", reply, reply.Failure)
	}
}

func TestCommandLines(t *testing.T) {
	for _, name := range agent.Names() {
		config := run.Agent{Name: name, Args: []string{"--extra", "two words; $HOME"}, Strong: run.Model{Name: "big"}}
		var log strings.Builder
		ask(t, open(t, config, standIn(t, `printf '%s\n' "$@"`, name)), agent.Request{Log: &log})
		args := strings.Split(log.String(), "\n")
		if !strings.Contains(log.String(), "\n--model\nbig\n") || !strings.Contains(log.String(), "\n--extra\ntwo words; $HOME\n") {
			t.Errorf("%s got %q", name, args)
		}
		if slices.ContainsFunc(args, func(arg string) bool {
			return strings.Contains(arg, "danger") || strings.Contains(arg, "bypass") || strings.Contains(arg, "yolo") || arg == "--auto" || arg == "-z"
		}) {
			t.Errorf("%s skips its permission checks: %q", name, args)
		}
	}
}
