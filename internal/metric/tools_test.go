package metric

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

func capture(tb testing.TB, path string) string {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", path))
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func rows(t *testing.T, path string) [][]string {
	t.Helper()
	var all [][]string
	for line := range strings.Lines(capture(t, path)) {
		all = append(all, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return all[1:]
}

func TestExpectedReadings(t *testing.T) {
	scales := map[string]struct {
		unit   string
		factor float64
	}{
		"s": {"s", 1}, "ms": {"s", 1e-3}, "us": {"s", 1e-6}, "ns/op": {"s", 1e-9}, "%": {"%", 1},
		"B/op": {"B", 1}, "kB": {"B", 1 << 10}, "MiB": {"B", 1 << 20}, "MB/s": {"B/s", 1e6},
		"allocs/op": {"allocs/op", 1}, "req/s": {"Requests/s", 1},
	}
	for _, row := range rows(t, "tools/EXPECTED.tsv") {
		file, name, value, unit := row[0], row[2], row[3], row[4]
		t.Run(file+"/"+name, func(t *testing.T) {
			output, q := capture(t, "tools/"+file), Query{Name: name}
			s := scan(t, output, q)
			reading, _, err := s.Read(0)
			refusal, refused := errors.AsType[*Error](err)
			if value == "NONE" || value == "AMBIGUOUS" {
				if !refused || (refusal.Problem == Ambiguous) != (value == "AMBIGUOUS") || len(refusal.Candidates) == 0 {
					t.Fatalf("got %+v, %v; want %s", reading, err, value)
				}
				expect(t, output, q, string(refusal.Problem))
				return
			}
			if output == "" && refused {
				reading, _, err = scan(t, output, refusal.Suggestions[0].Query).Read(0)
			}
			want, _ := strconv.ParseFloat(value, 64)
			scale, scaled := scales[unit]
			if !scaled || name == "duration_ms" { // a unit inside a name is not applied
				scale.unit, scale.factor = "", 1
			}
			if err != nil || reading.Unit != scale.unit || !near(reading.Value, want*scale.factor) {
				t.Fatalf("got %+v, %v; want %s %s", reading, err, value, unit)
			}
			if output != "" {
				expect(t, strings.ReplaceAll("\ufeff"+output, "\n", "\r\n"), pinned(t, output, q), outcome(s, 0))
			}
		})
	}
}

func TestMoreTools(t *testing.T) {
	for _, row := range rows(t, "more/EXPECTED.tsv") {
		expect(t, capture(t, "more/"+row[0]), Query{Name: row[1]}, row[2])
	}
}

func TestABaselineIsRefusedIfItsPinWouldReadAnotherNumber(t *testing.T) {
	for file, names := range map[string][]string{
		"more/dd.txt":              {"MB", "MB#last", "bytes#sum"},
		"more/benchmarkdotnet.txt": {"ns#last", "us/op#2"},
		"more/benchmark-ips.txt":   {"μs/i#last", "parse#sum"},
		"tools/perf-stat.txt":      {"seconds#mean"},
	} {
		for _, name := range names {
			expect(t, capture(t, file), Query{Name: name}, string(Ambiguous))
		}
	}
	expect(t, "took 1.2 s\n", pinned(t, "took 900 ms\n", Query{Name: "ms"}), "1.2 s")
}

func TestOthersReadBackByName(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*/*.txt")
	total := 0
	for _, path := range paths {
		output := capture(t, strings.TrimPrefix(path, "testdata/"))
		output = output[max(0, len(output)-8000):]
		others := scan(t, output, Query{Name: "wall"}).Others()
		if total += len(others); len(others) > maxOthers {
			t.Errorf("%s: %d others", path, len(others))
		}
		for name, want := range others {
			if got, _, err := scan(t, output, Query{Name: name}).Read(0); !reflect.DeepEqual(got, want) || Builtin(name) {
				t.Errorf("%s: %q reads %+v, %v; Others gave %+v", path, name, got, err, want)
			}
		}
	}
	if total < 200 {
		t.Errorf("only %d others in %d captures", total, len(paths))
	}
}

func TestOthersLeaveOutTheQueries(t *testing.T) {
	others := scan(t, capture(t, "tools/go-bench-one.txt"), Query{Name: "BenchmarkJoin"}, Query{Name: "bytes"}).Others()
	if len(others) != 1 || others["allocs/op"].Value != 99 {
		t.Errorf("got %v", others)
	}
}

func TestOthersLeaveOutTheDataOfFailingTests(t *testing.T) {
	output := "FAIL case_16: 'Mar 5, 2022' expected 2022-03-05 got None\nFAIL case_30: '20240105' expected 2024-01-05 got None\n" +
		"sum_test.go:9: total: got 4, want 5\nscore: 3\nsize: 7\n"
	if others := scan(t, output, Query{Name: "score"}).Others(); len(others) != 1 || others["size"].Value != 7 {
		t.Errorf("got %v", others)
	}
}

func TestLaterQueriesFollowTheMainBenchmark(t *testing.T) {
	output := capture(t, "tools/go-bench-two.txt")
	s := scan(t, output, Query{Name: "BenchmarkJoinFast"}, Query{Name: "allocs"}, Query{Name: "BenchmarkJoin B/op"})
	if allocs, size := outcome(s, 1), outcome(s, 2); allocs != "6 allocs/op" || size != "10736 B" {
		t.Errorf("got %s and %s", allocs, size)
	}
	_, _, err := scan(t, output, Query{Name: "wall"}, Query{Name: "allocs"}).Read(1)
	if err == nil || !strings.Contains(err.Error(), "the name 'BenchmarkJoin allocs/op' reads 99 allocs/op") {
		t.Errorf("got %v", err)
	}
	if got := outcome(scan(t, "42\n", Query{Name: "size"}, Query{Name: "files"}), 1); got != "missing" {
		t.Errorf("a number without a name served a constraint: %s", got)
	}
}
