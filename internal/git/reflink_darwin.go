package git

import (
	"os"

	"golang.org/x/sys/unix"
)

// reflink tries to copy a file by sharing its blocks, as APFS can.
func reflink(source *os.File, to string) bool {
	return unix.Fclonefileat(int(source.Fd()), unix.AT_FDCWD, to, 0) == nil
}
