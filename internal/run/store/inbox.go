package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/textfile"
)

// MaxSteering is the longest guidance, in bytes, that Steer takes.
const MaxSteering = 2000

// Stop asks the run to end: after the work under way, or now.
func (r *Run) Stop(now bool) error {
	ending := &run.Ending{Status: run.UserStop, Reason: "stopped by the user"}
	return r.send(run.Control{Kind: run.Stop, Now: now, Ending: ending})
}

// Steer passes guidance to the run's later agent calls, and to those of a part
// of it that is under way.
func (r *Run) Steer(guidance string) error {
	guidance = strings.TrimSpace(guidance)
	if guidance == "" || len(guidance) > MaxSteering {
		return fmt.Errorf("guidance must be 1 to %d bytes long, not %d; say it in a few sentences", MaxSteering, len(guidance))
	}
	note := run.Control{Kind: run.Steer, Text: guidance}
	if err := r.send(note); err != nil {
		return err
	}
	// In this order: a part that is not live yet will find the note in the whole.
	runs := Store{filepath.Dir(r.Dir)}
	parts, err := runs.Parts(r.ID)
	for _, id := range parts {
		if part := (&Run{ID: id, Dir: filepath.Join(runs.Dir, id)}); part.Live() {
			err = errors.Join(err, part.send(note))
		}
	}
	return err
}

// Notes returns the guidance that the driver has yet to record, oldest first.
func (r *Run) Notes() (notes []string) {
	for _, c := range r.Inbox() {
		if c.Kind == run.Steer {
			notes = append(notes, c.Text)
		}
	}
	return notes
}

func (r *Run) inbox() string { return filepath.Join(r.Dir, "inbox") }

func (r *Run) send(c run.Control) error {
	if err := r.CheckPlain(); err != nil {
		return err
	}
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%d-%d.json", time.Now().UnixNano(), os.Getpid())
	return textfile.Write(filepath.Join(r.inbox(), name), data)
}

// Inbox returns the requests that the driver has yet to record, oldest first.
func (r *Run) Inbox() []run.Control {
	entries, _ := os.ReadDir(r.inbox()) // no folder, no requests
	var controls []run.Control
	for _, entry := range entries {
		name := entry.Name()
		if filepath.Ext(name) != ".json" || name[0] == '.' {
			continue
		}
		source, err := textfile.Read(filepath.Join(r.inbox(), name), 64<<10)
		var c run.Control
		if err != nil || json.Unmarshal([]byte(source), &c) != nil {
			continue
		}
		// Nothing else may come this way: a Resume would raise the caps.
		if c.Kind == run.Steer || (c.Kind == run.Stop && c.Ending != nil) {
			c.Message = name
			controls = append(controls, c)
		}
	}
	return controls
}

// Acknowledge removes a request that has been dealt with.
func (r *Run) Acknowledge(c run.Control) error {
	return os.Remove(filepath.Join(r.inbox(), c.Message))
}
