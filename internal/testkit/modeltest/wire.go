package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// An answer is a step that says something or calls a tool.
type answer struct {
	Step
	id, model string
}

func (a answer) arguments() object {
	if a.args == nil {
		return object{}
	}
	return a.args
}

// A wire is one provider's protocol.
type wire struct {
	read   func(body gjson.Result) Request
	answer func(w io.Writer, a answer)
}

func wireFor(path string) (wire, bool) {
	switch {
	case strings.HasSuffix(path, "/v1/messages"):
		return wire{readMessages, answerMessages}, true
	case strings.HasSuffix(path, "/v1/responses"):
		return wire{readResponses, answerResponses}, true
	case strings.HasSuffix(path, "/v1/chat/completions"):
		return wire{readChat, answerChat}, true
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return wire{readGemini, answerGemini}, true
	}
	return wire{}, false
}

const reasoningTokens = OutputTokens / 5

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// send writes a server-sent event, named after its type if it has one.
func send(w io.Writer, event object) {
	if name, ok := event["type"]; ok {
		fmt.Fprintf(w, "event: %s\n", name)
	}
	fmt.Fprintf(w, "data: %s\n\n", encode(event))
}

// refuse answers with an error in a form that every protocol's client reads.
func refuse(w http.ResponseWriter, agent string, step Step) {
	details := object{"type": "api_error", "message": step.text}
	if agent == "gemini" {
		details["code"] = step.code
	}
	if step.lifts > 0 {
		seconds := fmt.Sprint(int(step.lifts.Seconds()))
		if agent == "claude" || agent == "opencode" { // the others would sleep on it and not name the limit
			w.Header().Set("Retry-After", seconds)
		}
		details["type"], details["resets_at"] = "usage_limit_reached", time.Now().Add(step.lifts).Unix()
		details["details"] = []any{
			object{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com"},
			object{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": seconds + "s"},
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(step.code)
	fmt.Fprint(w, encode(object{"type": "error", "error": details}))
}

// textOf joins content that is a string or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	return strings.Join(strs(content.Get("#.text")), "\n")
}

func strs(list gjson.Result) []string {
	var out []string
	for _, item := range list.Array() {
		out = append(out, item.String())
	}
	return out
}

// prompt joins what the user said before the model first spoke.
func prompt(messages gjson.Result, field string) string {
	var parts []string
	for _, message := range messages.Array() {
		switch message.Get("role").Str {
		case "user":
			parts = append(parts, textOf(message.Get(field)))
		case "assistant", "model":
			return strings.Join(parts, "\n")
		}
	}
	return strings.Join(parts, "\n")
}

// Anthropic Messages.

func readMessages(body gjson.Result) Request {
	r := Request{Prompt: prompt(body.Get("messages"), "content"), Tools: strs(body.Get("tools.#.name"))}
	for _, result := range body.Get(`messages.#.content.#(type=="tool_result")#|@flatten`).Array() {
		r.Results = append(r.Results, textOf(result.Get("content")))
	}
	return r
}

func answerMessages(w io.Writer, a answer) {
	block, delta, reason := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": a.text}, "end_turn"
	if a.kind == tool {
		block = object{"type": "tool_use", "id": "toolu_" + a.id, "name": a.name, "input": object{}}
		delta, reason = object{"type": "input_json_delta", "partial_json": encode(a.arguments())}, "tool_use"
	}
	send(w, object{"type": "message_start", "message": object{
		"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": a.model, "content": []any{},
		"usage": object{"input_tokens": InputTokens, "cache_read_input_tokens": CachedTokens, "output_tokens": 1},
	}})
	send(w, object{"type": "content_block_start", "index": 0, "content_block": block})
	send(w, object{"type": "content_block_delta", "index": 0, "delta": delta})
	send(w, object{"type": "content_block_stop", "index": 0})
	send(w, object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": object{"output_tokens": OutputTokens}})
	send(w, object{"type": "message_stop"})
}

// OpenAI Responses.

func readResponses(body gjson.Result) Request {
	r := Request{Prompt: prompt(body.Get("input"), "content"), Tools: responsesTools(body.Get("tools"))}
	for _, item := range body.Get("input").Array() {
		r.Tools = append(r.Tools, responsesTools(item.Get("tools"))...)
		if strings.HasSuffix(item.Get("type").Str, "_call_output") {
			r.Results = append(r.Results, textOf(item.Get("output")))
		}
	}
	return r
}

// responsesTools names tools, which may be grouped. Built-in ones have only a type.
func responsesTools(tools gjson.Result) []string {
	var names []string
	for _, t := range tools.Array() {
		switch {
		case t.Get("tools").Exists():
			names = append(names, responsesTools(t.Get("tools"))...)
		case t.Get("name").Exists():
			names = append(names, t.Get("name").Str)
		default:
			names = append(names, t.Get("type").Str)
		}
	}
	return names
}

func answerResponses(w io.Writer, a answer) {
	item := object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "content": []any{object{"type": "output_text", "text": a.text}}}
	switch {
	case a.kind == tool && a.text != "":
		item = object{"type": "custom_tool_call", "call_id": "call_" + a.id, "name": a.name, "input": a.text}
	case a.kind == tool:
		item = object{"type": "function_call", "call_id": "call_" + a.id, "name": a.name, "arguments": encode(a.arguments())}
		if group, name, grouped := strings.Cut(a.name, "."); grouped { // as an MCP server's tools are
			item["namespace"], item["name"] = group, name
		}
	}
	send(w, object{"type": "response.created", "response": object{"id": "resp_" + a.id}})
	send(w, object{"type": "response.output_item.done", "item": item})
	send(w, object{"type": "response.completed", "response": object{"id": "resp_" + a.id, "usage": object{
		"input_tokens": InputTokens + CachedTokens, "input_tokens_details": object{"cached_tokens": CachedTokens},
		"output_tokens": OutputTokens, "output_tokens_details": object{"reasoning_tokens": reasoningTokens},
		"total_tokens": Tokens,
	}}})
}

// OpenAI Chat Completions.

func readChat(body gjson.Result) Request {
	r := Request{Prompt: prompt(body.Get("messages"), "content"), Tools: strs(body.Get("tools.#.function.name"))}
	for _, result := range body.Get(`messages.#(role=="tool")#`).Array() {
		r.Results = append(r.Results, textOf(result.Get("content")))
	}
	return r
}

func answerChat(w io.Writer, a answer) {
	delta, reason := object{"role": "assistant", "content": a.text}, "stop"
	if a.kind == tool {
		delta, reason = object{"role": "assistant", "tool_calls": []any{object{
			"index": 0, "id": "call_" + a.id, "type": "function", "function": object{"name": a.name, "arguments": encode(a.arguments())},
		}}}, "tool_calls"
	}
	chunk := object{"id": "chatcmpl-" + a.id, "object": "chat.completion.chunk", "created": 1, "model": a.model}
	chunk["choices"] = []any{object{"index": 0, "delta": delta}}
	send(w, chunk)
	chunk["choices"] = []any{object{"index": 0, "delta": object{}, "finish_reason": reason}}
	chunk["usage"] = object{
		"prompt_tokens": InputTokens + CachedTokens, "prompt_tokens_details": object{"cached_tokens": CachedTokens},
		"completion_tokens": OutputTokens, "completion_tokens_details": object{"reasoning_tokens": reasoningTokens},
		"total_tokens": Tokens,
	}
	send(w, chunk)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// Gemini.

func readGemini(body gjson.Result) Request {
	return Request{
		Prompt:  prompt(body.Get("contents"), "parts"),
		Tools:   strs(body.Get("tools.#.functionDeclarations.#.name|@flatten")),
		Results: strs(body.Get("contents.#.parts.#.functionResponse.response|@flatten")),
	}
}

func answerGemini(w io.Writer, a answer) {
	part := object{"text": a.text}
	if a.kind == tool {
		part = object{"functionCall": object{"name": a.name, "args": a.arguments()}}
	}
	send(w, object{
		"candidates": []any{object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": InputTokens + CachedTokens, "cachedContentTokenCount": CachedTokens,
			"candidatesTokenCount": OutputTokens - reasoningTokens, "thoughtsTokenCount": reasoningTokens, "totalTokenCount": Tokens,
		},
	})
}
