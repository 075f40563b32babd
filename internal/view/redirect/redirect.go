// Package redirect makes the amendments that need no terminal: it drops a keep,
// retries an attempt, or adds an idea. The dashboard and MCP share it.
//
// It never changes the contract, and approves no command. Nothing is sent unless
// the caller hands back the seal of a preview that still holds. Every request goes
// through the run's queue, so one that is cut short waits for the next resume, and
// one that cannot be carried out is journalled as refused.
package redirect

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/amend"
	"github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view"
	"github.com/hone/hone/internal/view/term"
)

// Wish is what is asked of a run. Exactly one field is set.
type Wish struct {
	Drop  int    `json:"drop,omitempty" jsonschema:"take the keep of this iteration off the branch, with any later keep that cannot stand without it"`
	Retry int    `json:"retry,omitempty" jsonschema:"give the change of this iteration a fresh trial, as the next iteration"`
	Idea  string `json:"idea,omitempty" jsonschema:"an idea for the agent to try next, in a few sentences"`
}

// Preview is what a wish would change. Its texts are masked.
type Preview struct {
	Changes []run.Clause `json:"changes"`
	// When says at what point the changes take effect.
	When string `json:"when"`
	// Seal stands for this run, this wish and these changes.
	Seal string `json:"seal"`
	// Overrules marks the retry of an attempt that a review vetoed.
	Overrules bool `json:"-"`

	site    *host.Site
	run     *store.Run
	request amend.Request
	draft   *drive.Draft
}

// Possible reports whether runs of this kind can be amended.
func Possible(s *host.Site, v *view.View) bool {
	return s.Repo != nil && v.Run.Header.Kind == loop.RunKind
}

// Consider works out what a wish means for the run as it stands. It changes nothing.
func Consider(ctx context.Context, s *host.Site, v *view.View, wish Wish) (*Preview, error) {
	if !Possible(s, v) {
		return nil, fmt.Errorf("only a metric run in a repository can be amended, and run %s is none; steer it instead", v.Run.ID)
	}
	m := v.Record.(*loop.Machine)
	request, err := wish.request(ctx, s, m)
	if err != nil {
		return nil, err
	}
	drops, retries, ideas := v.Outstanding()
	// A second tab or a repeated call would otherwise spend an iteration on the same thing.
	switch {
	case slices.Contains(drops, wish.Drop):
		return nil, fmt.Errorf("the drop of keep %d has been sent already", wish.Drop)
	case wish.Retry > 0 && slices.Contains(retries, wish.Retry):
		return nil, fmt.Errorf("a retry of attempt %d has been sent already, and has no verdict yet", wish.Retry)
	case wish.Idea != "" && slices.Contains(ideas, request.Ideas[0]):
		return nil, errors.New("the run has that idea already, and no verdict on it yet")
	}
	draft, err := drive.DraftAmendment(ctx, s, v.Run, m, request)
	if err != nil {
		return nil, err
	}
	// Sending approves the draft's grants, so it must have none that is new.
	if err := s.CheckRun(v.Run, draft.Contract.Grants(), host.Stated{}); err != nil {
		return nil, err
	}
	if len(draft.Changes) == 0 { // a retry or an idea is always a change
		return nil, fmt.Errorf("keep %d has been dropped already", wish.Drop)
	}
	if err := draft.CheckOffer(ctx, s.Repo); err != nil {
		return nil, err
	}
	p := &Preview{When: when(v, m, wish), site: s, run: v.Run, request: request, draft: draft}
	if wish.Drop > 0 && len(drops) > 0 {
		p.When += " Another drop comes first, and may change which keeps go with this one."
	}
	for _, change := range draft.Changes {
		p.Changes = append(p.Changes, run.Clause{Label: change.Label, Text: s.Masker.Mask(text.Plain(change.Text))})
	}
	if row, _ := m.Row(wish.Retry); row.Reason == run.Vetoed {
		p.Overrules, p.Changes = true, append(p.Changes, run.Clause{Label: "Review", Text: "none, since you overrule its veto"})
	}
	p.Seal = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %#v %q", v.Run.ID, wish, p.Changes)))
	return p, nil
}

func (w Wish) request(ctx context.Context, s *host.Site, m *loop.Machine) (request amend.Request, err error) {
	switch {
	case w.Drop > 0 && w == Wish{Drop: w.Drop}:
		request.Drop = []int{w.Drop}
	case w.Idea != "" && w == Wish{Idea: w.Idea}:
		request.Ideas = []string{s.Masker.Mask(text.Plain(strings.TrimSpace(w.Idea)))}
		if config.CheckIdeas(request.Ideas) != nil { // its advice is about a file and a flag
			err = fmt.Errorf("that idea is %d bytes long; say it in a few sentences", len(request.Ideas[0]))
		}
	case w.Retry > 0 && w == Wish{Retry: w.Retry}:
		// Offer takes what is no attempt's number for a file or a ref.
		if _, ended := m.Row(w.Retry); !ended {
			return request, fmt.Errorf("the run has no finished attempt %d; its log lists them", w.Retry)
		}
		stack, err := amend.StackOf(s.Repo, m)
		if err == nil {
			request.Try, err = stack.Offer(ctx, fmt.Sprint(w.Retry))
		}
		return request, err
	default:
		err = errors.New("ask for one thing: the iteration to drop, the iteration to retry, or an idea")
	}
	return request, err
}

func when(v *view.View, m *loop.Machine, wish Wish) string {
	s := v.Summary()
	running, resume := s.Status == run.Running, run.Command(v.Run.ID, "resume")
	switch spent := m.Resumable(0, run.Caps{}); {
	case running && wish.Drop > 0:
		return "The run takes this up before its next iteration. A keep that is made until then goes too, if it cannot stand without this one."
	case running && !v.Requests().Stop:
		return "The run takes this up before its next iteration."
	case m.Contract.Machines > 0 && !running:
		return "This waits until the run goes on with its cluster."
	case wish.Drop > 0:
		return "What is left is checked and measured now, which may take minutes."
	case wish.Idea != "" && s.IterationCap > 0 && s.Iterations >= s.IterationCap:
		return "The run has used its iterations, so this is tried only if " + run.Command(v.Run.ID, "resume --iterations N") + " adds more."
	case s.DurationSeconds > 0 && s.ElapsedSeconds >= s.DurationSeconds:
		return "The run has used its time, so this is tried only if " + run.Command(v.Run.ID, "resume --duration D") + " adds more."
	case wish.Idea != "" && spent != "":
		return run.Advise(v.Run.ID, "It is tried only if the run goes on, and for now "+spent+".")
	}
	return "It is tried when " + resume + " goes on with the run."
}

// Send queues the amendment. If nothing drives the run, it takes the run's lock and returns
// the work of checking it, which the caller must do, and which may take minutes.
func (p *Preview) Send(ctx context.Context, seal string) (work func(context.Context) error, _ error) {
	if seal != p.Seal {
		return nil, errors.New("that is no longer what would change, so nothing was done; look at it again")
	}
	encoded, err := drive.Approve(ctx, p.site, p.run, p.request, p.draft)
	if err != nil {
		return nil, err
	}
	if p.run.Live() || p.draft.Contract.Machines > 0 {
		return nil, p.run.Queue(encoded)
	}
	runner, err := drive.Open(p.site, p.run)
	if errors.Is(err, store.ErrBusy) {
		return nil, p.run.Queue(encoded)
	} else if err != nil {
		return nil, err
	}
	runner.Engine.MarkIdle()
	if err := p.run.Queue(encoded); err != nil {
		return nil, errors.Join(err, runner.Close())
	}
	return func(ctx context.Context) error {
		defer proc.KeepAwake(ctx, p.site.Environ)()
		unheard := term.NewLines(io.Discard, run.Cadence{}, nil)
		defer unheard.Close()
		_, err := runner.CatchUp(ctx, unheard)
		return errors.Join(err, runner.Close())
	}, nil
}
