package proc

import (
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestTogetherGoesOnWithoutACommandThatCannotStart(t *testing.T) {
	t.Parallel()
	var results [3]Result
	var errs [3]error
	err := Together(3, func(i int, lane *Lane) {
		argv := Shell("echo " + strconv.Itoa(i))
		if i == 1 {
			argv = []string{"/no/such/program"}
		}
		results[i], errs[i] = Run(t.Context(), Spec{Argv: argv, Timeout: time.Minute, Lane: lane})
	})
	if err != nil || errs[0] != nil || errs[1] == nil || errs[2] != nil || strings.TrimSpace(results[2].Tail) != "2" {
		t.Errorf("Together: %v; the commands: %v, %+v", err, errs, results)
	}
}
