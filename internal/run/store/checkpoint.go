package store

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/textfile"
)

// checkpoint spares `hone status` a replay. It holds only for the very journal
// that it was made from.
type checkpoint struct {
	Size     int64       `json:"journal_size"`
	Modified int64       `json:"journal_modified"`
	Summary  run.Summary `json:"summary"`
}

func (r *Run) checkpointPath() string { return filepath.Join(r.Dir, "checkpoint.json") }

// SaveCheckpoint stores the summary of the journal as it stands.
func (r *Run) SaveCheckpoint(s run.Summary) error {
	info, err := os.Stat(r.Journal())
	if err != nil {
		return err
	}
	data, err := json.Marshal(checkpoint{info.Size(), info.ModTime().UnixNano(), s})
	if err != nil {
		return err
	}
	return textfile.Write(r.checkpointPath(), data)
}

// Checkpoint returns the stored summary, if it is current.
func (r *Run) Checkpoint() (run.Summary, bool) {
	source, err := textfile.Read(r.checkpointPath(), 1<<20)
	var c checkpoint
	if err != nil || json.Unmarshal([]byte(source), &c) != nil {
		return run.Summary{}, false
	}
	info, err := os.Stat(r.Journal())
	return c.Summary, err == nil && info.Size() == c.Size && info.ModTime().UnixNano() == c.Modified
}

// Identify completes a machine's summary with what only the folder knows, and
// makes its advice name the run.
func (r *Run) Identify(s run.Summary) run.Summary {
	s.RunID, s.Kind = r.ID, r.Header.Kind
	if s.Start != "" && s.Branch == "" {
		s.Branch = r.Branch()
	}
	if r.Header.Advised {
		return s.Advised()
	}
	return s
}

// Observed is Identify for a process that is not driving the run. driven is what
// HasDriver said before the journal was read: in that order, a run that ends in
// between is not taken for a crash.
func (r *Run) Observed(s run.Summary, driven bool) run.Summary {
	if s.Status == run.Running && !driven {
		s.Status, s.Reason = run.Interrupted, "hone ended before the run did"
	}
	return r.Identify(s)
}
