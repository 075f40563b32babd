package tune

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// maxLine bounds the lines that are read for markers; longer ones are generated or minified.
const maxLine = 4096

// wideMarker is how the marker appears in UTF-16 of either byte order.
const wideMarker = "h\x00o\x00n\x00e\x00:\x00t\x00u\x00n\x00e"

const usage = "write, for example, `" + Marker + " 8..1024 log`, `" + Marker + " 0.0..1.0 step 0.1` or `" + Marker + " fast|small`"

// A mark is a marker and the code that it is about.
type mark struct {
	code  string // empty for a comment on a line of its own, which marks the next line
	specs []spec
}

func scanFile(name string, content []byte, room int) ([]Param, error) {
	if bytes.Contains(content, []byte(wideMarker)) {
		return nil, fmt.Errorf("%s: has a marker, but is in UTF-16; save it as UTF-8", name)
	}
	if !bytes.Contains(content, []byte(Marker)) || bytes.IndexByte(content, 0) >= 0 {
		return nil, nil
	}
	text := strings.TrimPrefix(string(content), "\ufeff")
	offset := len(content) - len(text)
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	document := slices.Contains([]string{".md", ".markdown", ".mdx", ".rst", ".adoc"}, strings.ToLower(path.Ext(name)))
	var (
		params []Param
		above  *mark
		fenced bool
		number int
		shapes = map[string]int{}
	)
	for raw := range strings.Lines(text) {
		line, start := strings.TrimRight(raw, "\r\n"), offset
		offset += len(raw)
		number++
		if document && hasAnyPrefix(strings.TrimSpace(line), "```", "~~~") {
			fenced = !fenced
		}
		// A document shows examples, so only its own kind of comment counts.
		example := document && (fenced || !strings.Contains(line, "<!--"))
		m, err := markOf(line, example, above)
		above = nil
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
		if m == nil || m.code == "" {
			above = m
			continue
		}
		found, err := m.params()
		if err == nil && len(params)+len(found) > room {
			err = fmt.Errorf("more than %d values are marked; remove the markers that matter least", MaxParams)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
		for _, p := range found {
			shapes[p.Key]++
			if n := shapes[p.Key]; n > 1 {
				p.Key = fmt.Sprintf("%s#%d", p.Key, n)
			}
			p.Key, p.Path, p.Line = name+":"+p.Key, name, number
			p.site.start += start
			p.site.end += start
			params = append(params, p)
		}
	}
	if above != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, number, errNoValueBelow)
	}
	return params, nil
}

var errNoValueBelow = errors.New("a marker on a line of its own needs its value on the very next line")

// markOf returns the mark that a line holds or that stands above it, if any.
func markOf(line string, example bool, above *mark) (*mark, error) {
	if above != nil {
		if strings.TrimSpace(line) == "" || strings.Contains(line, Marker) || len(line) > maxLine {
			return nil, errNoValueBelow
		}
		return &mark{code: line, specs: above.specs}, nil
	}
	if example || len(line) > maxLine {
		return nil, nil
	}
	return readMark(line)
}

// readMark tells a marker from a mention. Text that directly follows code and a comment sign must
// be a well-formed marker; elsewhere in a comment it counts only if it reads as one.
func readMark(line string) (*mark, error) {
	before, after, found := strings.Cut(line, Marker)
	if !found || startsWord(after) || quotedBytes(line)[len(before)] {
		return nil, nil
	}
	code, sign, remark := splitComment(before)
	alone := strings.TrimSpace(code) == ""
	if sign == "" || hasAnyPrefix(strings.TrimSpace(code), "# ", "//", "* ", "-- ") || alone && remark != "" {
		return nil, nil
	}
	if end, ok := map[string]string{"/*": "*/", "<!--": "-->", "(*": "*)"}[sign]; ok {
		var rest string
		after, rest, _ = strings.Cut(after, end)
		if strings.Contains(rest, Marker) {
			return nil, fmt.Errorf("a line takes one marker; name the values in it: %s width=1..9 height=1..9", Marker)
		}
	}
	after = strings.TrimSpace(strings.ReplaceAll(after, "\u00a0", " "))
	specs, err := parseSpecs(after)
	if err != nil {
		if (alone || remark != "") && isSentence(after) {
			return nil, nil
		}
		return nil, fmt.Errorf("%w; %s", err, usage)
	}
	if alone {
		code = ""
	}
	return &mark{code: code, specs: specs}, nil
}

// isSentence reports whether what follows a marker is prose rather than a mistyped range or list.
func isSentence(text string) bool {
	words := strings.Fields(text)
	if len(words) == 0 || len(words) > 3 {
		return true
	}
	first := strings.TrimRight(words[0], ".")
	return !strings.Contains(first, "..") && !strings.Contains(first, "|") && !isDigit(words[0][0])
}

// splitComment divides what precedes the marker into code, the comment sign, and the comment's earlier words.
func splitComment(before string) (code, sign, remark string) {
	trimmed := strings.TrimRight(before, " \t\u00a0")
	signs := []string{"<!--", "/*", "(*", "//", "#", "--", ";", "%", "!"}
	i := slices.IndexFunc(signs, func(s string) bool { return strings.HasSuffix(trimmed, s) })
	if i >= 0 {
		code, sign = strings.TrimSuffix(trimmed, signs[i]), signs[i]
		if sign != "#" && sign != "//" && sign != ";" {
			return strings.TrimRight(code, sign[:1]), sign, ""
		}
	}
	// The comment may have begun earlier: x = 64  # 4 KB  # hone:tune ...
	quoted := quotedBytes(before)
	for _, opener := range []string{"#", "//", "/*"} {
		if i >= 0 && sign != ";" && opener != sign {
			continue
		}
		for at := range len(before) {
			rest, ok := strings.CutPrefix(before[at:], opener)
			spaced := at == 0 || before[at-1] == ' ' || before[at-1] == '\t'
			if ok && spaced && !quoted[at] && (opener != "#" || !startsWord(rest) || sign == "#") {
				return before[:at], opener, strings.Trim(rest, " \t\u00a0#/*")
			}
		}
	}
	return strings.TrimRight(code, sign), sign, ""
}

// params finds the mark's literals. Their keys are the code's shape, and their sites are within the line.
func (m mark) params() ([]Param, error) {
	var params []Param
	for _, s := range m.specs {
		at, err := locate(m.code, s)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(params, func(p Param) bool { return p.site.start < at.end && at.start < p.site.end }) {
			return nil, fmt.Errorf("%s is marked twice", excerpt(s.name))
		}
		d, err := s.domain.typedBy(at.text)
		if err != nil {
			return nil, err
		}
		params = append(params, Param{Name: cmp.Or(s.name, nameOf(m.code, at)), domain: d, site: at})
	}
	slices.SortFunc(params, func(a, b Param) int { return cmp.Compare(a.site.start, b.site.start) })
	shape := m.code
	for _, p := range slices.Backward(params) {
		shape = shape[:p.site.start] + "?" + shape[p.site.end:]
	}
	// A formatter may change spacing and quotes, and JSON would replace invalid bytes.
	shape = strings.NewReplacer(" ", "", "\t", "", `"`, "", "'", "").Replace(strings.ToValidUTF8(shape, "?"))
	for i := range params {
		params[i].Key = shape
	}
	return params, nil
}
