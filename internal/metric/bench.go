package metric

import "strings"

// benchmarks reads the timing tools whose layout carries meaning: go test,
// hyperfine, criterion, libtest and GNU time.
type benchmarks struct {
	pkg     string // go test's latest "pkg:" line
	pending string // a Go benchmark whose own output delayed its results
	command string // hyperfine's latest "Benchmark 1:" line
	name    string // criterion's latest benchmark
}

// read returns the facts of line, and whether the line is fully accounted for.
func (b *benchmarks) read(line, previous string) ([]fact, bool) {
	text := strings.TrimSpace(line)
	label, rest, _ := strings.Cut(text, ":")
	rest = strings.TrimSpace(rest)
	switch {
	case label == "pkg":
		b.pkg = rest
		return nil, true
	case strings.HasPrefix(label, "Benchmark ") && digitRun(strings.TrimLeft(label[len("Benchmark "):], "#")) > 0 && isCommand(rest):
		b.command = rest
		return nil, true
	case strings.HasPrefix(label, "Time (mean ±"), strings.HasPrefix(label, "Time (abs "):
		return b.hyperfine(line, rest, "mean"), true
	case strings.HasPrefix(label, "Range (min "):
		return b.hyperfine(line, rest, "min"), true
	case strings.Contains(text, "elapsed ") && strings.Contains(text, "maxresident)k"):
		return gnuTime(line), true
	case strings.HasPrefix(text, "test ") && strings.Contains(text, " ... bench:"):
		return libtest(line, text), true
	case strings.HasSuffix(text, "]") || strings.HasPrefix(label, "change"):
		if facts := b.criterion(line, previous); facts != nil {
			return facts, true
		}
	}
	facts := b.goTest(line, text)
	return facts, facts != nil
}

func isCommand(s string) bool {
	_, _, isValue := scanValue(s)
	return !isValue
}

func (b *benchmarks) goTest(line, text string) []fact {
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
		f := fact{number: n.in(u), form: formBenchmark, subject: b.pending, scope: b.pkg, key: key, line: line}
		switch key {
		case "ns/op":
			f.alias, f.hint, f.primary = "time", "sec/op", true
		case "B/op":
			f.alias = "bytes"
		default:
			f.alias = strings.TrimSuffix(key, "/op")
		}
		facts = append(facts, f)
	}
	b.pending = ""
	return facts
}

func (b *benchmarks) hyperfine(line, rest, first string) []fact {
	var facts []fact
	add := func(key, text string) {
		if n, _, ok := scanValue(strings.TrimSpace(text)); ok {
			facts = append(facts, fact{number: n, form: formReport, subject: b.command, key: key, line: line})
		}
	}
	if add(first, rest); first == "mean" && len(facts) == 1 {
		facts[0].alias, facts[0].primary = "time", true
	}
	for _, part := range [...]struct{ mark, key string }{{"±", "stddev"}, {"…", "max"}, {"User:", "user"}, {"System:", "system"}} {
		if _, after, ok := strings.Cut(rest, part.mark); ok {
			add(part.key, after)
		}
	}
	return facts
}

// criterion reads the estimate in the middle of "name  time: [low estimate high]".
// A long name stands on the previous line.
func (b *benchmarks) criterion(line, previous string) []fact {
	head, rest, _ := strings.Cut(line, "[")
	head, labelled := strings.CutSuffix(strings.TrimRight(head, " "), ":")
	at := strings.LastIndexByte(head, ' ') + 1
	name, key := strings.TrimSpace(head[:at]), head[at:]
	if !labelled || !oneOf(key, "time", "thrpt", "change") {
		return nil
	}
	var bounds [3]number
	for i := range bounds {
		var ok bool
		if bounds[i], rest, ok = scanValue(strings.TrimLeft(rest, " ")); !ok {
			return nil
		}
	}
	switch {
	case bounds[1].unit == percent: // a comparison with some earlier run
		return []fact{}
	case name != "":
		b.name = name
	case key == "time":
		b.name = strings.TrimSpace(previous)
	}
	return []fact{{number: bounds[1], form: formReport, subject: b.name, key: key, primary: key == "time", line: line}}
}

// libtest reads "test name ... bench:  1,234 ns/iter (+/- 56)".
func libtest(line, text string) []fact {
	name, rest, _ := strings.Cut(text[len("test"):], " ... bench:")
	n, _, ok := scanValue(strings.TrimSpace(rest))
	if !ok {
		return nil
	}
	n.notation = plain // its commas are thousands in every locale
	return []fact{{
		number: n, form: formReport, subject: strings.TrimSpace(name), key: "ns/iter", alias: "time", hint: "bench",
		primary: true, line: line,
	}}
}

// benchmarkJS reads "name x 1,234 ops/sec". A long name answers to its first word too, ahead of any number in it.
func benchmarkJS(line, name, rest string) []fact {
	n, _, ok := scanValue(rest)
	if !ok {
		return nil
	}
	first, _, _ := strings.Cut(name, " ")
	return []fact{{number: n, form: formReport, subject: name, key: "hz", hint: first, primary: true, line: line}}
}

// gnuTime reads "0.45user 0.03system 0:01.02elapsed 47%CPU (0avgtext+0avgdata 22540maxresident)k".
func gnuTime(line string) []fact {
	var facts []fact
	for field := range strings.FieldsSeq(strings.TrimSuffix(line, ")k")) {
		for _, part := range [...]struct{ key, unit string }{{"user", "s"}, {"system", "s"}, {"elapsed", ""}, {"maxresident", "KiB"}} {
			text, found := strings.CutSuffix(field, part.key)
			if n, rest, ok := scanValue(text + part.unit); found && ok && rest == "" {
				facts = append(facts, fact{number: n, form: formReport, key: part.key, line: line})
			}
		}
	}
	return facts
}
