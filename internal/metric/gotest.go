package metric

import "strings"

// goTest reads Go's benchmarks.
type goTest struct {
	pkg     string // the latest "pkg:" line
	pending string // a benchmark whose own output delayed its results
}

func (b *goTest) read(line, text string) []fact {
	if pkg, ok := strings.CutPrefix(text, "pkg:"); ok {
		b.pkg = strings.TrimSpace(pkg)
		return []fact{}
	}
	if !strings.HasPrefix(text, "Benchmark") && (b.pending == "" || !strings.Contains(text, " ns/op")) {
		return nil
	}
	fields := strings.Fields(text)
	if strings.HasPrefix(text, "Benchmark") {
		b.pending, fields = fields[0], fields[1:]
	}
	if len(fields) < 3 || len(fields)%2 == 0 || digitRun(fields[0]) != len(fields[0]) {
		return nil
	}
	var facts []fact
	for i := 1; i < len(fields); i += 2 {
		n, rest, ok := scanValue(fields[i])
		if !ok || rest != "" {
			return nil
		}
		n.notation = plain
		key := fields[i+1]
		u, known := parseUnit(key)
		if !known {
			u.base = key
		}
		f := fact{number: n.in(u), form: formBenchmark, subject: b.pending, scope: b.pkg, key: key, alias: strings.TrimSuffix(key, "/op"), line: line}
		switch key {
		case "ns/op":
			f.alias, f.hint, f.primary = "time", "sec/op", true
		case "B/op":
			f.alias = "bytes"
		}
		facts = append(facts, f)
	}
	b.pending = ""
	return facts
}
