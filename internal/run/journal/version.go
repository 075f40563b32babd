package journal

import (
	"bytes"
	"slices"
	"strconv"
)

const (
	// newestVersion is the highest that this build reads.
	newestVersion = 2
	// metricRun is the one kind of run that needs version 2.
	metricRun = "run"
	// beforeVersion is how every header begins. The version's one digit follows.
	beforeVersion = `{"format":"` + format + `","version":`
)

// versionFor returns the version that this build writes for a kind of run. It is
// the oldest that will do, so that an earlier hone opens all that it understands.
func versionFor(kind string) int {
	if kind == metricRun {
		return 2 // held attempts, whose rows a reader of version 1 would never revise
	}
	return 1
}

// beforeRaising returns a metric run's header as it was with version 1, if it now
// has version 2. A raised header keeps its old checksum, so raising is a write of
// one byte: a crash cannot tear it, the later lines stay valid, and whoever is
// following the file keeps their place.
func beforeRaising(header []byte) ([]byte, bool) {
	const kind = `,"kind":"` + metricRun + `"`
	rest, raised := bytes.CutPrefix(header, []byte(beforeVersion+"2"+kind))
	return slices.Concat([]byte(beforeVersion+"1"+kind), rest), raised
}

// raise makes an earlier hone refuse the journal, before it gets a line which that
// hone would misread.
func (w *Writer) raise() error {
	if w.raiseTo == 0 {
		return nil
	}
	if _, err := w.file.WriteAt([]byte(strconv.Itoa(w.raiseTo)), int64(len(beforeVersion))); err != nil {
		return err
	}
	w.raiseTo = 0
	return w.file.Sync()
}
