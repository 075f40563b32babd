package view

import (
	"strings"
	"testing"
)

func TestOutputIsCutAroundItsFailure(t *testing.T) {
	passes := strings.Repeat("ok  handles an error well\n", 100)
	for _, failure := range []string{"--- FAIL: TestParse", "not ok 7 - parses", "error[E0308]: mismatched types", "  ✗ parses", "FAILED test_a.py::test_b"} {
		got := aroundFailure(passes + failure + "\n" + passes + "the end\n")
		if lines := strings.Split(got, "\n"); len(lines) > 40 || lines[4] != failure || !strings.HasSuffix(got, "the end") {
			t.Errorf("%s:\n%s", failure, got)
		}
	}
	quiet := strings.Repeat("0 failed\n", 100)
	if got := aroundFailure(quiet + "want 1, got 2\n"); !strings.HasPrefix(got, "…\n") || !strings.HasSuffix(got, "want 1, got 2") {
		t.Errorf("without a sign of failure:\n%s", got)
	}
}
