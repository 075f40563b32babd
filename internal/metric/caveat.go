package metric

import (
	"slices"
	"strings"
)

// A caveat marks a number that is printed like a result and is none. It lists
// the words with which a name asks for such a number all the same.
type caveat string

const (
	warmUp     caveat = "warm"
	comparison caveat = "faster slower times speed ratio improve change gain diff delta regress"
	partOfName caveat = " " // the 300 of "parse 300 rows: 12 ms", or a row's index
)

func (c caveat) allows(name string) bool { return c == "" || mentions(name, string(c)) }

// mentions reports whether name contains one of the stems, which spaces separate.
func mentions(name, stems string) bool {
	return slices.ContainsFunc(strings.Fields(stems), func(stem string) bool { return strings.Contains(strings.ToLower(name), stem) })
}

// flag gives a caveat to the facts of the tokens from first to last.
func (s *sentence) flag(c caveat, first, last int) {
	for i := range s.facts {
		if f := &s.facts[i]; s.tokens[first].start <= f.at && f.at <= s.tokens[last].start {
			f.caveat = c
		}
	}
}

func (s *sentence) flagCaveats() {
	end := len(s.tokens) - 1
	for i := 1; i < end; i++ {
		t := &s.tokens[i]
		switch word := strings.Trim(t.text, "[]()"); {
		case t.kind == value && s.compares(i):
			s.flag(comparison, i, i)
		case word == "than" && strings.HasSuffix(s.tokens[i-1].text, "er"): // faster than parse 300
			s.flag(partOfName, i, end)
		case word == "i/100ms": // benchmark-ips
			s.flag(warmUp, 0, end)
		case !oneOf(word, "warmup", "warm-up", "warming", "WorkloadWarmup"):
		case t.kind == aside:
			s.flag(warmUp, 0, end)
		case !s.describesWarmUp(i):
			s.flag(warmUp, i, end)
		}
	}
}

// compares recognises "3x faster", "1.8 times slower" and "12% less".
func (s *sentence) compares(i int) bool {
	ratio, next := oneOf(s.tokens[i].unit, "x", percent), s.tokens[i+1].text
	if next == "times" {
		ratio, next = true, s.tokens[i+2].text
	}
	return ratio && oneOf(next, "better", "worse", "more", "less", "fewer", "smaller", "larger", "greater", "higher", "lower") ||
		(ratio || Timing(s.tokens[i].unit)) && oneOf(next, "faster", "slower")
}

// describesWarmUp tells "after 3 warmup runs" and "warmup=3" from a warm-up's own figures.
func (s *sentence) describesWarmUp(i int) bool {
	before, after := &s.tokens[i-1], s.tokens[i+1:]
	if after[0].kind == colon {
		return after[1].kind == value && after[1].unit == ""
	}
	return before.kind == value && after[0].kind == word || oneOf(before.text, "after", "no", "with", "without", "excluding")
}

// readCase reads a timing whose name has a number in it: "parse 300 rows: 12 ms", "fib 20 took 3 s".
func (s *sentence) readCase() {
	size := slices.IndexFunc(s.tokens, func(t token) bool { return t.kind == value })
	if size < 2 || s.counter || !s.isName(size-1) || s.tokens[size].wide || s.tokens[size].tick < 1 || s.tokens[size].unit != "" && s.tokens[size].unit != byteUnit {
		return
	}
	last := size
	plural := s.isName(size+1) && strings.HasSuffix(s.tokens[size+1].text, "s") && !s.tokens[size+1].wide
	if plural {
		last++
	}
	at, first := last+1, s.labelStart(size)
	joint := s.tokens[at].text
	if oneOf(joint, ":", "...", "took", "in") || plural && joint == "-" {
		at++
	} else if !plural {
		return
	}
	// In "Ran 5 tests in 3 s" the count is the result, and in "sort 5 rows in 3 s" the time may be.
	verb := strings.HasSuffix(s.tokens[size-1].text, "ed") || oneOf(s.tokens[size-1].text, "ran", "found", "read", "wrote", "sent", "built")
	if t := &s.tokens[at]; t.kind == value && Timing(t.unit) && !verb && (joint != "in" || plural) {
		s.facts = slices.DeleteFunc(s.facts, func(f fact) bool { return f.at == s.tokens[size].start && !f.counted })
		if joint != "in" {
			s.facts = append(s.facts, fact{number: t.number, form: formCase, subject: s.span(first, last), primary: true, at: t.start, line: s.line})
		}
	}
}

// flagIndex finds the first column of "1 lex 12 ms" by the lines around it, which count too.
func (s *sentence) flagIndex(previous, following string) {
	counts := func(line string, step float64) bool {
		n, rest, ok := scanNumber(strings.TrimLeft(line, " \t"))
		return ok && n.value == s.tokens[1].value+step && strings.IndexAny(rest, " \t.)") == 0
	}
	t := s.tokens
	if len(t) < 5 || t[1].kind != value || t[2].kind != word || t[3].kind != value || !Timing(t[3].unit) {
		return
	}
	tally := strings.HasSuffix(t[2].text, "s") || strings.HasSuffix(t[2].text, "ed")
	if !tally && (counts(previous, -1) || counts(following, 1)) {
		s.flag(partOfName, 1, 1)
	}
}
