package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/text"
)

// A launch is an adapter's plan for one call.
type launch struct {
	argv []string
	env  []string // added to the agent's
	// stdin defaults to the prompt.
	stdin io.Reader
	// stdout and stderr read the agent's streams and report to the call. They
	// are closed when the agent has gone.
	stdout, stderr io.WriteCloser
	// complaints, if set, is the end of stderr without what hone asked to have logged there.
	complaints func() string
	// interrupt is set for an agent that must get SIGINT before it is ended.
	interrupt bool
	// after, if set, runs last, even when the call was interrupted.
	after func(context.Context, proc.Result)
}

// A call is one run of the agent's program. The adapter fills in the second
// group of fields as the agent's output arrives.
type call struct {
	*Agent
	Request
	model   run.Model
	scratch string // a folder that lasts as long as the call
	started awake.Instant
	stop    context.CancelFunc
	done    chan struct{}

	text, hypothesis string
	streamed         clip // what sayPart has gathered
	usage            usage
	recent           []string // the latest activity
	// failure is the agent's verdict. trouble is an error that it is retrying,
	// which explains the call only if nothing follows it.
	failure, trouble *failure
	// worked is set once the model has answered; until then nothing was spent.
	worked   bool
	turns    int
	finished bool // the agent gave its final event
	cut      bool // hone ended the agent at a limit
}

// Call runs the agent once. The agent's failures are in the reply; the error is
// set only when ctx ended or hone itself failed, and the reply then still holds
// the spend seen so far.
func (a *Agent) Call(ctx context.Context, req Request) (Reply, error) {
	if req.Timeout <= 0 || req.Dir == "" {
		return Reply{}, errors.New("an agent call needs a folder and a timeout")
	}
	var err error
	req.Dir, err = filepath.Abs(req.Dir)
	if err != nil {
		return Reply{}, err
	}
	strong, model := a.config.Strong, a.config.Strong
	if req.Cheap {
		model = run.Model{Name: cmp.Or(a.config.Cheap.Name, strong.Name), Effort: cmp.Or(a.config.Cheap.Effort, strong.Effort)}
	}

	start := awake.Now()
	first, crowded, err := a.attempt(ctx, req, model)
	elapsed := awake.Since(start)
	if err != nil || !crowded || model.Name == strong.Name || elapsed >= req.Timeout || req.Left.Reached(first.Spend, elapsed) != "" {
		return first, err
	}
	if req.Activity != nil {
		req.Activity(text.Line(model.Name+" is not available; using the strong model", maxActivity))
	}
	req.Timeout -= elapsed
	req.Left = req.Left.Left(first.Spend, elapsed)
	second, _, err := a.attempt(ctx, req, strong)
	second.Spend = second.Spend.Plus(first.Spend)
	return second, err
}

// attempt makes a call with one model. crowded reports that it failed for want
// of quota or capacity, which another model may have.
func (a *Agent) attempt(ctx context.Context, req Request, model run.Model) (reply Reply, crowded bool, err error) {
	scratch, err := os.MkdirTemp("", "hone-agent-")
	if err != nil {
		return Reply{}, false, err
	}
	defer os.RemoveAll(scratch)
	running, stop := context.WithCancel(ctx)
	defer stop()
	c := &call{Agent: a, Request: req, model: model, scratch: scratch, started: awake.Now(), stop: stop, done: make(chan struct{})}
	l, err := a.adapter.launch(c)
	if err != nil {
		return Reply{}, false, err
	}

	spec := c.spec(l)
	start := proc.Run
	if l.interrupt {
		start = c.runInterrupting
	}
	result, err := start(running, spec)
	for _, stream := range []io.Closer{l.stdout, l.stderr} {
		if stream != nil {
			stream.Close()
		}
	}
	if l.complaints != nil {
		result.StderrTail = l.complaints()
	}
	if result.TimedOut && spec.Timeout < req.Timeout {
		result.TimedOut, c.cut = false, true
	}
	if l.after != nil {
		l.after(ctx, result)
	}
	switch {
	case ctx.Err() != nil:
		c.worked = true // a request may have been under way
		return Reply{Spend: c.spend()}, false, ctx.Err()
	case err != nil && !errors.Is(err, context.Canceled):
		return Reply{}, false, fmt.Errorf("start %s: %w", a.adapter.name, err)
	}

	c.judge(result)
	reply = Reply{
		Text:       a.masker.Mask(clipped(c.text)),
		Hypothesis: a.masker.Mask(c.hypothesis),
		Spend:      c.spend(),
		Stderr:     c.lastLines(result.StderrTail),
		Exit:       result.Exit,
	}
	reply.OverBudget = req.Left.Reached(reply.Spend, 0) != "" || c.cut && req.Left.Reached(reply.Spend, awake.Since(c.started)) != ""
	if f := c.failure; f != nil {
		f.Message = text.Line(a.masker.Mask(f.Message), maxMessage)
		f.Output = reply.Stderr
		if f.Output == "" && f.Kind == run.TimedOut {
			f.Output = c.lastLines(cmp.Or(strings.Join(c.recent, "\n"), result.Tail))
		}
		reply.Failure, crowded = &f.Failure, f.crowded
	}
	return reply, crowded, nil
}

func (c *call) spec(l launch) proc.Spec {
	spec := proc.Spec{
		Argv: l.argv, Dir: c.Dir, Env: c.env.with(c.Env...).with(l.env...),
		Stdin: l.stdin, Stdout: proc.Tee{c.Log, l.stdout}, Stderr: proc.Tee{c.Log, l.stderr},
		Timeout: c.Timeout, Finished: c.done, Ledger: c.Ledger,
	}
	if spec.Stdin == nil {
		spec.Stdin = strings.NewReader(c.Prompt)
	}
	if c.Left.Duration > 0 {
		spec.Timeout = min(spec.Timeout, c.Left.Duration)
	}
	if c.Sandbox != nil {
		box := *c.Sandbox
		box.Writable = slices.Concat(box.Writable, c.Writable, []string{c.scratch})
		box.ReadOnly = slices.Concat(box.ReadOnly, c.Readable)
		spec.Sandbox = &box
	}
	return spec
}

// judge settles the failure of a call whose agent gave no verdict.
func (c *call) judge(result proc.Result) {
	switch {
	case c.cut:
		c.failure = nil // whatever it said on being ended
	case c.failure != nil || c.finished:
	case c.trouble != nil && (result.TimedOut || result.Exit != 0):
		c.failure = c.trouble
	case result.TimedOut:
		c.worked = true // a request may have been under way
		c.failure = &failure{Failure: run.Failure{
			Kind:    run.TimedOut,
			Message: fmt.Sprintf("the agent did not finish within %s", c.Timeout.Round(time.Millisecond)),
			Fix:     "If it needs longer, raise --agent-timeout.",
		}}
	case result.Exit != 0:
		c.failure = transient(fmt.Sprintf("its program exited with status %d", result.Exit))
		// Before the model has answered, a known agent's stderr is its own.
		if !c.worked && c.program != "" {
			for line := range strings.Lines(result.StderrTail) {
				if f := c.classify(0, line); f.Kind == run.Fatal {
					c.failure = f
					break
				}
			}
		}
	}
}

const (
	maxActivity = 160
	maxMessage  = 400
	maxRecent   = 10
)

// Most agents are JavaScript, whose stack frames would crowd out the error.
var stackFrame = text.LazyRegexp(`(?m)^ {4,}at .*\n`)

func (c *call) lastLines(output string) string {
	output = stackFrame().ReplaceAllString(c.masker.Mask(output), "")
	return strings.TrimSpace(text.Tail(text.Plain(output), 2000))
}

// flag returns a flag with its value, or nothing when the value is empty.
func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name, value}
}

// flagEach repeats a flag for each value.
func flagEach(name string, values []string) []string {
	var args []string
	for _, value := range values {
		args = append(args, name, value)
	}
	return args
}
