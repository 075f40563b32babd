package metric

import (
	"cmp"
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
		doc = bareNonNumber().ReplaceAllString(doc, "${1}null")
		if !gjson.Valid(doc) {
			return false
		}
	}
	root, record := gjson.Parse(doc), fact{form: formJSON}
	for key, v := range root.ForEach { // a line of a training log has a counter beside its numbers
		if axis := counterAxis(key.Str); axis >= 0 && v.Type == gjson.Number {
			record.form, record.step[axis] = formStep, v.Num
		}
	}
	walkJSON(root, "", record, emit)
	return true
}

func walkJSON(parent gjson.Result, path string, record fact, emit func(*fact)) {
	hyperfine := strings.HasPrefix(path, "results.") && strings.Count(path, ".") == 1 && parent.Get("times").IsArray() && parent.Get("command").Str != ""
	record.subject, record.partial, record.label = path, path != "", cmp.Or(entryName(parent), record.label)
	for key, v := range parent.ForEach {
		f := record
		f.key = strings.Clone(key.String()) // so that a kept fact does not keep the document
		if len(path)+len(f.key) > maxJSONPath {
			continue
		}
		if v.Type == gjson.JSON {
			walkJSON(v, f.path(), record, emit)
			continue
		}
		text := cmp.Or(v.Str, v.Raw)
		n, rest, ok := scanValue(text)
		if !ok || rest != "" || len(text) > maxJSONPath {
			continue
		}
		if v.Type == gjson.Number {
			n.notation = plain
		}
		f.number, f.line = n, f.path()+": "+text
		if hyperfine && oneOf(f.key, "mean", "stddev", "median", "user", "system", "min", "max") {
			f.unit, f.partial = seconds, false
		}
		emit(&f)
	}
}

// entryName returns what an object calls itself, with JMH's parameters if it has any.
func entryName(object gjson.Result) (name string) {
	for key, v := range object.ForEach {
		if name == "" && oneOf(key.Str, "name", "benchmark", "command", "case", "id") {
			name = excerpt(v.Str)
		}
	}
	if object.Get("primaryMetric").Exists() {
		for key, v := range object.Get("params").ForEach {
			name += " " + key.Str + "=" + v.String()
		}
	}
	return name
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
