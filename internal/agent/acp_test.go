package agent_test

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/run"
)

// acpSession is a protocol agent in sh, up to the point where it has a session.
const acpSession = `
answer() { read -r line; id=${line#*\"id\":}; id=${id%%,*}; [ -z "$1" ] || reply "$1"; }
reply() { echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$1}"; }
update() { echo "{\"jsonrpc\":\"2.0\",\"method\":\"session/update\",\"params\":{\"sessionId\":\"s\",\"update\":{\"sessionUpdate\":$1}}}"; }
say() { update "\"agent_message_chunk\",\"content\":{\"type\":\"text\",\"text\":\"$1\"}"; }
echo 'A banner that is not JSON'
answer '"result":{"protocolVersion":1}'
answer '"result":{"sessionId":"s","configOptions":[{"id":"m","name":"M","type":"select","category":"model","currentValue":"a","options":[]}]}'
`

func TestACPAnswer(t *testing.T) {
	reply := play(t, "acp", acpSession+`answer
		say 'Let me look.'; update '"tool_call","toolCallId":"1","title":"Read"'; say Do; say ne.
		update '"usage_update","size":9,"used":1,"cost":{"amount":0.25,"currency":"USD"}'
		reply '"result":{"stopReason":"end_turn","usage":{"inputTokens":800,"cachedReadTokens":200,"outputTokens":50,"totalTokens":1050}}'`,
		agent.Request{})
	if reply != (agent.Reply{Text: "Done.", Spend: run.Spend{Tokens: 1050, USD: 0.25}}) {
		t.Errorf("reply = %+v, failure = %+v", reply, reply.Failure)
	}
}

func TestACPAdditionalDirectories(t *testing.T) {
	req := agent.Request{Writable: []string{t.TempDir()}, Readable: []string{t.TempDir()}}
	const script = `asked=$line; answer; case $asked in *'/001","'*'/002"]'*) say given;; esac; reply '"result":{"stopReason":"end_turn"}'`
	for capabilities, want := range map[string]string{`{"additionalDirectories":{}}`: "given", `{}`: ""} {
		session := strings.Replace(acpSession, `"protocolVersion":1`, `"protocolVersion":1,"agentCapabilities":{"sessionCapabilities":`+capabilities+`}`, 1)
		if got := play(t, "acp", session+script, req).Text; got != want {
			t.Errorf("with %s: %q, want %q", capabilities, got, want)
		}
	}
}

func TestACPPermissions(t *testing.T) {
	const script = acpSession + `answer
	for kind in read edit execute fetch switch_mode other; do
		echo '{"jsonrpc":"2.0","id":"p","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"1","kind":"'$kind'"},` +
		`"options":[{"optionId":"always","name":"","kind":"allow_always"},{"optionId":"once","name":"","kind":"allow_once"},{"optionId":"no","name":"","kind":"reject_once"}]}}'
		read -r line
		case $line in *'"once"'*) say "$kind ";; *'"always"'*) say "always ";; esac
	done
	reply '"result":{"stopReason":"end_turn"}'`
	for want, req := range map[string]agent.Request{
		"read ":                    {ReadOnly: true},
		"read fetch ":              {ReadOnly: true, Web: true},
		"read edit execute other ": {},
	} {
		if got := play(t, "acp", script, req).Text; got != want {
			t.Errorf("%+v allowed %q, want %q", req, got, want)
		}
	}
}

func TestACPFailures(t *testing.T) {
	refusal := func(reason string) string { return acpSession + `answer '"error":` + reason + `'` }
	for script, want := range map[string]run.FailureKind{
		refusal(`{"code":-32000,"message":"Who are you?"}`):                                            run.Fatal,
		refusal(`{"code":-32603,"message":"Internal error","data":{"details":"usage limit reached"}}`): run.Limit,
		refusal(`{"code":-32603,"message":"Internal error"}`):                                          run.Transient,
		acpSession + "answer; exit 9":                                                                  run.Transient,
		"exit 127":                                                                                     run.Transient,
		"echo 'usage: program'":                                                                        run.Fatal,
	} {
		if reply := play(t, "acp", script, agent.Request{}); kindOf(reply) != want {
			t.Errorf("%s: %+v, want %s", strings.TrimPrefix(script, acpSession), reply.Failure, want)
		}
	}
}

func TestACPModel(t *testing.T) {
	env := standIn(t, acpSession+`answer '"result":{"configOptions":[]}'
		case $line in *'"value":"big"'*) answer; say Big.; reply '"result":{"stopReason":"end_turn"}';; esac`, "program")
	config := run.Agent{Name: "acp:program", Strong: run.Model{Name: "big"}}
	if reply := ask(t, open(t, config, env), agent.Request{}); reply.Text != "Big." {
		t.Errorf("reply = %+v, failure = %+v", reply, reply.Failure)
	}
	config.Strong.Effort = "high"
	if reply := ask(t, open(t, config, env), agent.Request{}); kindOf(reply) != run.Fatal {
		t.Errorf("an effort that cannot be set: %+v", reply.Failure)
	}
}
