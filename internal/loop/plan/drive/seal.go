package drive

import (
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/run/trust"
)

// sealFormat is a journal's length, and its digest together with the request.
const sealFormat = "%d %s"

func (p *Planner) digest(journal []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(append([]byte(p.key), journal...)))
}

// seal notes among the user's approvals what the journal holds now. The journal
// says which drafts the agent wrote and which were approved, and it lies in the
// repository, where anyone may have written it.
func (p *Planner) seal() {
	if journal, err := os.ReadFile(p.Run.Journal()); err == nil {
		// Without its seal the plan still works, and only starts afresh after a kill.
		_ = p.Site.Trust().Save(trust.Approval{Subject: p.Run.Dir, Settings: fmt.Sprintf(sealFormat, len(journal), p.digest(journal))})
	}
}

// cutToSeal reports whether a journal begins with what was sealed for this request,
// and drops the rest. hone acts on no line before it has sealed it, so the rest is
// either the line that a kill caught, or not hone's.
func (p *Planner) cutToSeal(killed *store.Run) bool {
	unlock, err := killed.Lock()
	if err != nil {
		return false
	}
	defer unlock()
	// Whichever of these cannot be read fails the comparison below.
	approval, _ := p.Site.Trust().Load(killed.Dir)
	journal, _ := os.ReadFile(killed.Journal())
	size, digest := uint(0), ""
	_, _ = fmt.Sscanf(approval.Settings, sealFormat, &size, &digest)
	return size <= uint(len(journal)) && p.digest(journal[:size]) == digest && os.Truncate(killed.Journal(), int64(size)) == nil
}
