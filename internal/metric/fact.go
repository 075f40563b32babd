package metric

import (
	"slices"
	"strings"
)

// The forms in which a number can be printed. Pins store these names.
const (
	formMetric    = "metric"    // METRIC name=1
	formJSON      = "json"      // {"name": 1}
	formBenchmark = "benchmark" // BenchmarkName-8  100  1 ns/op
	formReport    = "report"    // a line of a known layout
	formCase      = "case"      // the same, where it can be read as text too: parse 300 rows x 5 ops/sec
	formTable     = "table"     // a cell under a heading
	formLabel     = "label"     // name: 1
	formSummary   = "summary"   // Found 3 errors
	formStep      = "step"      // step 7 | loss: 1
	formProse     = "prose"     // a number beside a word in a sentence
	formDetail    = "detail"    // a part of a figure that is printed elsewhere
	formBare      = "bare"      // a number on its own
	formPattern   = "pattern"
	formUsage     = "usage"
	formAbsent    = "absent" // the baseline took the --if-missing value
)

// A fact is a number and the names that the output gives it.
type fact struct {
	number
	form       string
	subject    string // what was measured: a benchmark, a row, a JSON object
	key        string // what about it: ns/op, a column, a label
	alias      string // as good a name as key
	hint       string // a weaker name, such as the unit as printed
	label      string // the name that a JSON entry gives itself
	scope      string // separates equal subjects, such as a Go package
	primary    bool   // answers to the subject alone
	partial    bool   // one row of many, which yields to a total
	counted    bool   // the key follows the number, so it may be singular or plural
	fitted     fit    // set for each query in turn
	step       position
	redrawn    bool // ended by a carriage return, so about to be overwritten
	line       string
	at         int // where in a sentence
	caveat     caveat
	superseded bool // a layout has read the same line
}

// A position is how far a training log has got: the epoch, then the step.
type position [2]float64

// A fit is how well a name describes a fact.
type fit int

const (
	exact fit = iota
	loose
	unrelated
)

// weakest is the rank of the least trusted number that has a name.
const weakest = 4

// rank orders the facts that answer to a name. Only the lowest rank is read.
func (f *fact) rank(how fit) int {
	switch f.form {
	case formMetric:
		return 2 * int(how)
	case formStep:
		return 2 + int(how)
	case formProse, formDetail:
		return 3 + int(how)
	case formBare:
		return weakest + 1
	}
	return 1 + int(how)
}

// fit compares a name such as "mean", "BenchmarkJoin" or "test_sort Median" with f.
func (f *fact) fit(name string) fit {
	if (f.form == formJSON || f.form == formStep) && f.hasPath(name) {
		return exact
	}
	for _, subject := range f.subjects() {
		if subject != "" && (f.primary && same(name, subject) || f.qualifiedBy(name, subject)) {
			return exact
		}
	}
	switch named := f.hasKey(name); {
	case named && !f.partial:
		return exact
	case named, same(name, f.hint), f.describedBy(name), f.primary && f.sized(name):
		return loose
	}
	return unrelated
}

// sized reports whether the subject is name and then a number, as "parse 300 rows" is.
func (f *fact) sized(name string) bool { return digitRun(after(f.subject, name, " ")) > 0 }

func (f *fact) subjects() [4]string {
	if f.form != formBenchmark {
		return [4]string{f.subject, strings.TrimPrefix(f.subject, "· ")} // vitest's bullet
	}
	short := withoutProcs(f.subject)
	return [4]string{f.subject, short, strings.TrimPrefix(f.subject, "Benchmark"), strings.TrimPrefix(short, "Benchmark")}
}

func (f *fact) hasKey(name string) bool {
	return same(name, f.key) || same(name, f.alias) || f.counted && same(singular(name), singular(f.key))
}

// qualifiedBy reports whether name is the subject and the key, in either order.
func (f *fact) qualifiedBy(name, subject string) bool {
	answers := func(key string) bool { return key != "" && (f.hasKey(key) || same(key, f.hint)) }
	return answers(after(name, subject, " _-")) || answers(before(name, subject, " "))
}

// describedBy reports whether name is the noun of a longer key: "loss" in
// "final loss" and in "loss on the test set", but not in "loss scale".
func (f *fact) describedBy(name string) bool {
	first, _, _ := strings.Cut(f.key, " ")
	next, _, _ := strings.Cut(after(f.key, name, " "), " ")
	switch {
	case f.form == formMetric:
		return false
	case f.form == formJSON:
		return strings.HasSuffix(f.path(), "."+jsonPath(name))
	case f.counted && oneOf(singular(name), singular(first), singular(lastWord(f.key))):
		return true
	}
	return before(f.key, name, " ") != "" || strings.HasPrefix(next, "(") || isFiller(next)
}

// after returns the rest of a phrase that opens with name and one of the marks, or "".
func after(phrase, name, marks string) string {
	if at := len(name); at < len(phrase) && strings.IndexByte(marks, phrase[at]) >= 0 && same(phrase[:at], name) {
		return phrase[at+1:]
	}
	return ""
}

// before returns the rest of a phrase that ends with one of the marks and name, or "".
func before(phrase, name, marks string) string {
	if at := len(phrase) - len(name) - 1; at >= 0 && strings.IndexByte(marks, phrase[at]) >= 0 && same(phrase[at+1:], name) {
		return phrase[:at]
	}
	return ""
}

func lastWord(phrase string) string { return phrase[strings.LastIndexByte(phrase, ' ')+1:] }

// pin is the identity of f with everything left out that honest runs change.
func (f *fact) pin() Pin {
	p := Pin{Form: f.form, Subject: f.subject, Key: f.key, Loose: f.fitted == loose}
	switch f.form {
	case formLabel, formSummary, formStep, formProse, formDetail:
		p.Subject, p.Key = steadyWords(f.subject, false), steadyWords(f.key, f.counted)
	}
	return p
}

// admits reports whether a fact with the identity id was printed as the baseline was.
func (p Pin) admits(id Pin) bool {
	if p.Form != id.Form || p.Key != id.Key || p.Loose != id.Loose {
		return false
	}
	if p.Form != formBenchmark {
		return p.Subject == id.Subject || p.Form == formTable && p.Subject == "" // earlier releases knew fewer rows by name
	}
	was, is := withoutProcs(p.Subject), withoutProcs(id.Subject)
	return was == is || was == id.Subject || p.Subject == is
}

// withoutProcs removes the -8 that go test adds for GOMAXPROCS.
func withoutProcs(name string) string {
	if short := strings.TrimRight(name, "0123456789"); short != name && strings.HasSuffix(short, "-") {
		return short[:len(short)-1]
	}
	return name
}

// steadyWords drops the numbers from a phrase such as "loss after 953 steps".
func steadyWords(phrase string, counted bool) string {
	if !strings.Contains(phrase, " ") && !counted {
		return phrase
	}
	words := strings.Fields(phrase)
	if len(words) > 1 {
		words = slices.DeleteFunc(words, func(word string) bool {
			word = strings.TrimLeft(word, "([")
			return word != "" && isDigit(word[0])
		})
	}
	if counted {
		for i, word := range words {
			words[i] = singular(word)
		}
	}
	return strings.Join(words, " ")
}

// singular makes both numbers of a noun equal. The result need not be a word.
func singular(word string) string {
	for _, ending := range [...]string{"ies", "es", "s", "e", "y"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) > 2 && !strings.HasSuffix(word, "ss") {
			return stem
		}
	}
	return word
}

// same compares names, ignoring ASCII case and the choice of space, - or _.
func same(a, b string) bool {
	if len(a) != len(b) || a == "" {
		return false
	}
	for i := range len(a) {
		if fold(a[i]) != fold(b[i]) {
			return false
		}
	}
	return true
}

func fold(c byte) byte {
	switch {
	case c == '_' || c == '-':
		return ' '
	case 'A' <= c && c <= 'Z':
		return c | 0x20
	}
	return c
}

func oneOf(word string, choices ...string) bool {
	return slices.ContainsFunc(choices, func(choice string) bool { return same(word, choice) })
}

// isFiller reports whether word joins the parts of a sentence and names nothing.
func isFiller(word string) bool {
	switch word {
	case "in", "on", "of", "at", "to", "for", "from", "with", "after", "over", "across", "and", "out",
		"is", "are", "was", "were", "has", "have", "took":
		return true
	}
	return false
}
