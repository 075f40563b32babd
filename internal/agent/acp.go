package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/proc"
)

// protocol is any program that speaks the Agent Client Protocol.
var protocol = adapter{
	name:  "acp",
	login: "Sign in with the agent's own command, or set a valid key for its provider.",
	traits: Traits{ReportsTokens: true, Caveats: []string{
		"hone refuses edits in read-only calls, and web access when it is off, only if the agent asks first; many agents do not ask.",
		"It may load the repository's own hooks, plugins and MCP servers.",
		"Its file tools reach the scratch folder, the notes and the run's record only if it takes additional directories, or is not confined.",
		"It has no turn limit; only the deadline bounds a call.",
		"It reports tokens only when a call ends, and some agents report a part of them, or none.",
	}},
	launch: launchACP,
}

func launchACP(c *call) (launch, error) {
	agentIn, toAgent := io.Pipe()
	fromAgent, agentOut := io.Pipe()
	client := &acpClient{call: c, kinds: map[acp.ToolCallId]acp.ToolKind{}}
	conn := acp.NewClientSideConnection(client, toAgent, fromAgent)
	conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		// The connection may stop reading early, as at a line that is too long.
		<-conn.Done()
		fromAgent.Close()
	}()

	ctx, cancel := context.WithCancel(context.Background())
	conversed := make(chan struct{})
	go func() {
		defer close(conversed)
		response, err := client.converse(ctx, conn)
		client.conclude(response, err)
		toAgent.Close()
	}()
	answered := false
	return launch{
		argv:  shellWithArgs(c.config.Command, c.config.Args),
		stdin: agentIn,
		stdout: events(func(message gjson.Result) {
			answered = answered || message.Get("result.stopReason").Exists() || message.Get("error.code").Exists()
			_, _ = io.WriteString(agentOut, message.Raw+"\n")
		}),
		after: func(_ context.Context, result proc.Result) {
			agentIn.Close()
			// Once closed, the connection drops what it has not yet delivered,
			// which may be the answer of an agent that exits straight after it.
			if answered {
				select {
				case <-conversed:
				case <-time.After(10 * time.Second):
				}
			}
			agentOut.Close()
			cancel()
			<-conversed
			client.close(result)
		},
	}, nil
}

// acpClient is hone's side of one session.
type acpClient struct {
	unoffered
	mu     sync.Mutex // the connection calls from several goroutines
	call   *call
	closed bool
	kinds  map[acp.ToolCallId]acp.ToolKind
}

// errSetting is a model or an effort that the agent does not offer.
var errSetting = errors.New("the agent does not offer")

func (a *acpClient) converse(ctx context.Context, conn *acp.ClientSideConnection) (acp.PromptResponse, error) {
	c := a.call
	agent, err := conn.Initialize(ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	if err != nil {
		return acp.PromptResponse{}, err
	}
	request := acp.NewSessionRequest{Cwd: c.Dir, McpServers: []acp.McpServer{}}
	// The protocol has no folder that is only to be read, so dependencies' sources stay out.
	if agent.AgentCapabilities.SessionCapabilities.AdditionalDirectories != nil {
		request.AdditionalDirectories = realFolders(slices.Concat(c.Writable, c.Readable))
	}
	session, err := conn.NewSession(ctx, request)
	if err != nil {
		return acp.PromptResponse{}, err
	}
	options := session.ConfigOptions
	for _, setting := range []struct {
		category acp.SessionConfigOptionCategory
		value    string
	}{{acp.SessionConfigOptionCategoryModel, c.model.Name}, {acp.SessionConfigOptionCategoryThoughtLevel, c.model.Effort}} {
		if setting.value == "" {
			continue
		}
		i := slices.IndexFunc(options, func(o acp.SessionConfigOption) bool {
			return o.Select != nil && o.Select.Category != nil && *o.Select.Category == setting.category
		})
		if i < 0 {
			return acp.PromptResponse{}, fmt.Errorf("%w a choice of %s", errSetting, setting.category)
		}
		changed, err := conn.SetSessionConfigOption(ctx, acp.SetSessionConfigOptionRequest{ValueId: &acp.SetSessionConfigOptionValueId{
			SessionId: session.SessionId, ConfigId: options[i].Select.Id, Value: acp.SessionConfigValueId(setting.value),
		}})
		if err != nil {
			return acp.PromptResponse{}, fmt.Errorf("%w the %s %q: %w", errSetting, setting.category, setting.value, err)
		}
		options = changed.ConfigOptions // the efforts on offer depend on the model
	}
	return conn.Prompt(ctx, acp.PromptRequest{SessionId: session.SessionId, Prompt: []acp.ContentBlock{acp.TextBlock(c.Prompt)}})
}

func (a *acpClient) conclude(response acp.PromptResponse, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	c := a.call
	a.call.endMessage()
	if u := response.Usage; u != nil {
		c.usage.tokens = acpTokens(*u)
	}
	refusal, refused := errors.AsType[*acp.RequestError](err)
	switch {
	case refused && isDisconnect(refusal):
		return // how the process ended says more
	case errors.Is(err, errSetting):
		c.failure = fatal(err.Error(), "Leave out --model and --effort, and set them in the agent's own command or settings.")
	case refused:
		const authRequired = -32000
		status := 0
		if refusal.Code >= 400 && refusal.Code < 500 { // some agents pass on the HTTP status, and say 500 for all else
			status = refusal.Code
		} else if refusal.Code == authRequired {
			status = http.StatusUnauthorized
		}
		data := gjson.ParseBytes(refusal.Data)
		c.failure = c.classify(status, refusal.Message+" "+cmp.Or(data.Get("details").Str, data.Get("message").Str, data.Get("error").Str, data.Str))
	case err != nil && !c.worked:
		c.failure = transient(err.Error())
	}
	c.finish()
}

// isDisconnect tells the errors that the library makes up for a closed
// connection from those that the agent sent.
func isDisconnect(err *acp.RequestError) bool {
	const cancelled = -32800
	reason := gjson.GetBytes(err.Data, "error").Str
	return err.Code == cancelled || strings.HasPrefix(reason, "peer disconnected") || strings.Contains(reason, io.ErrClosedPipe.Error())
}

// acpTokens trusts the total, since agents differ on whether input includes
// cached tokens and output includes reasoning.
func acpTokens(u acp.Usage) tokens {
	clamp := func(n int64) int64 { return min(max(n, 0), maxAmount) }
	optional := func(n *int64) int64 { return clamp(*cmp.Or(n, new(int64))) }
	total := max(clamp(u.TotalTokens), clamp(u.InputTokens)+clamp(u.OutputTokens))
	output := min(clamp(u.OutputTokens)+optional(u.ThoughtTokens), total)
	cached := min(optional(u.CachedReadTokens), total-output)
	return tokens{total - output - cached, cached, output}
}

// close cuts the client off from the call, which is about to be read.
func (a *acpClient) close(result proc.Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
	if c := a.call; !c.finished && !c.worked && !c.cut && !result.TimedOut && result.Exit == 0 {
		c.failure = fatal("the agent exited without answering over the Agent Client Protocol",
			"Check the command after acp:. Most agents need a word or a flag, as in `opencode acp` or `gemini --acp`.")
	}
}

// SessionUpdate implements acp.Client.
func (a *acpClient) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch c, u := a.call, n.Update; {
	case a.closed:
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		c.sayPart(u.AgentMessageChunk.Content.Text.Text)
	case u.ToolCall != nil:
		a.call.endMessage()
		a.kinds[u.ToolCall.ToolCallId] = u.ToolCall.Kind
		c.act(u.ToolCall.Title, "")
	case u.UsageUpdate != nil && u.UsageUpdate.Cost != nil && u.UsageUpdate.Cost.Currency == "USD":
		c.usage.usd = min(max(u.UsageUpdate.Cost.Amount, 0), maxAmount) // for the whole session
		c.checkBudget()
	}
	return nil
}

// RequestPermission implements acp.Client. It never grants anything for good,
// because agents save such answers in the user's settings.
func (a *acpClient) RequestPermission(_ context.Context, r acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	kind, _ := r.ToolCall.Kind.Value()
	answer := acp.PermissionOptionKindRejectOnce
	if a.call.permits(cmp.Or(kind, a.kinds[r.ToolCall.ToolCallId])) {
		answer = acp.PermissionOptionKindAllowOnce
	}
	for _, option := range r.Options {
		if option.Kind == answer {
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
		}
	}
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}

func (r Request) permits(kind acp.ToolKind) bool {
	switch kind {
	case acp.ToolKindRead, acp.ToolKindSearch, acp.ToolKindThink:
		return true
	case acp.ToolKindFetch:
		return r.Web
	case acp.ToolKindSwitchMode: // another mode may stop asking
		return false
	default:
		return !r.ReadOnly
	}
}
