package metric

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxMatchesPerLine = 1000

// A choice is what the suffixes of a name such as "time#2#comma" ask for.
type choice struct {
	nth           int
	last, sum     bool
	mean, geomean bool
	comma, point  bool // the decimal mark
}

func splitName(name string) (string, choice) {
	var c choice
	flags := map[string]*bool{"last": &c.last, "sum": &c.sum, "mean": &c.mean, "geomean": &c.geomean, "comma": &c.comma, "point": &c.point}
	for at := strings.LastIndexByte(name, '#'); at > 0; at = strings.LastIndexByte(name, '#') {
		suffix := name[at+1:]
		if n, err := strconv.Atoi(suffix); err == nil && suffix[0] >= '1' { // go test names duplicates #01
			c.nth = n
		} else if flags[suffix] != nil {
			*flags[suffix] = true
		} else {
			break
		}
		name = name[:at]
	}
	return strings.TrimSpace(name), c
}

// compilePattern also returns a word that every match contains, or "".
func compilePattern(pattern string) (*regexp.Regexp, string, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl) // the only step of compiling that can fail
	if err != nil {
		return nil, "", fmt.Errorf(`--pattern: %w; write a Go regular expression with the number in a group, such as 'score: (\S+)'`, err)
	}
	var literals []rune
	for _, part := range append([]*syntax.Regexp{tree}, tree.Sub...) {
		if part.Op == syntax.OpLiteral && (part == tree || tree.Op == syntax.OpConcat) {
			literals = append(append(literals, part.Rune...), ' ')
		}
	}
	if slices.Contains(literals, '\n') {
		return nil, "", errors.New("--pattern is matched against one line at a time: take the line break out of it")
	}
	return regexp.MustCompile(pattern), longestWord(string(literals)), nil
}

// longestWord returns the longest run of ASCII letters and digits, in lower case.
func longestWord(s string) string {
	longest := ""
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return r >= utf8.RuneSelf || r == '_' || !isWordByte(byte(r)) }) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return strings.ToLower(longest)
}

// captured reads the number in a match of re: the group named value, or the first that took part.
func captured(re *regexp.Regexp, line string, match []int) fact {
	start, end := match[0], match[1]
	for i := re.NumSubexp(); i > 0; i-- {
		if named := re.SubexpIndex("value"); match[2*i] >= 0 && (named < 0 || named == i) {
			start, end = match[2*i], match[2*i+1]
		}
	}
	f := fact{form: formPattern, number: notANumber, line: line}
	if len(line) > maxExcerpt {
		f.line = strings.Clone(line[max(0, start-maxExcerpt/2):min(len(line), start+maxExcerpt/2)])
	}
	if re.NumSubexp() == 0 { // the match is a label and a number, or a number and a word
		start += firstNumber(line[start:end])
	}
	before, text, after := line[:start], strings.TrimSpace(line[start:end]), line[end:]
	if text == "" || end == match[1] && continues(line[end-1:]) || start == match[0] && resumes(before) && isDigit(text[0]) {
		return f // the match starts or stops inside the number
	}
	if head, minus := strings.CutSuffix(before, "-"); minus && start == match[0] && (head == "" || !isWordByte(head[len(head)-1])) {
		text = "-" + text
	}
	n, rest, ok := scanValue(text)
	if !ok || strings.ContainsAny(rest, "0123456789") {
		return f
	}
	// A unit outside the group still counts: it may be another one in the next run.
	if rest == "" && isDigit(text[len(text)-1]) {
		n = n.assume(unitOf(unitWord(strings.TrimPrefix(after, " "))))
	}
	f.number = n
	return f
}

// firstNumber finds the first number that is not the end of a word such as p99.
func firstNumber(text string) int {
	for i := range len(text) {
		if _, _, ok := scanNumber(text[i:]); ok && (i == 0 || !isWordByte(text[i-1])) {
			return i
		}
	}
	return 0
}

// continues reports whether the digit that opens text is not the last of its number.
func continues(text string) bool {
	_, rest, ok := scanNumber(text[:min(len(text), 8)])
	return ok && isDigit(text[0]) && text[1:min(len(text), 8)] != rest && text[1] != ' '
}

// resumes reports whether a digit after before would not be the first of its number.
func resumes(before string) bool {
	before = strings.TrimSuffix(strings.TrimSuffix(before, ","), ".")
	return before != "" && isDigit(before[len(before)-1])
}
