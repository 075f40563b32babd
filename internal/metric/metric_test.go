package metric

import (
	"encoding/json"
	"errors"
	"go/build"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func scan(tb testing.TB, output string, queries ...Query) *Scanner {
	tb.Helper()
	s, err := NewScanner(queries...)
	if err != nil {
		tb.Fatal(err)
	}
	write(tb, s.Stdout(), output)
	s.Finish(Usage{})
	return s
}

func write(tb testing.TB, w io.Writer, text string) {
	tb.Helper()
	if n, err := io.WriteString(w, text); n != len(text) || err != nil {
		tb.Fatalf("wrote %d of %d bytes: %v", n, len(text), err)
	}
}

// outcome is "VALUE UNIT", or the problem.
func outcome(s *Scanner, i int) string {
	reading, _, err := s.Read(i)
	if refusal, ok := errors.AsType[*Error](err); ok {
		return string(refusal.Problem)
	}
	return strings.TrimSpace(strconv.FormatFloat(reading.Value, 'g', 12, 64) + " " + reading.Unit)
}

// expect checks a query's outcome and, if that is a refusal, that each suggestion reads what it shows.
func expect(t *testing.T, output string, q Query, want string) {
	t.Helper()
	s := scan(t, output, q)
	_, _, err := s.Read(0)
	if got := outcome(s, 0); got != want {
		t.Errorf("%q in %.300q: got %s, want %s\n%v", q.Name, output, got, want, err)
	}
	refusal, refused := errors.AsType[*Error](err)
	if !refused {
		return
	}
	for _, offer := range refusal.Suggestions {
		got, _, again := scan(t, output, offer.Query).Read(0)
		if shown := strings.TrimSuffix(" reads "+Format(got.Value, got.Unit)+" from: "+got.Line, " from: "); again != nil || !strings.Contains(err.Error(), offer.words+shown) {
			t.Errorf("%q in %.300q: %s gives %+v, %v, after:\n%v", q.Name, output, offer.words, got, again, err)
		}
	}
}

// pinned returns q with the pin of a baseline, as a journal gives it back.
func pinned(t *testing.T, baseline string, q Query) Query {
	t.Helper()
	_, pin, err := scan(t, baseline, q).Read(0)
	if err != nil {
		t.Fatalf("baseline %q: %v", baseline, err)
	}
	stored, err := json.Marshal(pin)
	if err == nil {
		err = json.Unmarshal(stored, &q.Pin)
	}
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(b) }

func TestPackageIsPure(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if root, _, _ := strings.Cut(path, "/"); slices.Contains([]string{"os", "net", "syscall"}, root) {
			t.Errorf("imports %s", path)
		}
	}
}
