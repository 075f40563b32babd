package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/hone/hone/internal/view"
	"github.com/hone/hone/internal/view/redirect"
)

// order is the body of a POST. Each action reads the fields that it needs.
type order struct {
	Now  bool
	Text string
	redirect.Wish
	Seal string
}

// action does something to a run, and says what will come of it. It need say
// nothing of what the page's next state will show.
type action func(context.Context, *view.View, order) (said string, err error)

// actions are served at /api/runs/RUN/NAME. The page calls one with act, or with
// confirm if the user should be asked first; see assets/controls.js.
func (s *Server) actions(serving context.Context) map[string]action {
	return map[string]action{"stop": whileOpen(stop), "steer": whileOpen(steer), "amend": s.amend(serving)}
}

// receipt is the answer to an action.
type receipt struct {
	Said string `json:"said"`
}

// act returns the handler of an action. Whatever the action fails with is for the user to read.
func (s *Server) act(do action) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		v, o, err := s.order(r)
		if err != nil {
			return nil, err
		}
		said, err := do(r.Context(), v, o)
		if err != nil {
			return nil, refusal{err}
		}
		return receipt{s.clean(said)}, nil
	}
}

// order returns the run that a POST names, and its body.
func (s *Server) order(r *http.Request) (_ *view.View, o order, err error) {
	err = json.NewDecoder(r.Body).Decode(&o)
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return nil, o, refusal{errors.New("that is far too long; say it in a few sentences")}
	} else if err != nil {
		return nil, o, refusal{fmt.Errorf("the request must be a JSON object: %w", err)}
	}
	o.Text = s.site.Masker.Mask(o.Text)
	v, err := s.shelf.view(r.PathValue("run"))
	return v, o, err
}

// whileOpen refuses an action on a run that has ended since the page last heard of it.
func whileOpen(do action) action {
	return func(ctx context.Context, v *view.View, o order) (string, error) {
		if !v.Summary().Open() {
			return "", errors.New(v.Ended())
		}
		return do(ctx, v, o)
	}
}

// stop says nothing, because any word of it would be stale after a resume.
func stop(_ context.Context, v *view.View, o order) (string, error) {
	return "", v.Run.Stop(o.Now)
}

func steer(_ context.Context, v *view.View, o order) (string, error) {
	return v.Steer(o.Text)
}
