// Package files writes a task's folder: the task, its configuration, each
// round's result and feedback, the log and the report.
//
// Every file is a function of the journal, so any of them can be deleted and is
// written again when the task is resumed. None holds a secret, and none is
// written through a symbolic link inside the project.
package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/text/textfile"
)

// FolderName returns the name of the folder for a task that starts now.
func FolderName(o task.Output, now time.Time) (string, error) {
	name := strings.ReplaceAll(o.Pattern, "{timestamp}", strftime.Format(o.Timestamp, now))
	if !task.PlainName(name) {
		return "", fmt.Errorf("output.timestamp_format gives the folder the name %.60q; use a format without slashes", name)
	}
	return name, nil
}

// Reserve makes a new folder for a task, and returns its name.
func Reserve(s *host.Site, o task.Output, now time.Time) (string, error) {
	base, err := FolderName(o, now)
	if err != nil {
		return "", err
	}
	if err := Check(s, o.Dir); err != nil {
		return "", err
	}
	if err := os.MkdirAll(o.Dir, 0o755); err != nil {
		return "", fmt.Errorf("%w; choose another folder with --output-dir", err)
	}
	for name, n := base, 1; ; {
		switch err := os.Mkdir(filepath.Join(o.Dir, name), 0o755); {
		case err == nil:
			return name, nil
		case errors.Is(err, fs.ErrExist):
			n++
			name = fmt.Sprintf("%s_%d", base, n)
		case errors.Is(err, syscall.EINVAL) && strings.Contains(base, ":"): // as on FAT
			base = strings.ReplaceAll(base, ":", "-")
			name = base
		default:
			return "", fmt.Errorf("%w; choose another folder with --output-dir", err)
		}
	}
}

// Check refuses a folder that the project could have redirected.
func Check(s *host.Site, dir string) error {
	if link := host.Link(s.Root(), dir); link != "" {
		return fmt.Errorf("%s is a symbolic link, and hone writes through none inside a project; give the real folder with --output-dir", link)
	}
	return nil
}

// Write brings the task's folder up to date.
func Write(s *host.Site, m *task.Machine, summary run.Summary) error {
	out := m.Spec.Output
	if err := Check(s, out.Path("")); err != nil {
		return err
	}
	for name, content := range files(m, summary) {
		if err := textfile.Write(out.Path(name), []byte(s.Masker.Mask(content))); err != nil {
			return err
		}
	}
	return nil
}

func files(m *task.Machine, summary run.Summary) map[string]string {
	out := m.Spec.Output
	files := map[string]string{task.TaskFile: m.Spec.Task + "\n", task.ConfigFile: task.YAML(configOf(m.Spec))}
	add := func(name, content string, twin any) {
		files[name] = content
		if out.WithJSON {
			encoded, _ := json.MarshalIndent(twin, "", "  ") // plain data, with finite numbers
			files[task.Twin(name)] = string(encoded) + "\n"
		}
	}
	for _, r := range m.Rounds {
		add(task.Numbered(out.Result, r.Number), m.ResultText(r), struct {
			task.FrontMatter
			Body string `json:"body"`
		}{m.FrontMatter(r), r.Work.Result.Body})
		if r.Verdict.Feedback != "" {
			files[task.Numbered(out.Feedback, r.Number)] = r.Verdict.Feedback
		}
	}
	if out.WithLog {
		log := logOf(m, summary)
		add(out.Log, task.YAML(log), log)
	}
	if m.Best != nil || m.Ended != nil {
		report := reportOf(m, summary)
		add(out.Report, report.markdown(), report)
	}
	return files
}

// finalStatus returns how the task ended, or "" while it has not.
func finalStatus(m *task.Machine) string {
	switch {
	case m.Accepted():
		return "success"
	case m.Ended == nil || m.Ended.Status == run.Interrupted:
		return ""
	case m.Best == nil:
		return "failure"
	}
	return "partial"
}

// orNull makes an empty value null in a file.
func orNull[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// list makes a nil slice an empty list in a file.
func list[T any](items []T) []T { return append([]T{}, items...) }
