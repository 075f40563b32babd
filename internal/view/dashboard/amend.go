package dashboard

import (
	"context"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/view"
	"github.com/hone/hone/internal/view/redirect"
)

// preview answers with what an amendment would change.
func (s *Server) preview(r *http.Request) (any, error) {
	v, o, err := s.order(r)
	if err != nil {
		return nil, err
	}
	preview, err := redirect.Consider(r.Context(), s.site, v, o.Wish)
	if err != nil {
		return nil, refusal{err}
	}
	return preview, nil
}

// amend returns the action that sends a previewed amendment. Checking it outlasts the
// request, and ends with serving. The page's state tells how it stands.
func (s *Server) amend(serving context.Context) action {
	return func(ctx context.Context, v *view.View, o order) (string, error) {
		preview, err := redirect.Consider(ctx, s.site, v, o.Wish)
		if err != nil {
			return "", err
		}
		work, err := preview.Send(ctx, o.Seal)
		if work == nil {
			return "", err
		}
		id := v.Run.ID
		delete(s.shelf.unchecked, id)
		s.checking.Go(func() {
			err := work(serving)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.shelf.unchecked[id] = err
		})
		return "", nil
	}
}

// amendments returns the newest of a run's amendments, and all that are not settled.
func (s *Server) amendments(v *view.View) []view.Amendment {
	const settledShown = 10
	all := v.Amendments()
	waiting := slices.IndexFunc(all, func(a view.Amendment) bool { return a.Progress == view.Waiting || a.Progress == view.UnderWay })
	if waiting < 0 {
		waiting = len(all)
	} else if err := s.shelf.unchecked[v.Run.ID]; err != nil && !v.Run.Live() {
		all[waiting].Text += " It could not be checked here: " + err.Error()
	}
	all = all[max(0, waiting-settledShown):]
	for i := range all {
		all[i].Text = s.clean(all[i].Text)
	}
	return all
}

// remedy returns the button that drops or retries an iteration, if either can be done.
func (s *Server) remedy(v *view.View, iteration int) (template.HTML, error) {
	rows := v.Rows()
	at := slices.IndexFunc(rows, func(row run.Row) bool {
		return row.Iteration == iteration && (row.Status == run.Keep || row.Status == run.Discard && row.Commit != "")
	})
	if at < 0 || !redirect.Possible(s.site, v) {
		return "", nil
	}
	var b strings.Builder
	err := templates().ExecuteTemplate(&b, "remedy.html", rows[at])
	return template.HTML(b.String()), err
}
