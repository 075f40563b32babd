package tune

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/internal/text"
)

// A site is where a value's literal stands: in a line's code at first, then in the file.
// A suffix (0.5f, 100ms) and a string's quotes lie outside it.
type site struct {
	start, end int
	text       string
	inString   bool
}

// locate finds the one literal in code that s is about.
func locate(code string, s spec) (site, error) {
	quoted := quotedBytes(code)
	var sites []site
	if s.domain.choices != nil {
		sites = choiceSites(code, s.domain.choices)
	} else {
		sites = numberSites(code, s.domain.low < 0)
	}
	if s.name != "" {
		sites = slices.DeleteFunc(sites, func(at site) bool { return !follows(code[:at.start], s.name) })
		if len(sites) == 0 {
			return site{}, fmt.Errorf("no value to tune follows the name %s in %s", excerpt(s.name), excerpt(code))
		}
	}
	// What stands before an assignment is a name or a type: buf[0], [u8; 4], Literal["fast"].
	if split := assignment(code, quoted); s.name == "" && split >= 0 {
		sites = prefer(sites, func(at site) bool { return at.start > split })
	}
	fits := func(at site) bool {
		x, ok := s.domain.read(at.text)
		return ok && s.domain.contains(x)
	}
	sites = prefer(sites, fits)

	switch {
	case len(sites) == 0 && s.domain.choices != nil:
		return site{}, fmt.Errorf("none of the choices %s appears in %s; list the current value too", excerpt(s.text), excerpt(code))
	case len(sites) == 0:
		return site{}, errors.New("no number to tune in " + excerpt(code))
	case len(sites) > 1:
		return site{}, fmt.Errorf("both %s and %s could be the value to tune; move it to a line of its own, or name it: %s NAME=%s",
			excerpt(sites[0].text), excerpt(sites[1].text), Marker, s.text)
	case s.domain.choices == nil && zeroPadded().MatchString(sites[0].text):
		return site{}, fmt.Errorf("%s is octal in some languages and decimal in others; write it without the leading zero", excerpt(sites[0].text))
	case !fits(sites[0]):
		return site{}, fmt.Errorf("the current value %s lies outside %s; widen the range or change the value", excerpt(sites[0].text), s.text)
	}
	sites[0].inString = quoted[sites[0].start]
	return sites[0], nil
}

// prefer narrows sites to those that pass, unless none does.
func prefer(sites []site, pass func(site) bool) []site {
	if !slices.ContainsFunc(sites, pass) {
		return sites
	}
	return slices.DeleteFunc(sites, func(at site) bool { return !pass(at) })
}

// numberSites lists the numbers in code. A minus belongs to a number only if the
// range has negative values, so that gzip -9 can be tuned from 1 to 9.
func numberSites(code string, signed bool) []site {
	var sites []site
	for i := 0; i < len(code); i++ {
		before := code[:i]
		member := strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "..")
		if endsInWord(before) || member || strings.HasSuffix(before, "$") || strings.HasSuffix(before, "${") {
			continue
		}
		if code[i] == '.' && strings.HasSuffix(before, ".") {
			continue
		}
		text := leadingNumber().FindString(code[i:])
		if text == "" {
			continue
		}
		start, end := i, i+len(text)
		i = end - 1
		if after := code[end:]; strings.HasPrefix(after, ".") && !strings.HasPrefix(after, "..") {
			if len(after) > 1 && isDigit(after[1]) {
				continue // a version or an address
			}
			if !isFloat(text) && !startsWord(after[1:]) {
				end++ // 1. is a float
			}
		}
		if operand, ok := strings.CutSuffix(before, "-"); ok && signed && !endsInWord(operand) && !strings.HasSuffix(operand, ")") {
			start--
		}
		sites = append(sites, site{start: start, end: end, text: code[start:end]})
	}
	return sites
}

// choiceSites lists where a choice appears as a whole word, the longest first where they overlap.
func choiceSites(code string, choices []choice) []site {
	choices = slices.SortedFunc(slices.Values(choices), func(a, b choice) int { return cmp.Compare(len(b.text), len(a.text)) })
	var sites []site
	for i := 0; i < len(code); i++ {
		for _, c := range choices {
			rest, ok := strings.CutPrefix(code[i:], c.text)
			if !ok || joins(code[:i], c.text) || joins(c.text, rest) {
				continue
			}
			sites = append(sites, site{start: i, end: i + len(c.text), text: c.text})
			i += len(c.text) - 1
			break
		}
	}
	return sites
}

// joins reports whether left and right, side by side, run into one word or one decimal number.
func joins(left, right string) bool {
	if left == "" || right == "" {
		return false
	}
	seam := left[max(len(left)-2, 0):] + right[:min(len(right), 2)]
	point := strings.IndexByte(seam, '.')
	decimal := point > 0 && point < len(seam)-1 && isDigit(seam[point-1]) && isDigit(seam[point+1])
	return endsInWord(left) && startsWord(right) || decimal && (left[len(left)-1] == '.' || right[0] == '.')
}

// assignment returns the offset of the first = outside strings and brackets, else of the first colon, else -1.
func assignment(code string, quoted []bool) int {
	colon, depth := -1, 0
	for i := range len(code) {
		switch c := code[i]; {
		case quoted[i]:
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case depth > 0:
		case c == ':' && colon < 0 && strings.HasPrefix(code[i:], ": "):
			colon = i
		case c == '=' && !comparison(code, i) && !isFlag(code[:i]):
			return i
		}
	}
	return colon
}

func comparison(code string, equals int) bool {
	return hasAnyPrefix(code[equals:], "==", "=>") || equals > 0 && strings.IndexByte("=!<>", code[equals-1]) >= 0
}

func isFlag(before string) bool {
	return strings.HasPrefix(before[strings.LastIndexAny(before, " \t")+1:], "-")
}

// follows reports whether a literal comes right after name, or after name, a type and an equals sign.
func follows(before, name string) bool {
	at := strings.LastIndex(before, name)
	return at >= 0 && !endsInWord(before[:at]) && gapToValue().MatchString(before[at+len(name):])
}

// nameOf picks the word that people would call the value by.
func nameOf(code string, at site) string {
	before := code[:at.start]
	// Go puts the type after the name; languages with semicolons put it before.
	if m := declaredName().FindStringSubmatch(before); m != nil && !strings.Contains(code, ";") {
		return m[1]
	}
	if m := annotatedName().FindStringSubmatch(before); m != nil {
		return m[1]
	}
	if split := assignment(code, quotedBytes(code)); split >= 0 && split < at.start && !keywordArgument().MatchString(before) {
		before = before[:split]
	}
	words := wordPattern().FindAllString(before, -1)
	if len(words) == 0 {
		return "value"
	}
	return words[len(words)-1]
}

const nameSyntax = `([\pL_][\pL\d_]*)`

var (
	gapToValue      = text.LazyRegexp(`^(?:[\s"'(:=]+|\s*:[^=,]+=[\s"']*)$`)
	declaredName    = text.LazyRegexp(`\b(?:const|var)\s+` + nameSyntax + `\s+[\w.]+\s*=[^=:]*$`)
	annotatedName   = text.LazyRegexp(nameSyntax + `\s*:\s+[^=]+\s=[^=:]*$`)
	keywordArgument = text.LazyRegexp(`[\pL\d_]["']?\s*[=:]\s*["']?$`)
	wordPattern     = text.LazyRegexp(`[\pL_][\pL\d_]*(?:[-.][\pL\d_]+)*(?:\[\d+\])?`)
	zeroPadded      = text.LazyRegexp(`^-?0\d+$`)
)

// quotedBytes marks the bytes of line that lie inside a string. A quote that never closes, or an
// apostrophe inside a word or a number, opens none.
func quotedBytes(line string) []bool {
	quoted := make([]bool, len(line))
	for i := 0; i < len(line); i++ {
		quote := line[i]
		if quote != '"' && quote != '`' && (quote != '\'' || isApostrophe(line[:i])) {
			continue
		}
		end := i + 1
		for ; end < len(line) && line[end] != quote; end++ {
			if line[end] == '\\' {
				end++
			}
		}
		if end < len(line) {
			for i++; i < end; i++ {
				quoted[i] = true
			}
		}
	}
	return quoted
}

func isApostrophe(before string) bool {
	if n := len(before); n > 0 && strings.IndexByte("rbf", before[n-1]) >= 0 && !endsInWord(before[:n-1]) {
		return false // a prefixed string in Python
	}
	return endsInWord(before) || strings.HasSuffix(before, "&") || strings.HasSuffix(before, "<")
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isWordRune counts a byte that is not UTF-8 too: in older encodings it is most often a letter.
func isWordRune(r rune) bool {
	return r == '_' || r == utf8.RuneError || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func startsWord(s string) bool {
	r, size := utf8.DecodeRuneInString(s)
	return size > 0 && isWordRune(r)
}

func endsInWord(s string) bool {
	r, size := utf8.DecodeLastRuneInString(s)
	return size > 0 && isWordRune(r)
}
