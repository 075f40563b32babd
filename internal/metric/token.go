package metric

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	pause tokenKind = iota // punctuation that ends a phrase, or either end of the line
	comma
	colon // : or =
	word
	aside // a bracketed part of a label: (kbytes)
	value
)

// A token is a piece of a line of text.
type token struct {
	kind    tokenKind
	start   int
	text    string
	wide    bool // after a tab or several spaces
	claimed bool // a value that has its name
	number
}

func (t *token) end() int { return t.start + len(t.text) }

// printedUnit returns the unit of a value as the line spells it.
func (t *token) printedUnit() string {
	_, rest, _ := scanNumber(t.text)
	return cmp.Or(unitWord(strings.TrimLeft(rest, " [(")), afterDigits(rest))
}

// afterDigits returns the ms of "1.2 ± 0.1 ms".
func afterDigits(figure string) string {
	return strings.Trim(figure[strings.LastIndexAny(figure, "0123456789")+1:], " []()")
}

// tokenize appends the tokens of line, between two pauses so that every other token has neighbours.
func tokenize(tokens []token, line string) []token {
	tokens = append(tokens, token{})
	for at := 0; ; {
		rest := strings.TrimLeft(line[at:], " \t")
		if rest == "" {
			return append(tokens, token{start: len(line)})
		}
		gap := line[at : len(line)-len(rest)]
		t, size := nextToken(rest, tokens[len(tokens)-1].kind)
		t.start += at + len(gap)
		t.wide = len(gap) > 1 || gap == "\t"
		at += len(gap) + size
		if t.text != "" {
			tokens = append(tokens, t)
		}
	}
}

// nextToken reads one token and says how many bytes it took. A token without text is skipped.
func nextToken(s string, previous tokenKind) (token, int) {
	whole := func(kind tokenKind, size int) (token, int) { return token{kind: kind, text: s[:size]}, size }
	switch s[0] {
	case '"', '\'', '`', '*', '$', '~':
		return token{}, 1
	case ',':
		return whole(comma, 1)
	case '(', '[':
		if size := asideSize(s); size > 0 {
			return whole(aside, size)
		}
		return whole(pause, 1)
	case ')', ']', '{', '}', ';', '|':
		return whole(pause, 1)
	case '=', ':', '-':
		if strings.HasPrefix(s[1:], ">") && previous == value { // "0.5 -> 0.3" is two values of one name
			return token{}, 2
		}
		if run := len(s) - len(strings.TrimLeft(s, s[:1])); run > 1 {
			return whole(pause, run)
		}
		if s[0] != '-' {
			return whole(colon, 1)
		}
	}
	if n, rest, ok := scanFigure(s); ok && (n.finite() || !isLetter(s[0]) || previous == colon || previous == word) {
		size := len(s) - len(rest)
		if strings.Contains(s[:size], ":") && previous != colon && (previous != word || rest != "") {
			return whole(pause, size) // a time of day
		}
		return token{kind: value, text: s[:size], number: n}, size
	}
	return nextWord(s)
}

func nextWord(s string) (token, int) {
	size := len(s)
	if end := strings.IndexAny(s[1:], " \t,;|:=()[]{}"); end >= 0 {
		size = 1 + end
	}
	body := strings.TrimLeft(s[:size], ".")
	if strings.HasPrefix(body, "/") { // ./path
		body = s[:size]
	}
	start := size - len(body)
	body = strings.TrimRight(body, ".!'\"`*")
	if !strings.ContainsFunc(body, func(r rune) bool { return unicode.IsLetter(r) && r != 'ℹ' || unicode.IsDigit(r) }) {
		return token{kind: pause, text: s[:size]}, size
	}
	if !strings.HasPrefix(s[size:], ":") {
		size = start + len(body) // a full stop is the next token
	}
	return token{kind: word, start: start, text: body}, size
}

// asideSize measures brackets that belong to a label, as opposed to "(3 errors)".
func asideSize(s string) int {
	size := strings.IndexAny(s[:min(len(s), 64)], ")]") + 1
	rest := strings.TrimLeft(s[size:], " ")
	if strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "=") || !strings.ContainsAny(s[:size], "0123456789:=") {
		return size
	}
	return 0
}

// scanFigure reads a value with what may trail it: "45/50", "3 of 5", "1.2 ± 0.1 ms", "0.3 [ms]".
func scanFigure(s string) (number, string, bool) {
	if s == "" || isLetter(s[0]) && fold(s[0]) != 'n' && fold(s[0]) != 'i' { // spares most words the search for NaN and Inf
		return number{}, s, false
	}
	n, rest, ok := scanValue(s)
	if !ok {
		return n, s, false
	}
	for _, joint := range [...]string{"/", "of ", "out of ", "±", "+/-", "+-"} {
		after, found := strings.CutPrefix(strings.TrimLeft(rest, " "), joint)
		if !found {
			continue
		}
		other, after, ok := scanValue(strings.TrimLeft(after, " "))
		if !ok {
			break
		}
		if other.unit != "" && other.unit != percent {
			n = n.assume(unitOf(afterDigits(s[:len(s)-len(after)])))
		}
		rest = after
		break
	}
	if after := strings.TrimPrefix(rest, " "); n.unit == "" && after != "" && (after[0] == '[' || after[0] == '(') {
		size := asideSize(after)
		if u, ok := bracketedUnit(after[:size]); ok {
			n, rest = n.in(u), after[size:]
		}
	}
	next, _ := utf8.DecodeRuneInString(rest)
	joined := len(rest) > 1 && (next == '/' || next == '.' || next == '-' || next == '_') && isWordByte(rest[1])
	return n, rest, !joined
}

// bracketedUnit reads the unit in "(kbytes)", "[#/sec]" or "(time in us)".
func bracketedUnit(text string) (unit, bool) {
	text = strings.Trim(text, "()[]")
	if _, after, ok := strings.Cut(" "+text, " in "); ok {
		text = after
	}
	u, ok := parseUnit(strings.TrimPrefix(text, "#"))
	otherRatio := strings.Contains(text, "/") && !Timing(u.base) && u.base != byteUnit
	return u, ok && !otherRatio && !strings.ContainsAny(text, " +") && text != "min" // beside a label, min is the minimum
}

// splitUnit separates a label such as "Mean [ms]" from its unit.
func splitUnit(label string) (string, unit) {
	if at := strings.LastIndexAny(label, "(["); at > 0 && strings.ContainsAny(label[len(label)-1:], ")]") {
		if u, ok := bracketedUnit(label[at:]); ok {
			return strings.TrimSpace(label[:at]), u
		}
	}
	return label, noUnit
}
