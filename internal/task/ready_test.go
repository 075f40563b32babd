package task

import (
	"testing"
	"time"

	"github.com/hone/hone/internal/run"
)

func TestAResetCenturiesAwayUsesUpTheTimeBudget(t *testing.T) {
	m := New(Spec{Caps: run.Caps{Duration: time.Hour}})
	m.Elapsed, m.retries.At = time.Minute, m.Now.AddDate(1000, 0, 0)
	if got := m.usedUp(); got != "time" {
		t.Errorf("used up %q, so the task would wait for ever", got)
	}
}
