package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/proc/shim"
)

// A ledger holds one empty file for each live command, named COMMAND+OWNER,
// so that a crash cannot leave half an entry.

// identity names one process for all time: a pid alone is recycled.
type identity struct {
	pid   int
	birth string
}

var self = sync.OnceValue(func() identity { return identify(os.Getpid()) })

func identify(pid int) identity { return identity{pid, birth(pid)} }

func parseIdentity(s string) (identity, bool) {
	number, born, _ := strings.Cut(s, "@")
	pid, err := strconv.Atoi(number)
	return identity{pid, born}, err == nil && pid > 0 && born != ""
}

func (id identity) String() string { return strconv.Itoa(id.pid) + "@" + id.birth }

func (id identity) alive() bool { return id.birth != "" && birth(id.pid) == id.birth }

// record enters a process group's leader in the ledger, if there is one.
func record(ledger string, pid int) (forget func(), err error) {
	if ledger == "" {
		return func() {}, nil
	}
	leader := identify(pid)
	if leader.birth == "" { // over already
		return func() {}, nil
	}
	if err := os.MkdirAll(ledger, 0o777); err != nil {
		return nil, err
	}
	entry := filepath.Join(ledger, leader.String()+"+"+self().String())
	return func() { _ = os.Remove(entry) }, os.WriteFile(entry, nil, 0o600)
}

// Reap ends the recorded commands that outlived the hone that started them,
// each with its process group, and counts them. It spares the commands of a
// live hone, and any process that merely has a recorded pid.
func Reap(ledger string) (ended int, err error) {
	entries, err := os.ReadDir(ledger)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	for _, entry := range entries {
		first, second, _ := strings.Cut(entry.Name(), "+")
		leader, hasLeader := parseIdentity(first)
		owner, hasOwner := parseIdentity(second)
		// To kill(2), group 1 means every process.
		if !hasLeader || !hasOwner || leader.pid == 1 || owner.alive() {
			continue
		}
		if leader.alive() {
			if err := leader.killGroup(); err != nil {
				return ended, err
			}
			ended++
		}
		if err := os.Remove(filepath.Join(ledger, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return ended, err
		}
	}
	return ended, nil
}

func (id identity) killGroup() error {
	shim.Kill(id.pid)
	for deadline := time.Now().Add(patience); id.alive(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("process %d, left by an earlier run, cannot be ended; end it yourself and try again", id.pid)
		}
	}
	return nil
}
