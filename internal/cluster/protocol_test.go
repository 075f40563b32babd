package cluster

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/trust"
	"github.com/hone/hone/internal/text/secret"
)

// frozenJob is a measurement as the first protocol sends it. The second only adds
// to that, so it is a job of today once it has today's number.
func frozenJob(t *testing.T) (j job) {
	t.Helper()
	data, err := os.ReadFile("testdata/job-1.json")
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&j)
	}
	if err != nil {
		t.Fatal(err)
	}
	j.Protocol = protocol
	return j
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error with %q", err, phrase)
	}
}

// The station has no repository, so a job that got past its checks would panic.
func TestAWorkerRefusesBeforeItTouchesAnything(t *testing.T) {
	st := &station{member: member{Name: "a", Measures: true, Slots: 1}, site: &host.Site{Dir: t.TempDir(), Home: t.TempDir()}}
	good := frozenJob(t)
	if err := st.site.Trust().Save(trust.Approval{Subject: st.site.Root(), Grants: good.Contract.Grants()}); err != nil {
		t.Fatal(err)
	}
	if err, refusal := good.check(), st.admit(measuring, good.Contract); err != nil || refusal != nil {
		t.Fatal(err, refusal)
	}
	call := func(j *job, a run.Agent) { j.Order.Action.Kind, j.Contract.Agent = loop.Modify, a }
	for _, c := range []struct {
		want  string
		spoil func(*job)
	}{
		{"same hone-cluster", func(j *job) { j.Protocol++ }},
		{"same hone-cluster", func(j *job) { j.Protocol = 1 }},
		{"do not name", func(j *job) { j.Run = "../run" }},
		{"do not name", func(j *job) { j.Order.Action.ID = "1.1-sample/../x" }},
		{"not work", func(j *job) { j.Order.Action.Kind = loop.Reapply }},
		{"two takes", func(j *job) { j.Order.Action.Takes = nil }},
		{"two takes", func(j *job) { j.Order.Action.Takes[0].Tree = 2 }},
		{"its id", func(j *job) { j.Order.Action.Takes[1].Commit = "--all" }},
		{"its id", func(j *job) { j.Order.Action.Base = "HEAD" }},
		{"opens the web", func(j *job) { j.Order.Action.Web = true }},
		{"not approved", func(j *job) { j.Contract.Verify += " " }},
		{"not approved", func(j *job) { j.Contract.Workspace.Link = []string{"data"} }},
		{"not approved", func(j *job) { j.Contract.Research = contract.ResearchAuto }},
		{"names no agent", func(j *job) { call(j, run.Agent{}) }},
		{"--allow-agent claude", func(j *job) { call(j, run.Agent{Name: "claude"}) }},
		{"not approved", func(j *job) { call(j, run.Agent{Name: "acp:true"}) }},
		{"not approved", func(j *job) { call(j, run.Agent{Name: "cmd", Command: "true"}) }},
	} {
		j := frozenJob(t)
		c.spoil(&j)
		if r := st.do(t.Context(), j, nil); !strings.Contains(r.Problem, c.want) {
			t.Errorf("got %q, want %q", r.Problem, c.want)
		}
	}
}

func TestAnAnswerMustFitItsOrder(t *testing.T) {
	order := frozenJob(t).Order
	wantError(t, result{Outcome: loop.Outcome{Worker: "a"}}.check(order), "0 readings for 2 takes")
	wantError(t, result{Outcome: loop.Outcome{Worker: "a", Readings: make([]bench.Reading, 2)}}.check(order), "how the output was read")
	order.Action.Kind = loop.Modify
	wantError(t, result{Outcome: loop.Outcome{Worker: "a"}}.check(order), "proposal is missing")
	wantError(t, result{Outcome: loop.Outcome{Worker: "a", Proposal: &loop.Proposal{Commit: "main"}}}.check(order), "not an id")
}

func TestEachRoleIsSentOnlyItsShare(t *testing.T) {
	c := frozenJob(t).Contract
	c.Holdout, c.Hooks.End, c.Agent.Command = "sh holdout.sh", "sh notify.sh", "sh agent.sh"
	c.Cluster = contract.Cluster{Queue: "hone", Remote: "upstream", LostAfter: minLostAfter}
	for r, hidden := range map[role][]string{proposing: {"holdout.sh", "notify.sh", "upstream"}, measuring: {"agent.sh", "notify.sh", "upstream"}} {
		sent, _ := json.Marshal(share(c, r))
		for _, word := range hidden {
			if strings.Contains(string(sent), word) {
				t.Errorf("the share of %s has %s", r, word)
			}
		}
	}
	c.Agent.Command += " dummy-key-0123456789"
	wantError(t, checkSettings(&host.Site{Masker: secret.FromEnv([]string{"API_KEY=dummy-key-0123456789"})}, c), "secret variable")
}

func TestLogsArriveBoundedAndUnderTheirOwnNames(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	long := "first\n" + strings.Repeat("é", maxLogBytes) + "last\n"
	for _, name := range []string{"1.7-sample-verify.log", "1.7-sample-incumbent-verify.log", "1.70-sample-verify.log"} {
		if err := os.WriteFile(filepath.Join(from, name), []byte(long), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	logs := takeLogs(from, "1.7-sample")
	if err := saveLogs(to, "1.7-sample", logs); err != nil || len(logs) != 2 {
		t.Fatalf("%d logs, %v", len(logs), err)
	}
	got, _ := os.ReadFile(filepath.Join(to, "1.7-sample-verify.log"))
	if len(got) > maxLogBytes/2+100 || !bytes.HasPrefix(got, []byte("first\n")) || !bytes.HasSuffix(got, []byte("last\n")) {
		t.Errorf("the log has %d bytes, and starts with %.10q", len(got), got)
	}
	for _, name := range []string{"../journal.jsonl", "1.7-sample-/../x.log", "1.7-sample.prompt.md", "2.1-modify.log"} {
		wantError(t, saveLogs(to, "1.7-sample", []logFile{{Name: name}}), "not the logs")
	}
}
