package step

import (
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop"
	loopconfig "github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/run/engine"
)

// draftedFrom is the key that holds the digest of the settings file from which a
// step made the state.
const draftedFrom = "hone.drafted_from"

// DraftedFrom notes the digest of the settings file from which this step made its run.
func (s *Step) DraftedFrom(digest string) error { return s.Mirror.Set(draftedFrom, digest) }

// Outdated reports whether a step made the scheduled run from a settings file
// that has changed since, and the run has measured nothing. It is then made
// again: whoever mends the file after a refusal, and approves that, expects the
// mended contract to be the one that runs. config is as for settings.Load.
func Outdated(s *host.Site, subject Subject, config string) bool {
	state, err := statefile.In(s.Root()).Read()
	if err != nil || state.Text(draftedFrom) == "" || state.Text("status") != statefile.Initialized || state.Flag(statefile.StopRequested) {
		return false
	}
	if stored := subject.Run; stored != nil {
		if _, summary, err := engine.Replay(stored, loop.New); err != nil || summary.Baseline != nil || stored.Live() {
			return false
		}
	}
	current := loopconfig.New()
	_ = current.Load(s.Root(), config) // a fault is reported when the run is made
	return current.File.Digest != "" && current.File.Digest != state.Text(draftedFrom)
}
