package shim

import (
	"bytes"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxRSSUnit = 1
	// lookEvery is seldom enough not to disturb a measurement.
	lookEvery = 250 * time.Millisecond
	zombie    = 5 // SZOMB
)

func keepDescriptorsPrivate() { closeOnExecOneByOne() }

// withstandSignals catches them rather than ignoring them, which the command would inherit.
func withstandSignals() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTERM)
}

// follow keeps track of the command's descendants, since macOS has no subreaper.
func follow(request *Request) (end func()) {
	self, err := unix.SysctlKinfoProc("kern.proc.pid", syscall.Getpid())
	if err != nil {
		return func() {}
	}
	root := describe(self)
	// The name is what differs, so that a hone under a hone passes both marks on.
	mark := "HONE_FAMILY_" + strconv.Itoa(root.pid) + "=" + strconv.FormatInt(root.birth, 10)
	request.Env = append(request.Env, mark)
	f := family{root: root, list: processes, marked: func(pid int) bool {
		argumentsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", pid)
		return bytes.Contains(argumentsAndEnvironment, []byte("\x00"+mark+"\x00"))
	}}
	var mu sync.Mutex
	go func() {
		for range time.Tick(lookEvery) {
			mu.Lock()
			f.look(false)
			mu.Unlock()
		}
	}()
	return func() {
		mu.Lock()
		defer mu.Unlock()
		f.end()
	}
}

func processes() (live []process) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without a list, the group is still killed
	for i := range all {
		if all[i].Proc.P_stat != zombie {
			live = append(live, describe(&all[i]))
		}
	}
	return live
}

func describe(p *unix.KinfoProc) process {
	return process{pid: int(p.Proc.P_pid), parent: int(p.Eproc.Ppid), group: int(p.Eproc.Pgid), birth: p.Proc.P_starttime.Nano()}
}

func pinThread(int) (unpin func(), err error) { return nil, syscall.ENOTSUP }
