package shim

import (
	"syscall"
	"time"
)

// process is a live one, as the system lists it.
type process struct {
	pid, parent, group int
	// birth tells it from others that have had its pid. It grows with time.
	birth int64
}

// family finds a command's descendants on a system that hands orphans to init,
// as macOS does. It has two ways, because each misses some: a look now and then
// misses a child whose parent was short-lived, and a mark in the environment
// misses one that was given another, or whose environment the system hides.
type family struct {
	// root is the shim, which is no member itself.
	root process
	// list returns all live processes, and marked says whether one has inherited the mark.
	list   func() []process
	marked func(pid int) bool

	// births has the members at the last look.
	births map[int]int64
}

// look brings the members up to date. Reading environments is slow, so only a thorough look does.
func (f *family) look(thorough bool) {
	all := f.list()
	members, groups := map[int]int64{}, map[int]bool{}
	admit := func(p process) {
		// A group lies within a session, and all sessions but the root's were made by members.
		members[p.pid], groups[p.group] = p.birth, p.group != f.root.group
	}
	for _, p := range all {
		birth, known := f.births[p.pid]
		if known && birth == p.birth || thorough && p.pid != f.root.pid && p.birth >= f.root.birth && f.marked(p.pid) {
			admit(p)
		}
	}
	for before := -1; len(members) > before; {
		before = len(members)
		for _, p := range all {
			if _, child := members[p.parent]; child || p.parent == f.root.pid || groups[p.group] {
				admit(p)
			}
		}
	}
	f.births = members
}

// end kills the members, and any that they start meanwhile. It gives up on those
// of another user (sudo), and after a while on one that is stuck.
func (f *family) end() {
	for range 500 {
		f.look(true)
		hit := false
		for pid := range f.births {
			hit = syscall.Kill(pid, syscall.SIGKILL) == nil || hit
		}
		if !hit {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}
