package narrate

import (
	"bufio"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/run"
)

func TestSummaryWrapsOnlyOnATerminal(t *testing.T) {
	s := run.Summary{Goal: strings.Repeat("faster ", 20), Warnings: []string{strings.Repeat("check --this ", 20)}, Detail: "end"}
	var piped strings.Builder
	if Summary(&piped, s); !strings.Contains(piped.String(), strings.TrimSpace(s.Goal)) {
		t.Errorf("the goal was wrapped in a pipe:\n%s", &piped)
	}

	screen, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	defer tty.Close()
	if err := pty.Setsize(tty, &pty.Winsize{Rows: 24, Cols: 40}); err != nil {
		t.Fatal(err)
	}
	Summary(tty, s)
	var shown string
	for lines := bufio.NewScanner(screen); !strings.HasSuffix(shown, "end ") && lines.Scan(); shown += lines.Text() + " " {
		if len(lines.Text()) > 40 {
			t.Errorf("%q runs past the edge", lines.Text())
		}
	}
	if got, want := strings.Join(strings.Fields(shown), " "), strings.Join(strings.Fields(piped.String()), " "); got != want {
		t.Errorf("the terminal shows %q, want the words %q", got, want)
	}
}

func TestRowOfANoisyKeep(t *testing.T) {
	row := run.Row{
		Iteration: 3, Status: run.Keep, Reason: run.Improved, Description: "idea",
		Effect: &judge.Effect{Gain: 0.05, Low: 0.01, High: 0.09, Relative: true, Bounded: true},
	}
	if got := Row(row, ""); !strings.HasSuffix(got, "idea (5.0% better, 95% interval 1.0% to 9.0%)") {
		t.Errorf("got %q", got)
	}
}
