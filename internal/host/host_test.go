package host_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/testkit/hosttest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

func newRun(t *testing.T, approved []run.Grant, variables ...string) (*host.Site, *store.Run) {
	s := hosttest.Site(t, gittest.New(t, map[string]string{"a": ""}), variables...)
	stored, err := s.Create(t.Context(), host.NewRun{ID: "one", Kind: "any", Approved: approved})
	hosttest.Must(t, err)
	return s, stored
}

func TestACallIsOnTheRecordAndHoldsNoSecret(t *testing.T) {
	const key = "a-long-dummy-key-0123456789"
	s, stored := newRun(t, nil, "SOME_API_KEY="+key, "SIGNPOST=here")
	reply, err := s.Shell(stored).Call(t.Context(), host.Call{
		Agent: run.Agent{Command: `read -r asked; echo "$asked $HONE_RUN_ID $HONE_ITERATION $HONE_PHASE [$SIGNPOST] $SOME_API_KEY"`},
		Name:  "3.1-modify", Iteration: 3, Phase: "modify", Withheld: []string{"SIGNPOST"},
		Request: agent.Request{Prompt: "Use " + key + "\n", Dir: s.Dir, Timeout: time.Minute},
	})
	hosttest.Must(t, err)
	if !strings.Contains(reply.Text, "one 3 modify []") {
		t.Errorf("the agent saw %q", reply.Text)
	}
	for _, name := range []string{"3.1-modify.prompt.md", "3.1-modify.log"} {
		saved, err := os.ReadFile(filepath.Join(stored.Logs(), name))
		if err != nil || !strings.HasPrefix(string(saved), "Use ") || strings.Contains(string(saved)+reply.Text, key) {
			t.Errorf("%s holds %q, %v", name, saved, err)
		}
	}
}

func TestOnlyTheExactTextIsApproved(t *testing.T) {
	s, stored := newRun(t, run.Granted("verify", "make bench"))
	for _, c := range []struct {
		found, stated string
		refused       bool
	}{
		{"make bench", "", false},
		{"make bench ", "", true},
		{"make other", "make other", false},
		{"make bench", "make other", true},
	} {
		err := s.CheckRun(stored, run.Granted("verify", c.found), host.Stated{Verify: c.stated})
		if errors.As(err, new(host.Refusal)) != c.refused || (err != nil) != c.refused {
			t.Errorf("%+v: %v", c, err)
		}
	}
	hosttest.Must(t, s.Trust().Forget(stored.Dir))
	if err := s.CheckRun(stored, nil, host.Stated{}); !errors.As(err, new(host.Refusal)) {
		t.Errorf("a run from elsewhere that claims no grant: %v", err)
	}
}

func TestEverySandboxHidesTheRecordsAndTheApprovals(t *testing.T) {
	s, stored := newRun(t, nil)
	box := s.Sandbox(true, proc.Sandbox{Hidden: []string{"/data"}})
	for _, path := range []string{stored.Journal(), s.Home, "/data"} {
		if !slices.ContainsFunc(box.Hidden, func(folder string) bool { return host.Within(folder, path) }) {
			t.Errorf("%s is not under %v", path, box.Hidden)
		}
	}
	if s.Sandbox(false, *box) != nil {
		t.Error("a sandbox that nobody wanted")
	}
}
