package dashboard

import (
	"errors"
	"fmt"
	"hash/crc32"
	"html/template"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view"
	"github.com/hone/hone/internal/view/redirect"
	"github.com/hone/hone/internal/view/report"
)

// maxBody is far above any request, so that guidance which is too long is refused for its own length.
const maxBody = 1 << 20

// refusal is an error that the request caused.
type refusal struct{ error }

// answer sends what handle returns as JSON, or its error as plain text.
func (s *Server) answer(handle func(*http.Request) (any, error)) http.HandlerFunc {
	locked := func(r *http.Request) (any, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return handle(r)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		reply, err := locked(r)
		if err == nil {
			w.Header().Set("Content-Type", "application/json")
			_ = text.WriteJSON(w, reply, "") // the browser has gone
			return
		}
		code := http.StatusInternalServerError
		if errors.Is(err, store.ErrNotFound) || errors.Is(err, view.ErrNoAttempt) {
			code = http.StatusNotFound
		} else if _, refused := errors.AsType[refusal](err); refused {
			code = http.StatusBadRequest
		}
		http.Error(w, s.clean(err.Error()), code)
	}
}

func (s *Server) clean(t string) string { return s.site.Masker.Mask(text.Plain(t)) }

// state is what the page shows. See State in assets/live.js.
type state struct {
	Project string    `json:"project"`
	Runs    []listing `json:"runs"`
	// Run is the one shown. Problem says why the rest is missing.
	Run     string `json:"run"`
	Problem string `json:"problem,omitempty"`

	Result template.HTML `json:"result,omitempty"`
	// Related are a refinement's tasks, or the refinement of such a task.
	Related []listing `json:"related,omitempty"`

	Status run.Status `json:"status,omitempty"`
	// Open means that the run can still be stopped or steered, and Stopping that
	// its driver has a stop to carry out. StopState is what `hone stop` would say of it.
	Open      bool   `json:"open"`
	Stopping  bool   `json:"stopping"`
	StopState string `json:"stopState,omitempty"`
	// Steering is the guidance that prompts carry. Displaced counts the notes before it.
	Steering  []string `json:"steering,omitempty"`
	Displaced int      `json:"displaced,omitempty"`
	// Amendable means that the page may offer to amend the run.
	Amendable  bool             `json:"amendable,omitempty"`
	Amendments []view.Amendment `json:"amendments,omitempty"`
	// History is left out when the page already has that Revision of it.
	Revision string   `json:"revision,omitempty"`
	History  *history `json:"history,omitempty"`
}

// history is the part of a page that grows with the run.
type history struct {
	Progress template.HTML  `json:"progress"`
	Notes    template.HTML  `json:"notes"`
	Noun     string         `json:"noun"`
	Entries  []report.Entry `json:"entries"`
}

type listing struct {
	ID      string `json:"id"`
	Kind    string `json:"kind"`
	Goal    string `json:"goal"`
	Claim   string `json:"claim"`
	Tone    string `json:"tone"`
	About   string `json:"about"`
	Running bool   `json:"running"`
}

func (s *Server) state(r *http.Request) (any, error) {
	ids, err := s.shelf.list()
	if err != nil {
		return nil, err
	}
	st := state{Project: s.clean(filepath.Base(s.site.Root())), Runs: []listing{}, Run: r.FormValue("run")}
	for _, id := range ids {
		st.Runs = append(st.Runs, s.listing(id))
	}
	if st.Run == "" {
		st.Run, _ = s.shelf.store.Newest(store.Any) // with none, the page says how to start one
	}
	if st.Run != "" {
		if err := s.describe(&st, r.FormValue("seen")); err != nil {
			st = state{Project: st.Project, Runs: st.Runs, Run: st.Run, Problem: s.clean(err.Error())}
		}
	}
	for _, l := range slices.Backward(st.Runs) {
		if store.IsPart(l.ID, st.Run) || store.IsPart(st.Run, l.ID) {
			st.Related = append(st.Related, l)
		}
	}
	return st, nil
}

func (s *Server) listing(id string) listing {
	summary, err := s.shelf.summary(id)
	if err != nil {
		return listing{ID: id, Goal: id, Claim: "Cannot be read", Tone: "bad"}
	}
	summary = report.Clean(s.site, summary)
	l := listing{ID: id, Kind: text.Line(summary.Kind, 12), Goal: text.Line(summary.Goal, 120), Running: summary.Status == run.Running}
	l.Claim, l.Tone = report.Claim(summary)
	about := []string{l.Kind}
	if !summary.StartedAt.IsZero() {
		about = append(about, summary.StartedAt.Local().Format("2 Jan, 15:04"))
	}
	if summary.Open() || summary.Status == run.Blocker {
		about = append(about, text.Line(string(summary.Status), 12))
	}
	l.About = strings.Join(about, " · ")
	return l
}

func (s *Server) describe(st *state, seen string) error {
	v, err := s.shelf.view(st.Run)
	if err != nil {
		return err
	}
	stored := report.Of(s.site, v)
	st.Open = stored.Summary.Open()
	s.requests(st, v)
	st.Result, err = stored.Result()
	if err != nil {
		return err
	}
	st.Revision = fmt.Sprint(st.Run, " ", stored.Summary.Status, " ", len(v.Rows()), " ", len(run.Revised(v.Record)), " ", stored.Summary.Headline != nil)
	// The agent writes its notes before its attempt has a row, and an amendment may change only the contract.
	notes := v.Notes()
	st.Revision += fmt.Sprint(" ", crc32.ChecksumIEEE([]byte(notes.Notebook)), " ", len(notes.Contract))
	if st.Revision == seen {
		return nil
	}
	st.History = &history{Noun: stored.Summary.Traits.RowNoun(), Entries: stored.Entries()}
	st.History.Progress, err = stored.Progress()
	if err != nil {
		return err
	}
	st.History.Notes, err = stored.Notes()
	return err
}

// requests fills in what the user has asked for, recorded or still in the inbox.
func (s *Server) requests(st *state, v *view.View) {
	asked := v.Requests()
	st.Status, st.StopState, st.Displaced = v.Summary().Status, v.StopState(), len(asked.Displaced)
	st.Stopping = asked.Stop && st.Status == run.Running
	st.Amendable, st.Amendments = redirect.Possible(s.site, v), s.amendments(v)
	for _, guidance := range asked.Steering {
		st.Steering = append(st.Steering, s.clean(guidance))
	}
}

// details returns the HTML of an iteration, the run's net change, or the lessons file.
func (s *Server) details(r *http.Request) (any, error) {
	v, err := s.shelf.view(r.PathValue("run"))
	if err != nil {
		return nil, err
	}
	subject := r.PathValue("subject")
	switch subject {
	case "change":
		return report.Of(s.site, v).NetChange(r.Context())
	case "lessons":
		return s.lessons(v)
	}
	iteration, err := strconv.Atoi(subject)
	if err != nil {
		return nil, view.ErrNoAttempt
	}
	attempt, err := report.Of(s.site, v).Attempt(r.Context(), iteration)
	if err != nil {
		return nil, err
	}
	remedy, err := s.remedy(v, iteration)
	return remedy + attempt, err
}
