package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run/store"
)

const key = "k3y-0123456789abcdef"

// served is a dashboard of a folder outside any repository.
type served struct {
	*Server
	t *testing.T
}

func serve(t *testing.T) served {
	t.Helper()
	dir := t.TempDir()
	s, err := host.Find(t.Context(), dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir), "API_KEY=" + key,
	})
	if err != nil {
		t.Fatal(err)
	}
	server, err := Listen(t.Context(), s, 0)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- server.Serve(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return served{server, t}
}

// create makes a run that was interrupted before its first event.
func (s served) create(id, lessons string) *store.Run {
	s.t.Helper()
	stored, err := s.site.Runs().Create(id, loop.RunKind, contract.Contract{Goal: "Goal of " + id, Metric: "score", Direction: "lower", Lessons: lessons})
	if err != nil {
		s.t.Fatal(err)
	}
	return stored
}

// ask sends a request as the page would, a POST if it has a body, and checks the answer's code.
func (s served) ask(code int, path, body string, edits ...func(*http.Request)) string {
	s.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	r, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.listener.Addr().String()+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	r.Header.Set("Authorization", "Bearer "+s.token)
	for _, edit := range edits {
		edit(r)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != code || response.Header.Get("Content-Security-Policy") != policy {
		s.t.Fatalf("%s: code %d, want %d; error %v; headers %v\n%s", path, response.StatusCode, code, err, response.Header, answer)
	}
	return string(answer)
}

func (s served) state(query string) (st state) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(s.ask(http.StatusOK, "/api/state?"+query, "")), &st); err != nil {
		s.t.Fatal(err)
	}
	return st
}

func TestOnlyItsOwnPageIsAnswered(t *testing.T) {
	s := serve(t)
	stored := s.create("a", "")
	if !strings.HasPrefix(s.URL(""), "http://127.0.0.1:") {
		t.Errorf("listening at %s", s.URL(""))
	}
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	host := func(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
	for path, body := range map[string]string{"/api/state": "", "/api/runs/a/details/lessons": "", "/api/runs/a/stop": "{}",
		"/api/runs/a/preview": `{"drop":1}`, "/api/runs/a/amend": `{"drop":1}`, "/api/runs/a/steer": `{"text":"x"}`} {
		s.ask(http.StatusUnauthorized, path, body, header("Authorization", ""))
		s.ask(http.StatusUnauthorized, path, body, header("Authorization", "Bearer wrong"))
		s.ask(http.StatusForbidden, path, body, header("Origin", "http://127.0.0.1:1"))
		s.ask(http.StatusForbidden, path, body, header("Origin", "null"))
		s.ask(http.StatusForbidden, path, body, host("localhost.example"))
	}
	s.ask(http.StatusMethodNotAllowed, "/api/runs/a/stop", "")
	if inbox := stored.Inbox(); len(inbox) > 0 {
		t.Errorf("refused requests left %v", inbox)
	}
	s.ask(http.StatusOK, "/api/state", "", host("localhost:9000"), header("Origin", "http://localhost:9000"))
	if page := s.ask(http.StatusOK, "/", "", header("Authorization", "")); strings.Contains(page, s.token) || strings.Contains(page, "Goal of") {
		t.Errorf("the page gives data away:\n%s", page)
	}
}

func TestStopAndSteer(t *testing.T) {
	s := serve(t)
	stored := s.create("a", "")
	for _, body := range []string{`{"text":" "}`, "not json", `{"text":"` + strings.Repeat("x", maxBody) + `"}`} {
		s.ask(http.StatusBadRequest, "/api/runs/a/steer", body)
	}
	s.ask(http.StatusNotFound, "/api/runs/..%2Fa/stop", "{}")
	s.ask(http.StatusOK, "/api/runs/a/steer", `{"text":"use `+key+`"}`)
	s.ask(http.StatusOK, "/api/runs/a/stop", `{"now":true}`)
	if inbox := stored.Inbox(); len(inbox) != 2 || inbox[0].Text != "use [masked API_KEY]" || !inbox[1].Now {
		t.Errorf("inbox %+v", inbox)
	}
	// Nothing drives this run, so it is not stopping: it is stopped.
	if st := s.state(""); st.Stopping || st.StopState != "Run a is stopped. `hone resume --run a` goes on with it." || len(st.Steering) != 1 {
		t.Errorf("state %+v", st)
	}
}

func TestADamagedRunDoesNotHideTheOthers(t *testing.T) {
	s := serve(t)
	if st := s.state(""); st.Run != "" || st.Problem != "" {
		t.Errorf("with no runs: %+v", st)
	}
	s.create("a", "")
	journal := s.create("b", "").Journal()
	sound, err := os.ReadFile(journal)
	if err = errors.Join(err, os.WriteFile(journal, append(sound, "damage\n\n"...), 0o644)); err != nil {
		t.Fatal(err)
	}
	if st := s.state("run=b"); len(st.Runs) != 2 || !strings.Contains(st.Problem, "line 2") {
		t.Errorf("damaged: %+v", st)
	}
	st := s.state("run=a")
	if st.Problem != "" || st.History == nil {
		t.Errorf("sound: %+v", st)
	}
	if again := s.state("run=a&seen=" + strings.ReplaceAll(st.Revision, " ", "+")); again.History != nil || again.Result == "" {
		t.Errorf("unchanged history was sent again: %+v", again)
	}
	if err := errors.Join(os.WriteFile(journal+".new", sound, 0o644), os.Rename(journal+".new", journal)); err != nil {
		t.Fatal(err)
	}
	if st := s.state("run=b"); st.Problem != "" {
		t.Errorf("repaired: %s", st.Problem)
	}
}

func TestLessonsAreReadOnlyFromPlainFilesInTheRepository(t *testing.T) {
	s := serve(t)
	outside := filepath.Join(t.TempDir(), "private.md")
	err := errors.Join(
		os.WriteFile(outside, []byte("private"), 0o644),
		os.WriteFile(s.site.Path("own.md"), []byte("## positive\r\n- **What:** <b> "+key+"\r\nA note\r\n"), 0o644),
		os.Symlink(outside, s.site.Path("link.md")),
		os.Symlink(filepath.Dir(outside), s.site.Path("folder")),
	)
	if err != nil {
		t.Fatal(err)
	}
	for id, name := range map[string]string{"absolute": outside, "up": "../private.md", "link": "link.md", "folder": "folder/private.md"} {
		s.create(id, name)
		s.ask(http.StatusBadRequest, "/api/runs/"+id+"/details/lessons", "")
	}
	s.create("own", "own.md")
	const want = "<dt>What</dt><dd>&lt;b&gt; [masked API_KEY]</dd><dt></dt><dd>A note</dd>"
	if got := s.ask(http.StatusOK, "/api/runs/own/details/lessons", ""); !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}
