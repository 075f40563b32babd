package term

import (
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Terminal is a terminal that can move its cursor.
type Terminal struct {
	out    io.Writer
	colour bool
	// rewraps says that lines on the screen are broken anew when it narrows.
	rewraps bool
	size    func() (width, height int)
	// foreground is false while the shell has the terminal, as after `hone run &`.
	foreground func() bool
}

// Detect returns the terminal behind out, or nil where plain lines are better:
// a pipe, a dumb terminal, or a CI job, whose log would keep every frame.
func Detect(out io.Writer, getenv func(string) string) *Terminal {
	file, ok := out.(*os.File)
	name, ci := getenv("TERM"), getenv("CI")
	if !ok || name == "" || name == "dumb" || name == "unknown" || (ci != "" && ci != "false" && ci != "0") {
		return nil
	}
	fd := int(file.Fd())
	if !term.IsTerminal(fd) {
		return nil
	}
	// Nearly all terminals rewrap. These cut lines off instead.
	cuts := name == "linux" || strings.HasPrefix(name, "st-") || (strings.HasPrefix(name, "xterm") && getenv("XTERM_VERSION") != "")
	return &Terminal{
		out: out, colour: getenv("NO_COLOR") == "", rewraps: !cuts,
		size: func() (int, int) {
			if width, height, err := term.GetSize(fd); err == nil && width > 0 && height > 0 {
				return width, height
			}
			return 80, 24
		},
		foreground: func() bool {
			// Only the controlling terminal answers, and only that has a shell to disturb.
			owner, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
			return err != nil || owner == 0 || owner == unix.Getpgrp()
		},
	}
}
