package metric

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A notation says what a number's punctuation reveals about its decimal mark.
type notation uint8

const (
	plain       notation = iota // 1234
	pointMark                   // 1.5, 1,234.5, 1,234,567
	commaMark                   // 1,5 or 1.234,5
	eitherPoint                 // 1.234, taken as a fraction
	eitherComma                 // 1,234, taken as thousands
	dotted                      // 1.234.567: thousands, or a version
	spaced                      // 1 234: thousands, or two numbers
)

// A number is a value in its base unit. What stands in a number's place and is
// not one (nan, <not supported>, 1,2,3) has the value NaN.
type number struct {
	value, tick float64
	unit        string
	notation    notation
}

var notANumber = number{value: math.NaN()}

func (n number) finite() bool { return !math.IsNaN(n.value) && !math.IsInf(n.value, 0) }

func (n number) in(u unit) number {
	n.value, n.tick, n.unit = shift(n.value, u.exp)*u.factor, shift(n.tick, u.exp)*u.factor, u.base
	return n
}

// assume gives n the unit of its label or heading, unless it was printed with one.
func (n number) assume(u unit) number {
	if n.unit != "" {
		return n
	}
	return n.in(u)
}

// addsTo reports whether n can be summed with numbers in unit, without a doubt about its separators.
func (n number) addsTo(unit string) bool {
	return n.unit == unit && n.notation != commaMark && n.notation != dotted && n.notation != spaced
}

// shift multiplies by a power of ten in decimal, which rounds only once.
func shift(v float64, exp int) float64 {
	if exp == 0 || math.IsNaN(v) || math.IsInf(v, 0) {
		return v
	}
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'f', -1, 64)+"e"+strconv.Itoa(exp), 64)
	return v
}

// scanValue reads a number and its unit from the start of s and returns the rest.
// Dates, hashes and ordinals are not values.
func scanValue(s string) (n number, rest string, ok bool) {
	if n, rest, ok = scanNumber(s); !ok {
		return scanNonNumber(s)
	}
	if len(rest) > 1 && isDigit(rest[1]) {
		switch rest[0] {
		case ':':
			return scanClock(n, rest)
		case '-':
			return n, s, false
		}
	}
	if total, after, ok := scanCompound(n, rest); ok {
		return total, after, true
	}
	start := strings.TrimLeft(rest, " ")
	attached := len(start) == len(rest)
	word := unitWord(start)
	after := start[len(word):]
	switch u, known := parseUnit(word); {
	case word == "":
	case !attached && (len(rest)-len(start) > 2 || strings.HasPrefix(after, ":") || strings.HasPrefix(after, "=")):
		// The word is the next column or label, as in "max=9 min=2".
	case known && digitRun(after) == 0:
		return n.in(u), after, true
	case word == "m" && digitRun(after) == 0: // minutes, metres or milli
		n.unit = word
		return n, after, true
	case attached:
		return n, s, false
	}
	return n, rest, true
}

// unitWord returns the run at the start of s that could spell a unit.
func unitWord(s string) string {
	if strings.HasPrefix(s, percent) {
		return percent
	}
	for i, r := range s {
		slash := r == '/' && i+1 < len(s) && isLetter(s[i+1])
		joined := (r == '-' || r == '_') && i > 0 && i+1 < len(s) && isLetter(s[i+1])
		if !unicode.IsLetter(r) && r != '×' && !slash && !joined {
			return s[:i]
		}
	}
	return s
}

func scanNonNumber(s string) (number, string, bool) {
	body := strings.TrimLeft(s, "+-")
	for _, word := range [...]string{"nan", "inf", "infinity", "∞", "n/a", "null", "<not supported>", "<not counted>"} {
		if end := min(len(word), len(body)); strings.EqualFold(body[:end], word) && (end == len(body) || !isWordByte(body[end])) {
			return notANumber, body[end:], true
		}
	}
	return number{}, s, false
}

// scanClock finishes m:ss or h:mm:ss.
func scanClock(total number, s string) (number, string, bool) {
	for range 2 {
		after, colon := strings.CutPrefix(s, ":")
		if !colon || digitRun(after) != 2 {
			break
		}
		part, rest, _ := scanNumber(after)
		total, s = addPart(total, 60, part), rest
	}
	return total, s, total.unit == seconds
}

// scanCompound finishes a duration in several units: 0m1.086s, 1h 2m, 1 min 30 s.
func scanCompound(total number, s string) (number, string, bool) {
	size, s := durationUnit(s)
	if size == 0 {
		return total, s, false
	}
	largest := size
	for {
		part, after, ok := scanNumber(strings.TrimLeft(s, " ,"))
		smaller, after := durationUnit(after)
		if !ok || smaller == 0 || smaller >= size || size < 60 && strings.HasPrefix(s, ",") || strings.HasPrefix(s, "  ") {
			break
		}
		if size < 60 && (total.tick != 1 || part.value*smaller >= size) { // "1.2 s 300 ms" is two values
			break
		}
		total, size, s = addPart(total, math.Round(size/smaller), part), smaller, after
	}
	return total.in(unit{seconds, 0, size}), s, size < largest
}

func durationUnit(s string) (size float64, rest string) {
	s = strings.TrimPrefix(s, " ")
	word := unitWord(s)
	switch u := knownUnits()[word]; {
	case word == "m":
		size = 60
	case word == "d":
		size = 86400
	case u.base == seconds:
		size = u.factor * math.Pow10(u.exp)
	}
	return size, s[len(word):]
}

func addPart(total number, radix float64, part number) number {
	// No part of a duration runs to thousands, so its punctuation is a decimal mark.
	switch part.notation {
	case eitherComma:
		part = part.in(unit{exp: -3, factor: 1})
		part.notation = commaMark
	case eitherPoint:
		part.notation = pointMark
	default:
	}
	part.value += total.value * radix
	part.unit = seconds
	return part
}

// scanNumber reads a sign, digits with any separators, and an exponent.
func scanNumber(s string) (n number, rest string, ok bool) {
	sign, size := utf8.DecodeRuneInString(s)
	negative := sign == '-' || sign == '−'
	if !negative && sign != '+' {
		size = 0
	}
	run := digitRun(s[size:])
	groups, marks := append(make([]string, 0, 8), s[size:size+run]), make([]rune, 0, 8)
	rest = s[size+run:]
	for {
		mark, size := utf8.DecodeRuneInString(rest)
		run := digitRun(rest[size:])
		if run == 0 || !separates(mark, groups, marks, run) {
			break
		}
		groups, marks, rest = append(groups, rest[size:size+run]), append(marks, mark), rest[size+run:]
	}
	if groups[0] == "" && len(marks) == 0 {
		return n, s, false
	}
	exp := 0
	if len(rest) > 1 && (rest[0] == 'e' || rest[0] == 'E') {
		end := 1
		if rest[1] == '-' || rest[1] == '+' {
			end++
		}
		end += digitRun(rest[end:])
		if e, err := strconv.ParseInt(rest[1:end], 10, 16); err == nil {
			exp, rest = int(e), rest[end:]
		}
	}
	style, decimals, ok := punctuation(groups, marks)
	if !ok {
		return notANumber, rest, true
	}
	value, _ := strconv.ParseFloat(strings.Join(groups, "")+"e"+strconv.Itoa(exp-decimals), 64) // out of range is ±Inf, which is refused later
	if negative && value != 0 {
		value = -value
	}
	return number{value: value, tick: math.Pow10(min(exp-decimals, 308)), notation: style}, rest, true
}

// separates reports whether mark, followed by run digits, continues the number.
func separates(mark rune, groups []string, marks []rune, run int) bool {
	switch mark {
	case '.':
		return true
	case ',', '_', '\'', '’':
		return groups[0] != ""
	case ' ', '\u00a0', '\u2009', '\u202f':
		return run == 3 && leadsGroups(groups[0]) && (len(marks) == 0 || marks[len(marks)-1] == mark)
	}
	return false
}

func leadsGroups(digits string) bool { return digits != "" && len(digits) <= 3 && digits[0] != '0' }

// punctuation works out which of the marks between groups of digits is the decimal one.
func punctuation(groups []string, marks []rune) (style notation, decimals int, ok bool) {
	if len(marks) == 0 {
		return plain, 0, true
	}
	first, last, tail := marks[0], marks[len(marks)-1], len(groups[len(marks)])
	if len(marks) == 1 && tail == 3 && leadsGroups(groups[0]) {
		switch last {
		case '.':
			return eitherPoint, 3, true
		case ',':
			return eitherComma, 0, true
		}
	}
	if (last == '.' || last == ',') && (len(marks) == 1 || last != first) {
		style, decimals, marks = pointMark, tail, marks[:len(marks)-1]
		if last == ',' {
			style = commaMark
		}
	}
	for i, mark := range marks {
		size := len(groups[i+1])
		lakh := size == 2 && mark == ',' && i < len(marks)-1 && len(groups[0]) <= 2 // 12,34,567
		if mark != first || !leadsGroups(groups[0]) || size != 3 && !lakh {
			return plain, 0, false
		}
	}
	switch {
	case first == ' ':
		style = spaced
	case decimals == 0 && first == '.':
		style = dotted
	case decimals == 0 && first == ',':
		style = pointMark
	}
	return style, decimals, true
}

func digitRun(s string) int {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }
