// Package dashboard serves a repository's runs to a browser on this machine.
//
// It listens on loopback only. The page and its assets hold no data; all else
// takes a token, which travels in the address's fragment and then in a header,
// so that no other site and no server on another port ever receives it. It
// changes nothing but through the actions in actions.go.
package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/view/report"
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

//go:embed assets
var assets embed.FS

var templates = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(assets, "assets/*.html")) })

// Server is a dashboard that is listening.
type Server struct {
	site     *host.Site
	token    string
	listener net.Listener

	// mu guards the shelf, and the views on it for as long as they are read.
	mu    sync.Mutex
	shelf shelf
	// checking counts the amendments that are being measured.
	checking sync.WaitGroup
}

// Listen opens a port on loopback; 0 picks a free one.
func Listen(ctx context.Context, s *host.Site, port int) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --port, or leave it out", err)
	}
	return &Server{site: s, token: rand.Text(), listener: listener, shelf: shelf{s.Runs(), map[string]*folded{}, map[string]error{}}}, nil
}

// URL returns the address that opens a run, or the newest if id is empty.
// Whoever has it can read, stop, steer and amend every run.
func (s *Server) URL(id string) string {
	fragment := url.Values{"token": {s.token}}
	if id != "" {
		fragment.Set("run", id)
	}
	return "http://" + s.listener.Addr().String() + "/#" + fragment.Encode()
}

// Serve answers requests until ctx is done. An amendment that is cut short by that goes back to waiting.
func (s *Server) Serve(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer s.checking.Wait()
	defer stop()
	server := &http.Server{Handler: local(s.routes(ctx)), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) routes(serving context.Context) http.Handler {
	api := http.NewServeMux()
	api.Handle("GET /api/state", s.answer(s.state))
	api.Handle("GET /api/runs/{run}/details/{subject}", s.answer(s.details))
	api.Handle("POST /api/runs/{run}/preview", s.answer(s.preview))
	for name, do := range s.actions(serving) {
		api.Handle("POST /api/runs/{run}/"+name, s.answer(s.act(do)))
	}

	mux := http.NewServeMux()
	mux.Handle("/api/", s.authorised(api))
	mux.HandleFunc("/{$}", shell)
	// The paths mirror the source tree, so that one script can import the other.
	mux.Handle("/report/assets/page.css", constant("text/css", report.Style))
	mux.Handle("/report/assets/page.js", constant("text/javascript", report.Script))
	for name, kind := range map[string]string{
		"live.css": "text/css", "live.js": "text/javascript", "controls.js": "text/javascript", "amend.js": "text/javascript", "icon.svg": "image/svg+xml",
	} {
		content, _ := assets.ReadFile("assets/" + name) // embedded
		mux.Handle("/dashboard/assets/"+name, constant(kind, string(content)))
	}
	return mux
}

func shell(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	frame, err := report.Frame()
	if err == nil {
		err = templates().ExecuteTemplate(w, "shell.html", frame)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func constant(kind, content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind+"; charset=utf-8")
		_, _ = io.WriteString(w, content)
	}
}

// local refuses requests that another site caused, whether directly or through
// a name of its own that points here. Any port will do, for the sake of tunnels.
func local(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		name, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin")
		switch {
		case name != "127.0.0.1" && name != "localhost" && name != "::1":
			http.Error(w, "The dashboard answers only to 127.0.0.1 and localhost.", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "The dashboard answers only its own page.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func (s *Server) authorised(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1 {
			http.Error(w, "This page lacks the dashboard's token. Open the whole address that `hone ui` printed.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}
