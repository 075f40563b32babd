package metric

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxMatchesPerLine = 1000

// A choice is what the suffixes of a name such as "time#2#comma" ask for.
type choice struct {
	nth          int
	last, sum    bool
	comma, point bool // the decimal mark
}

func splitName(name string) (string, choice) {
	var c choice
	for {
		at := strings.LastIndexByte(name, '#')
		if at <= 0 {
			return strings.TrimSpace(name), c
		}
		switch suffix := name[at+1:]; suffix {
		case "last":
			c.last = true
		case "sum":
			c.sum = true
		case "comma":
			c.comma = true
		case "point":
			c.point = true
		default:
			n, err := strconv.Atoi(suffix)
			if err != nil || suffix[0] < '1' { // go test names duplicates #01
				return strings.TrimSpace(name), c
			}
			c.nth = n
		}
		name = name[:at]
	}
}

// compilePattern also returns a word that every match contains, or "".
func compilePattern(pattern string) (*regexp.Regexp, string, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, "", fmt.Errorf(`--pattern: %w; write a Go regular expression with the number in a group, such as 'score: (\S+)'`, err)
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, "", fmt.Errorf("--pattern: %w", err)
	}
	literals := ""
	for _, part := range append([]*syntax.Regexp{tree}, tree.Sub...) {
		if part.Op == syntax.OpLiteral && (part == tree || tree.Op == syntax.OpConcat) {
			literals += string(part.Rune) + " "
		}
	}
	if strings.Contains(literals, "\n") {
		return nil, "", errors.New("--pattern is matched against one line at a time: take the line break out of it")
	}
	return re, longestWord(literals), nil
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
	text := strings.TrimSpace(line[start:end])
	after := line[end:]
	if end == match[1] && after != "" && (isDigit(after[0]) || strings.ContainsAny(after[:1], ".,") && digitRun(after[1:]) > 0) {
		return f // the pattern stops inside the number
	}
	if start == match[0] && start > 0 && digitRun(text) > 0 && line[start-1] == '-' && (start == 1 || !isWordByte(line[start-2])) {
		text = "-" + text
	}
	if re.NumSubexp() == 0 { // the match is a label and a number, or a number and a word
		text = text[max(0, strings.IndexAny(text, "-.0123456789")):]
	}
	n, rest, ok := scanValue(text)
	if !ok || strings.ContainsAny(rest, "0123456789") {
		return f
	}
	// A unit outside the group still counts: it may be another one in the next run.
	if u, known := parseUnit(unitWord(strings.TrimPrefix(after, " "))); known && rest == "" && isDigit(text[len(text)-1]) && n.unit == "" {
		n = n.in(u)
	}
	f.number = n
	return f
}
