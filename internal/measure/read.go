package measure

import (
	"context"
	"errors"
	"strings"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/judge"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// Result is one run of a command that prints a metric.
type Result struct {
	Sample judge.Sample
	Form   bench.Form
	// Ending is the last of the output.
	Ending string
	// Fault, when set, leaves the rest empty.
	Fault *run.Fault
	// Exit is the exit code behind a Crash.
	Exit int
	// Unreadable is the reader's account of a NoMetric fault.
	Unreadable *metric.Error

	// guarded stands in for the Sample when the command is the guard.
	guarded *bench.Guarded
}

// Read runs a command and reads queries from its output. The first query must
// have a reading, and so must the others when strict is set.
func Read(ctx context.Context, s host.Shell, c host.Command, queries []metric.Query, strict bool) (Result, error) {
	scanner, err := metric.NewScanner(queries...)
	if err != nil {
		return Result{}, err
	}
	c.Stdout, c.Stderr = scanner.Stdout(), scanner.Stderr()
	ran, fault, err := s.Run(ctx, c)
	if err != nil || fault != nil {
		return Result{Fault: fault, Exit: ran.Exit}, err
	}
	scanner.Finish(metric.Usage{Wall: ran.Wall, CPU: ran.CPU, MaxRSS: ran.MaxRSS})

	r := Result{Form: bench.Form{Units: map[string]string{}}, Ending: s.Excerpt(ran.Tail)}
	others := scanner.Others()
	for i, q := range queries {
		reading, pin, err := scanner.Read(i)
		switch {
		case err != nil && (i == 0 || strict):
			return unreadable(s, c.Role, err, ran.Tail), nil
		case err != nil:
			delete(others, q.Name) // the judge fails a constraint that has no value
		case i == 0:
			r.Sample = judge.Sample{Value: reading.Value, Tick: reading.Tick, Seconds: ran.Wall.Seconds(), CPU: ran.CPU.Seconds()}
			for _, c := range reading.Cases {
				r.Sample.Cases = append(r.Sample.Cases, c.Value)
			}
			r.Form.Line = s.Site.Masker.Mask(reading.Line)
		default:
			others[q.Name] = reading
		}
		r.Form.Pins, r.Form.Units[q.Name] = append(r.Form.Pins, pin), reading.Unit
	}
	r.Sample.Others = make(map[string]float64, len(others))
	for name, reading := range others {
		r.Sample.Others[s.Site.Masker.Mask(name)] = reading.Value
	}
	return r, nil
}

func unreadable(s host.Shell, role string, err error, output string) Result {
	r := Result{Fault: &run.Fault{Reason: run.NoMetric}}
	summary, help := err.Error(), ""
	if errors.As(err, &r.Unreadable) {
		summary, help = r.Unreadable.Summary(), text.Plain(s.Site.Masker.Mask(r.Unreadable.Help()))
	}
	r.Fault.Detail, r.Fault.Output = role+": "+strings.ReplaceAll(s.Excerpt(summary), "\n", " "), help
	if r.Unreadable == nil || len(r.Unreadable.Candidates) == 0 {
		// No lines stand out, so the end of the output has to explain.
		r.Fault.Output = strings.TrimSpace(s.Excerpt(output) + "\n\n" + help)
		return r
	}
	for i, line := range r.Unreadable.Candidates {
		r.Unreadable.Candidates[i] = s.Site.Masker.Mask(line)
	}
	return r
}
