package store

import (
	"encoding/json"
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

// Steer passes guidance to the run's later agent calls.
func (r *Run) Steer(guidance string) error {
	guidance = strings.TrimSpace(guidance)
	if guidance == "" || len(guidance) > MaxSteering {
		return fmt.Errorf("guidance must be 1 to %d bytes long, not %d; say it in a few sentences", MaxSteering, len(guidance))
	}
	return r.send(run.Control{Kind: run.Steer, Text: guidance})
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
