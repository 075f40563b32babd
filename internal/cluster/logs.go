package cluster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
)

const (
	// maxLogBytes is for all of an action's logs. Encoded, they stay under the
	// size at which Temporal starts to warn of a payload.
	maxLogBytes = 256 << 10
	// maxLogs is more than setup, build, verify and guard on both sides leave.
	maxLogs = 16
	// maxActivity bounds the line in a heartbeat.
	maxActivity  = 200
	promptSuffix = ".prompt.md"
)

// logFile is the output of one command or agent call, with secrets masked.
type logFile struct {
	Name    string `json:"name"`
	Content []byte `json:"content"`
}

func isLogOf(action, name string) bool {
	rest, ok := strings.CutPrefix(name, action)
	return ok && validName(name) && strings.HasSuffix(rest, ".log") && (rest == ".log" || rest[0] == '-')
}

// takeLogs removes an action's files from dir, and returns its logs, oldest first.
func takeLogs(dir, action string) []logFile {
	_ = os.Remove(filepath.Join(dir, action+promptSuffix)) // the coordinator has it
	entries, _ := os.ReadDir(dir)                          // silent commands leave no folder
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && isLogOf(action, entry.Name()) {
			files = append(files, info)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	var logs []logFile
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if content, err := os.ReadFile(path); err == nil {
			logs = append(logs, logFile{file.Name(), abridge(content, maxLogBytes/len(files))})
		}
		_ = os.Remove(path) // at the latest it goes with the run's folder
	}
	return logs
}

// abridge keeps the start and the end of content, in about limit bytes.
func abridge(content []byte, limit int) []byte {
	if len(content) <= limit {
		return content
	}
	head, tail := text.Head(string(content), limit/2), text.Tail(string(content), limit/2)
	return fmt.Appendf(nil, "%s\n[… %d bytes omitted …]\n%s", head, len(content)-len(head)-len(tail), tail)
}

// saveLogs writes a worker's logs to dir.
func saveLogs(dir, action string, logs []logFile) error {
	if len(logs) > maxLogs || slices.ContainsFunc(logs, func(l logFile) bool { return !isLogOf(action, l.Name) }) {
		return fmt.Errorf("a worker sent files that are not the logs of %s", action)
	}
	for _, log := range logs {
		path := filepath.Join(dir, log.Name)
		if err := errors.Join(textfile.Write(path, log.Content), os.Chmod(path, 0o600)); err != nil {
			return err
		}
	}
	return nil
}
