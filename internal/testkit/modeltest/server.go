// Package modeltest lets tests run real coding agents without a real model.
//
// [Serve] starts a server on loopback that answers from a script, in whichever
// of the four wire protocols an agent speaks. [Server.Env] builds a scratch HOME
// and a complete environment that point one agent at it:
//
//	model := modeltest.Serve(t, modeltest.Steps(modeltest.Write("a.txt", "1\n"), modeltest.Say("Done.")))
//	cmd.Env = model.Env(t, "codex")
//
// The agents come from the folder named by HONE_TEST_AGENTS, which
// .ci/install-agents fills. No agent, setting or credential of the machine's
// own is within their reach, and their proxy settings lead only to this server.
package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Every answer reports this usage.
const (
	InputTokens  = 800 // not counting the cached ones
	CachedTokens = 200
	OutputTokens = 50 // of which a fifth is reasoning
	Tokens       = InputTokens + CachedTokens + OutputTokens
)

// A Step is one answer of the model.
type Step struct {
	kind  stepKind
	name  string // of a file or a tool
	text  string
	args  map[string]any
	code  int
	lifts time.Duration // of a usage limit
	pause time.Duration
}

type stepKind int

const (
	say stepKind = iota
	read
	write
	shell
	tool
	fail
	hang
)

// After makes the model think for a while before it takes the step.
func (s Step) After(pause time.Duration) Step {
	s.pause = pause
	return s
}

// Read reads a file with the agent's own tool. Codex has only its shell for that.
func Read(path string) Step { return Step{kind: read, name: path} }

// Write writes a file, new or old, with the agent's own tool. The path is absolute
// or relative to the agent's folder, and the content should end in a newline.
func Write(path, content string) Step { return Step{kind: write, name: path, text: content} }

// Shell runs a command with the agent's own tool.
func Shell(command string) Step { return Step{kind: shell, text: command} }

// Tool calls a tool by name, whether or not the agent offered it.
func Tool(name string, args map[string]any) Step { return Step{kind: tool, name: name, args: args} }

// Say gives the final message.
func Say(text string) Step { return Step{kind: say, text: text} }

// Fail answers with an HTTP error, as often as the agent retries.
func Fail(status int, message string) Step { return Step{kind: fail, code: status, text: message} }

// FailLimit answers that the subscription is used up until some time from now.
func FailLimit(lifts time.Duration) Step {
	step := Fail(http.StatusTooManyRequests, fmt.Sprintf("Usage limit reached. Your quota will reset after %s.", lifts))
	step.lifts = lifts
	return step
}

// Hang never answers.
func Hang() Step { return Step{kind: hang} }

// A Script returns the steps of a conversation. It is called, never
// concurrently, whenever an agent opens one, which includes a retry of the first
// request. prompt holds the agent's own additions too. After the last step the
// model says "Done.".
type Script func(prompt string) []Step

// Steps is the script that always does the same.
func Steps(steps ...Step) Script {
	return func(string) []Step { return steps }
}

// Request is what an agent sent for one step.
type Request struct {
	Model  string
	Prompt string
	// Tools names the tools that the agent offered.
	Tools []string
	// Results holds what the tools of the earlier steps returned.
	Results []string
	// Body is the whole request, as JSON.
	Body string
}

// Server is a scripted model.
type Server struct {
	URL string

	script        Script
	stopping      chan struct{}
	mu            sync.Mutex
	requests      []Request
	conversations map[string][]Step // by prompt
}

// Serve starts a server that lasts as long as the test.
func Serve(t testing.TB, script Script) *Server {
	s := &Server{script: script, stopping: make(chan struct{}), conversations: map[string][]Step{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		close(s.stopping)
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Requests returns the requests so far, without those that offer no tool, which
// agents make on the side for a title or a summary.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	// The path starts with the agent's name, which decides what its tools are called.
	agent, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	protocol, ok := wireFor(r.URL.Path)
	body, err := io.ReadAll(r.Body)
	if !ok || err != nil || r.Method != http.MethodPost || r.URL.IsAbs() {
		http.NotFound(w, r)
		return
	}
	request := protocol.read(gjson.ParseBytes(body))
	request.Body = string(body)
	_, inPath, _ := strings.Cut(r.URL.Path, "/models/")
	inPath, _, _ = strings.Cut(inPath, ":")
	request.Model = cmp.Or(gjson.GetBytes(body, "model").Str, inPath)

	step, id := s.next(request)
	select {
	case <-time.After(step.pause):
	case <-r.Context().Done():
		return
	case <-s.stopping:
		return
	}
	switch step.kind {
	case hang:
		select {
		case <-r.Context().Done():
		case <-s.stopping:
		}
	case fail:
		refuse(w, agent, step)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		protocol.answer(w, answer{Step: inDialect(agent, step), id: id, model: request.Model})
	}
}

// next finds a conversation's place in its script from the number of tool
// results that it holds, so that conversations can run side by side.
func (s *Server) next(request Request) (step Step, id string) {
	if len(request.Tools) == 0 {
		return Say("Noted."), "side"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	steps, known := s.conversations[request.Prompt]
	if !known || len(request.Results) == 0 {
		steps = s.script(request.Prompt)
		s.conversations[request.Prompt] = steps
	}
	id = fmt.Sprint(len(s.requests))
	if len(request.Results) >= len(steps) {
		return Say("Done."), id
	}
	return steps[len(request.Results)], id
}

// inDialect turns a Read, a Write or a Shell into a call of the agent's tool.
func inDialect(agent string, s Step) Step {
	switch s.kind {
	case read:
		return map[string]Step{
			"claude":   Tool("Read", object{"file_path": s.name}),
			"codex":    inDialect(agent, Shell("cat '"+s.name+"'")),
			"opencode": Tool("read", object{"filePath": s.name}),
			"gemini":   Tool("read_file", object{"file_path": s.name}),
			"pi":       Tool("read", object{"path": s.name}),
			"hermes":   Tool("read_file", object{"path": s.name}),
		}[agent]
	case write:
		lines := "+" + strings.ReplaceAll(strings.TrimSuffix(s.text, "\n"), "\n", "\n+")
		return map[string]Step{
			"claude":   Tool("Write", object{"file_path": s.name, "content": s.text}),
			"codex":    {kind: tool, name: "apply_patch", text: "*** Begin Patch\n*** Add File: " + s.name + "\n" + lines + "\n*** End Patch\n"},
			"opencode": Tool("write", object{"filePath": s.name, "content": s.text}),
			"gemini":   Tool("write_file", object{"file_path": s.name, "content": s.text}),
			"pi":       Tool("write", object{"path": s.name, "content": s.text}),
			"hermes":   Tool("write_file", object{"path": s.name, "content": s.text}),
		}[agent]
	case shell:
		return map[string]Step{
			"claude":   Tool("Bash", object{"command": s.text}),
			"codex":    Tool("exec_command", object{"cmd": s.text, "login": false, "yield_time_ms": 30000}),
			"opencode": Tool("bash", object{"command": s.text, "description": "Run a command"}),
			"gemini":   Tool("run_shell_command", object{"command": s.text}),
			"pi":       Tool("bash", object{"command": s.text}),
			"hermes":   Tool("terminal", object{"command": s.text}),
		}[agent]
	default:
		return s
	}
}
