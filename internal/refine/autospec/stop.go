package autospec

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/hone/hone/internal/text/textfile"
)

// StopFlags are two files in the user's home folder. Either ends every
// --continue loop of that user at its next iteration boundary.
type StopFlags struct{ Home string }

func (f StopFlags) paths() []string {
	if f.Home == "" {
		return nil
	}
	return []string{filepath.Join(f.Home, ".autospec", "stop.flag"), filepath.Join(f.Home, ".autospec", "refine-loop-stop.flag")}
}

// Raise writes the first flag, or both if immediate. who is user@host.
func (f StopFlags) Raise(immediate bool, who string, now time.Time) error {
	if f.Home == "" {
		return errors.New("HOME is not set, and the stop flags live there; set it, or use `hone stop`")
	}
	mode, paths := "graceful", f.paths()[:1]
	if immediate {
		mode, paths = "immediate", f.paths()
	}
	for _, path := range paths {
		if err := textfile.Write(path, fmt.Appendf(nil, "%s\n%s %s\n", mode, now.UTC().Format(time.RFC3339), who)); err != nil {
			return err
		}
	}
	return nil
}

// Raised returns the paths of the flags that exist.
func (f StopFlags) Raised() []string {
	var raised []string
	for _, path := range f.paths() {
		if _, err := os.Lstat(path); err == nil {
			raised = append(raised, path)
		}
	}
	return raised
}

// Clear removes both flags.
func (f StopFlags) Clear() error {
	for _, path := range f.paths() {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
