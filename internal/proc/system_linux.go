package proc

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hone/hone/internal/proc/shim"
)

// ownBinary keeps working when the file is replaced or deleted during a run.
func ownBinary() (string, error) { return "/proc/self/exe", nil }

func tiedSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}

func privateSocketPair() ([2]int, error) {
	return syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
}

// cores lists the cores that hone may use.
func cores() ([]int, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return nil, fmt.Errorf("this system does not say which cores hone may use (%w)", err)
	}
	var allowed []int
	for core := 0; len(allowed) < set.Count(); core++ {
		if set.IsSet(core) {
			allowed = append(allowed, core)
		}
	}
	return allowed, nil
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

// birth tells when a live process started; it is empty for any other.
func birth(pid int) string {
	fields := shim.Stat(pid)
	if fields == nil || fields[shim.StatState] == "Z" {
		return ""
	}
	return fields[shim.StatStartTime] + "." + bootID()
}
