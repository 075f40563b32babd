package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

func exchangeIn(t *testing.T, clone *gittest.Repo, remote string, p Patience) *Exchange {
	t.Helper()
	repo, err := Discover(t.Context(), clone.Dir)
	if err != nil {
		t.Fatal(err)
	}
	opened, err := repo.OpenRemote(t.Context(), remote)
	if err != nil {
		t.Fatal(err)
	}
	exchange, err := opened.Exchange("run", p)
	if err != nil {
		t.Fatal(err)
	}
	return exchange
}

func TestCommitsTravelByARemoteAndLeaveNothingThere(t *testing.T) {
	t.Parallel()
	sender, receiver, remote := gittest.New(t, project), gittest.At(t, t.TempDir()), filepath.Join(t.TempDir(), "remote.git")
	sender.Git("clone", "--quiet", "--bare", ".", remote)
	receiver.Git("clone", "--quiet", "--depth=1", "file://"+remote, ".")
	for _, ref := range []string{"refs/hone-cluster/run-2/", "refs/heads/refs/hone-cluster/run/"} {
		sender.Git("-C", remote, "update-ref", ref+sender.Head(), "HEAD")
	}
	before := sender.Git("-C", remote, "for-each-ref")
	commit := sender.Commit("Change", map[string]string{"src/main.py": "a = 2\n"})
	ran := filepath.Join(t.TempDir(), "ran")
	sender.Write(".git/hooks/pre-push", "#!/bin/sh\necho > "+ran+"\n")
	sender.Git("config", "url./nowhere.insteadOf", remote)

	from := exchangeIn(t, sender, remote, Patience{})
	if err := from.Push(t.Context(), sha.Commit(commit)); err != nil {
		t.Fatal(err)
	}
	if err := exchangeIn(t, receiver, remote, Patience{}).Fetch(t.Context(), sha.Commit(commit)); err != nil {
		t.Fatal(err)
	}
	if got := receiver.Git("show", "refs/hone/run/"+commit+":src/main.py"); got != "a = 2" {
		t.Errorf("the receiver has %q", got)
	}
	if err := from.Push(t.Context(), "+HEAD"); err == nil {
		t.Error("a name was taken for a commit id")
	}
	if err := from.Clear(t.Context()); err != nil {
		t.Fatal(err)
	}
	if after := sender.Git("-C", remote, "for-each-ref"); after != before {
		t.Errorf("the remote has\n%s\nwant\n%s", after, before)
	}
	if _, err := os.Stat(ran); err == nil {
		t.Error("the repository's hook ran")
	}
}

func TestATransferWaitsForARemoteThatIsOutOfReach(t *testing.T) {
	t.Parallel()
	sender, remote := gittest.New(t, project), filepath.Join(t.TempDir(), "remote.git")
	sender.Git("clone", "--quiet", "--bare", ".", remote)
	exchange := exchangeIn(t, sender, remote, Patience{Limit: time.Hour, Waiting: func(error) { _ = os.Rename(remote+".away", remote) }})
	if err := os.Rename(remote, remote+".away"); err != nil {
		t.Fatal(err)
	}
	if err := exchange.Push(t.Context(), sha.Commit(sender.Head())); err != nil {
		t.Fatal(err)
	}
}

func TestUnusableRemotesAreExplained(t *testing.T) {
	t.Parallel()
	user := gittest.New(t, project)
	user.Git("remote", "add", "planted", "./inside.git")
	user.Git("remote", "add", "program", "ext::true")
	repo, err := Discover(t.Context(), user.Dir)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"origin":                        "no remote named",
		"planted":                       "name it yourself",
		"program":                       "not allowed",
		"./missing.git":                 "does not answer",
		"file://me:hunter2@/remote.git": "holds a credential",
	} {
		if _, err := repo.OpenRemote(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
