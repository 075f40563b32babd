package metric

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/hone/hone/internal/text"
)

const (
	maxLine    = 4 << 10 // of a longer line of text, only the end is read
	maxExcerpt = 200
)

// A reader turns the text of one stream into facts, trying the most specific form first.
type reader struct {
	scanner *Scanner
	stream  *stream

	table    table
	goTest   goTest
	sentence sentence
	previous string
	redrawn  bool
	tool     string // the line that opened the latest report with rules of its own
	name     string // of the benchmark that a layout last named
}

// read takes whole lines.
func (r *reader) read(text string) {
	structured := 0 // how much of text is JSON that has been read
	for text != "" {
		end := lineEnd(text)
		r.redrawn = end < len(text) && text[end] != '\n' && !strings.HasPrefix(text[end:], "\r\n")
		if line := clean(text[:end]); line != "" {
			r.scanner.match(line)
			if structured <= 0 && r.scanner.named {
				structured = r.document(text, line, end)
				if structured == 0 {
					r.line(line, text[min(end+1, len(text)):])
				}
			}
		}
		end = min(end+1, len(text))
		text, structured = text[end:], structured-end
	}
}

// breaks end a line. Progress bars use a carriage return or backspaces.
const breaks = "\n\r\b"

func lineEnd(text string) int {
	if end := strings.IndexAny(text, breaks); end >= 0 {
		return end
	}
	return len(text)
}

// document reads the JSON that starts on the first line of text, and returns its size or 0.
func (r *reader) document(text, line string, end int) int {
	line = strings.TrimSpace(line)
	if line == "" || line[0] != '{' && line[0] != '[' {
		return 0
	}
	doc, size := line, end
	if documentSize(line) != len(line) {
		start := strings.IndexByte(text, line[0])
		doc = text[start : start+documentSize(text[start:])]
		if size = start + len(doc); size <= end {
			return 0
		}
	}
	if !readJSON(doc, r.emit) {
		return 0
	}
	return size
}

func (r *reader) line(line, following string) {
	if len(line) > maxLine {
		r.scanner.skipped(line)
		line = afterCut(line[len(line)-maxLine:])
	}
	previous, text := r.previous, strings.TrimSpace(line)
	r.previous, r.stream.endsBare = line, false
	for _, tool := range [...]string{catch2, tap, wrk} {
		if strings.HasPrefix(text, tool) {
			r.tool = tool
		}
	}
	if rest, ok := strings.CutPrefix(text, "METRIC "); ok {
		r.metricLine(rest, line)
		return
	}
	facts, whole := r.recognise(line, text, previous)
	if !whole {
		known := facts
		facts = r.table.read(line)
		if len(facts) == 0 {
			facts = r.text(line, text, known)
			r.sentence.flagIndex(previous, following)
		}
	}
	for i := range facts {
		r.emit(&facts[i])
	}
}

// text reads a line as a sentence. known is what a layout made of it, which is more to be trusted.
func (r *reader) text(line, text string, known []fact) []fact {
	if r.tool == wrk {
		line = strings.NewReplacer("KB", "KiB", "MB", "MiB", "GB", "GiB").Replace(line)
	}
	facts := r.sentence.read(line)
	if len(facts) == 1 && facts[0].unit == "" && facts[0].tick == 0.01 && oneOf(facts[0].key, "real", "user", "sys") {
		facts[0].unit = seconds // time -p
	}
	detail := r.tool == tap && line[0] == ' ' || strings.Contains(text, " fixable") ||
		strings.HasPrefix(text, "Test Suites:") || strings.HasPrefix(text, "Test Files ") || strings.HasPrefix(text, "Snapshots:")
	for i := range facts {
		f := &facts[i]
		if detail {
			f.form = formDetail
		}
		f.superseded = len(known) > 0
		if f.superseded && strings.HasPrefix(text, known[0].subject) && f.at < strings.Index(line, known[0].subject)+len(known[0].subject) {
			f.caveat = partOfName
		}
	}
	for _, f := range known {
		f.form = formCase
		facts = append(facts, f)
	}
	if n, ok := bareNumber(text); ok {
		if len(facts) > 0 && facts[0].counted {
			facts[0].number = n // the path is a name for it too
		}
		facts, r.stream.endsBare = append(facts, fact{number: n, form: formBare, line: line}), true
	}
	r.sentence.facts = facts
	return facts
}

func (r *reader) emit(f *fact) {
	f.redrawn = r.redrawn
	r.scanner.collect(f, r.stream)
}

// metricLine reads "name=1 other=2ms". A name without a number is reported, never passed over.
func (r *reader) metricLine(rest, line string) {
	for first := true; ; first = false {
		rest = strings.TrimLeft(rest, " \t,;")
		at := strings.IndexByte(rest, '=')
		if at < 0 && first {
			at = strings.IndexAny(rest, ": \t")
		}
		if at <= 0 {
			return
		}
		name := strings.TrimSpace(rest[:at])
		if !first {
			name = name[strings.LastIndexAny(name, " \t")+1:]
		}
		rest = strings.TrimLeft(rest[at+1:], " \t")
		n := notANumber
		if read, after, ok := scanFigure(rest); ok && (after == "" || strings.ContainsAny(after[:1], " \t,;")) {
			n, rest = read, after
		}
		r.emit(&fact{number: n, form: formMetric, key: name, line: line})
	}
}

// bareNumber reads a number that stands alone or, as wc and du print it, before a path.
func bareNumber(text string) (number, bool) {
	n, rest, ok := scanValue(text)
	path := strings.TrimSpace(rest)
	du := strings.HasPrefix(rest, "\t")
	wc := strings.HasPrefix(rest, " ") && !strings.Contains(path, " ") && strings.ContainsAny(strings.TrimRight(path, "."), "./")
	if _, _, figure := scanValue(path); !ok || rest != "" && (!du && !wc || figure || strings.Contains(path, "\t")) {
		return n, false
	}
	if printed := text[:len(text)-len(rest)]; n.unit == "" && n.finite() {
		if power := strings.IndexByte("KMGT", printed[len(printed)-1]) + 1; power > 0 { // du -h
			n = n.in(unit{byteUnit, -3 * power, float64(uint64(1) << (10 * power))})
		}
	}
	return n, true
}

// afterCut drops the word or the run of progress dots that a cut went through.
func afterCut(text string) string {
	if text != "" && !isWordByte(text[0]) {
		if rest := strings.TrimLeft(text, text[:1]); len(text)-len(rest) > 8 {
			return "… " + rest
		}
	}
	_, rest, _ := strings.Cut(text, " ")
	return "… " + rest
}

// clean removes escape sequences and whatever else a terminal would act on or hide.
func clean(line string) string {
	for i := range len(line) {
		if c := line[i]; c >= 0x7f || c < ' ' && c != '\t' {
			line = strings.Map(printable, ansi.Strip(strings.ToValidUTF8(line, " ")))
			break
		}
	}
	return strings.TrimRight(line, " \t")
}

func printable(r rune) rune {
	switch {
	case unicode.Is(unicode.Cf, r):
		return -1
	case r != '\t' && !unicode.IsGraphic(r):
		return ' '
	}
	return r
}

// excerpt makes a line fit for a message or a journal.
func excerpt(line string) string {
	return strings.Clone(text.Line(clean(line[:min(len(line), maxLine)]), maxExcerpt))
}
