package metric

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/text"
)

const (
	maxJSONDepth = 64
	maxJSONPath  = 256
)

// documentSize measures the JSON object or array that opens text, or returns 0.
// It gives up at the first byte that JSON cannot hold, so log lines cost little.
func documentSize(text string) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\n' {
				return 0
			}
		case c == '{' || c == '[':
			if depth++; depth > maxJSONDepth {
				return 0
			}
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		case !isDigit(c) && strings.IndexByte(" \t\r\n,:.+-EtruefalsnNIiy", c) < 0:
			return 0
		}
	}
	return 0
}

// Python writes NaN and Infinity into JSON unquoted.
var bareNonNumber = text.LazyRegexp(`([:,\[]\s*)(?:NaN|-?Infinity)\b`)

// readJSON emits every number in doc and reports whether doc is JSON.
func readJSON(doc string, emit func(*fact)) bool {
	if !gjson.Valid(doc) {
		if !strings.Contains(doc, "NaN") && !strings.Contains(doc, "Infinity") {
			return false
		}
		if doc = bareNonNumber().ReplaceAllString(doc, "${1}null"); !gjson.Valid(doc) {
			return false
		}
	}
	root := gjson.Parse(doc)
	record := fact{form: formJSON}
	if root.IsObject() { // a line of a training log has a counter beside its numbers
		root.ForEach(func(key, v gjson.Result) bool {
			if axis := counterAxis(key.Str); axis >= 0 && v.Type == gjson.Number {
				record.form, record.step[axis] = formStep, v.Num
			}
			return true
		})
	}
	walkJSON(root, "", record, emit)
	return true
}

func walkJSON(parent gjson.Result, path string, record fact, emit func(*fact)) {
	command := ""
	if strings.HasPrefix(path, "results.") && strings.Count(path, ".") == 1 && parent.Get("times").IsArray() {
		command = parent.Get("command").Str // hyperfine, whose times are in seconds
	}
	if name := entryName(parent); name != "" {
		record.label = name
	}
	index := 0
	parent.ForEach(func(key, v gjson.Result) bool {
		f := record
		f.subject, f.key, f.partial = path, key.Str, path != ""
		if parent.IsArray() {
			f.key = strconv.Itoa(index)
			index++
		}
		if len(path)+len(f.key) > maxJSONPath {
			return true
		}
		f.key = strings.Clone(f.key) // so that a kept fact does not keep the document
		if v.Type == gjson.JSON {
			walkJSON(v, f.path(), record, emit)
			return true
		}
		text := v.Raw
		if v.Type == gjson.String {
			text = v.Str
		}
		n, rest, ok := scanValue(text)
		if !ok || rest != "" || len(text) > maxJSONPath {
			return true
		}
		if v.Type == gjson.Number {
			n.notation = plain
		}
		f.number, f.line = n, f.path()+": "+text
		if command != "" && oneOf(f.key, "mean", "stddev", "median", "user", "system", "min", "max") {
			f.unit, f.partial = seconds, false
		}
		emit(&f)
		return true
	})
}

// entryName returns what an object calls itself, with JMH's parameters if it has any.
func entryName(object gjson.Result) (name string) {
	var params []string
	object.ForEach(func(key, v gjson.Result) bool {
		switch {
		case name == "" && v.Type == gjson.String && oneOf(key.Str, "name", "benchmark", "command", "case", "id"):
			name = excerpt(v.Str)
		case key.Str == "params" && object.Get("primaryMetric").Exists():
			v.ForEach(func(key, v gjson.Result) bool {
				params = append(params, key.Str+"="+v.String())
				return true
			})
		}
		return object.IsObject()
	})
	return strings.Join(append([]string{name}, params...), " ")
}

func (f *fact) path() string {
	if f.subject == "" {
		return f.key
	}
	return f.subject + "." + f.key
}

func (f *fact) hasPath(name string) bool {
	return strings.ContainsAny(name, ".[") && jsonPath(name) == f.path()
}

// jsonPath turns .results[0].mean, as jq spells it, into results.0.mean.
func jsonPath(name string) string {
	return strings.TrimLeft(strings.ReplaceAll(strings.ReplaceAll(name, "[", "."), "]", ""), "$.")
}
