package store

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnMacOSNoNewWorkspaceHasASpace(t *testing.T) {
	user := t.TempDir()
	home := func(system string) string {
		dir, err := homeOn(system, func(name string) string { return map[string]string{"HOME": user}[name] })
		if err != nil {
			t.Fatal(err)
		}
		return dir
	}
	usual, former := user+"/.local/state/hone", user+"/Library/Application Support/hone"
	if got := home("darwin"); got != usual {
		t.Errorf("a new user has %s", got)
	}

	old, fresh := &Run{Dir: "/runs/old"}, &Run{Dir: "/runs/new"}
	trees := filepath.Join(former, "workspaces", Key(old.Dir))
	if err := os.MkdirAll(trees, 0o700); err != nil {
		t.Fatal(err)
	}
	if home("darwin") != former || home("linux") != usual {
		t.Errorf("approvals are in %s, and on Linux in %s", home("darwin"), home("linux"))
	}
	if old.Workspaces(former) != trees || fresh.Workspaces(former) != fresh.Workspaces(usual) {
		t.Errorf("the old run works in %s, and the new in %s", old.Workspaces(former), fresh.Workspaces(former))
	}
}
