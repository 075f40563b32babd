package view

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
)

// ErrNoAttempt means that the run has no such iteration.
var ErrNoAttempt = errors.New("this run has no such attempt")

// Attempt is all that a run records of one iteration.
type Attempt struct {
	// Row is the verdict, and Reworks are the rows before it.
	run.Row
	Reworks   []run.Row      `json:"reworks,omitempty"`
	Logs      []string       `json:"logs,omitempty"`
	Documents []run.Document `json:"documents,omitempty"`
}

// Attempt gathers one iteration.
func (v *View) Attempt(n int) (Attempt, error) {
	rows := slices.DeleteFunc(slices.Clone(v.Rows()), func(row run.Row) bool { return row.Iteration != n })
	if len(rows) == 0 {
		return Attempt{}, ErrNoAttempt
	}
	logs, err := Logs(v.Run, n)
	return Attempt{rows[len(rows)-1], rows[:len(rows)-1], logs, v.Documents(n)}, err
}

// Documents returns the long texts of an iteration, if its kind has any. The caller may change them.
func (v *View) Documents(n int) []run.Document {
	if record, ok := v.Record.(interface{ Documents(int) []run.Document }); ok {
		return slices.Clone(record.Documents(n))
	}
	return nil
}

// Logs returns the paths of an iteration's prompts and output, oldest first.
func Logs(stored *store.Run, iteration int) ([]string, error) {
	// A repository could link the folder to any other.
	if info, err := os.Lstat(stored.Logs()); err != nil || !info.IsDir() {
		return nil, nil
	}
	entries, err := os.ReadDir(stored.Logs())
	if err != nil {
		return nil, err
	}
	var paths []string
	modified := map[string]int64{}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !strings.HasPrefix(entry.Name(), strconv.Itoa(iteration)+".") {
			continue
		}
		if info, err := entry.Info(); err == nil {
			path := filepath.Join(stored.Logs(), entry.Name())
			paths, modified[path] = append(paths, path), info.ModTime().UnixNano()
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return int(modified[a] - modified[b]) })
	return paths, nil
}

// Abridge leaves all but the newest few samples out of what Logs returned, because
// a held attempt can have thousands.
func Abridge(logs []string) (shown []string, omitted int) {
	const samplesShown = 8
	samples := 0
	for _, path := range slices.Backward(logs) {
		isSample := strings.Contains(filepath.Base(path), "-sample")
		if isSample {
			samples++
		}
		if !isSample || samples <= samplesShown {
			shown = append(shown, path)
		}
	}
	slices.Reverse(shown)
	return shown, len(logs) - len(shown)
}

// ReadEnd returns the last bytes of a log.
func ReadEnd(path string, size int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-size), size))
	return string(data), err
}
