package shim

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// processes does for the test what sysctl does on macOS. Like that system, the
// test adopts no orphans.
func processes() (live []process) {
	for _, name := range listFolder("/proc") {
		pid, _ := strconv.Atoi(name)
		if fields := Stat(pid); fields != nil && fields[StatState] != "Z" {
			number := func(i int) int { n, _ := strconv.Atoi(fields[i]); return n }
			live = append(live, process{pid, number(StatParent), number(StatParent + 1), int64(number(StatStartTime))})
		}
	}
	return live
}

func find(pid int) process {
	for _, p := range processes() {
		if p.pid == pid {
			return p
		}
	}
	return process{}
}

func TestAFamilyEndsItsStraysAndNoOthers(t *testing.T) {
	mark := "FAMILY_" + strconv.Itoa(os.Getpid()) + "=1"
	f := family{root: find(os.Getpid()), list: processes, marked: func(pid int) bool {
		environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		return strings.Contains(string(environment), mark+"\x00")
	}}
	// start runs a script, in which $stray says its pid and stays, and returns that pid.
	start := func(script string, whileItsParentLives func()) int {
		cmd := exec.Command("sh", "-c", script+"\nread _; exit 0")
		cmd.Env = append(os.Environ(), mark, "stray=echo $$; exec sleep 600 >&-")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		input, _ := cmd.StdinPipe()
		output, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		var pid int
		if _, err := fmt.Fscan(output, &pid); err != nil {
			t.Fatal(err)
		}
		whileItsParentLives()
		if err := errors.Join(input.Close(), cmd.Wait()); err != nil {
			t.Fatal(err)
		}
		return pid
	}
	const unmarked = `env -i PATH="$PATH" setsid sh -c "$stray" &`
	bystander := start(unmarked, func() {})
	defer Kill(bystander)
	strays := map[string]int{
		"seen as a child":         start(unmarked, func() { f.look(false) }),
		"marked":                  start(`setsid sh -c "$stray" &`, func() {}),
		"in a marked one's group": start(`sleep 600 & env -i PATH="$PATH" sh -c "$stray" &`, func() {}),
	}
	// A member's pid that has gone to a stranger.
	f.births[bystander] = find(bystander).birth - 1

	f.end()
	for how, pid := range strays {
		if find(pid).pid != 0 {
			t.Errorf("the stray that was %s lives on", how)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	if find(bystander).pid == 0 {
		t.Error("the bystander was ended")
	}
}
