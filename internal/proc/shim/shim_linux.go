package shim

import (
	"strconv"
	"syscall"
	"unsafe"
)

const (
	maxRSSUnit = 1024

	prSetChildSubreaper = 36
	sysCloseRange       = 436
	closeRangeCloexec   = 4
)

// keepDescriptorsPrivate withholds from the command the lifeline, and any lock that hone itself inherited.
func keepDescriptorsPrivate() {
	if _, _, errno := syscall.RawSyscall(sysCloseRange, uintptr(lifeline), uintptr(^uint32(0)), closeRangeCloexec); errno != 0 {
		closeOnExecOneByOne()
	}
}

// follow makes orphaned descendants our children.
func follow(*Request) (end func()) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0)
	return sweep
}

// sweep kills one generation at a time: each death hands the next one to us.
// Only direct children are signalled by pid, because nobody else can reap
// them, so their pids cannot have been recycled.
func sweep() {
	// A scan can miss a child that is adopted while it runs. One that is never
	// hit belongs to another user (sudo) and is beyond us.
	for fruitless := 0; fruitless < 20 && hasChildren(); {
		var killed []int
		for _, pid := range children() {
			if syscall.Kill(pid, syscall.SIGKILL) == nil {
				killed = append(killed, pid)
			}
		}
		for _, pid := range killed {
			_, _ = syscall.Wait4(pid, nil, 0, nil)
		}
		if len(killed) == 0 {
			fruitless++
		}
	}
}

// withstandSignals makes us hard to be rid of.
func withstandSignals() {
	// The command may not trace us, and so cannot forge its own timings.
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0)

	// Going behind the runtime's back matters here: it still believes that it
	// handles these signals, so it resets them to their defaults in the command.
	ignore := [4]uintptr{1} // struct sigaction with SIG_IGN
	for _, signal := range [...]syscall.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTERM} {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&ignore)), 0, 8, 0, 0)
	}
}

// coreSet has a bit for each core.
type coreSet [1024 / strconv.IntSize]uint

func (s *coreSet) call(number uintptr) error {
	if _, _, errno := syscall.RawSyscall(number, 0, unsafe.Sizeof(*s), uintptr(unsafe.Pointer(s))); errno != 0 {
		return errno
	}
	return nil
}

// pinThread keeps the calling thread on one core.
func pinThread(core int) (unpin func(), err error) {
	var before, only coreSet
	only[core/strconv.IntSize] = 1 << (core % strconv.IntSize)
	if err := before.call(syscall.SYS_SCHED_GETAFFINITY); err != nil {
		return nil, err
	}
	return func() { _ = before.call(syscall.SYS_SCHED_SETAFFINITY) }, only.call(syscall.SYS_SCHED_SETAFFINITY)
}

// children lists this process's children.
func children() []int {
	self := strconv.Itoa(syscall.Getpid())
	var pids []int
	for _, name := range listFolder("/proc") {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if fields := Stat(pid); fields != nil && fields[StatParent] == self {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Indexes into the result of [Stat].
const (
	StatState     = 0
	StatParent    = 1
	StatStartTime = 19
)

// Stat returns the fields of /proc/PID/stat that follow the process's name, or nil if there is no such process.
func Stat(pid int) []string {
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	var buffer [1024]byte
	n, _ := descriptor(fd).Read(buffer[:])
	line := string(buffer[:n])

	var fields []string
	start := 0
	for i := range len(line) {
		switch line[i] {
		case ')': // the name may itself hold spaces and brackets
			fields, start = fields[:0], i+1
		case ' ':
			if i > start {
				fields = append(fields, line[start:i])
			}
			start = i + 1
		}
	}
	if len(fields) <= StatStartTime {
		return nil
	}
	return fields
}

func listFolder(path string) (names []string) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	buffer := make([]byte, 16<<10)
	for {
		n, _ := syscall.ReadDirent(fd, buffer)
		if n <= 0 {
			return names
		}
		_, _, names = syscall.ParseDirent(buffer[:n], -1, names)
	}
}
