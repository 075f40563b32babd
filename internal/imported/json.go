package imported

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/text"
)

// maxOthers bounds the secondary metrics of one attempt.
const maxOthers = 20

// object is a JSON object whose keys match in any letter case or spelling style.
type object map[string]gjson.Result

func objectOf(value gjson.Result) object {
	o := object{}
	if value.IsObject() {
		value.ForEach(func(name, member gjson.Result) bool {
			o[strings.ReplaceAll(key(name.String()), "_", "")] = member
			return true
		})
	}
	return o
}

// text returns a member as a table's cell would hold it.
func (o object) text(name string) string {
	if member := o[name]; member.Type == gjson.Number {
		return member.Raw
	}
	return strings.TrimSpace(o[name].String())
}

type jsonShape int

const (
	notJSON jsonShape = iota
	jsonDocument
	jsonArray
	jsonLines
)

// nonFinite is what Python writes for a number that JSON cannot hold.
var nonFinite = text.LazyRegexp(`(":\s*)(?:NaN|-?Infinity)(\s*(?:[,}]|$))`)

// sniffJSON returns source's lines, with comments and code fences emptied, and
// the kind of JSON that they start.
func sniffJSON(source string) ([]string, jsonShape) {
	lines, first := strings.Split(source, "\n"), ""
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```") {
			line = ""
		} else if strings.Contains(line, "NaN") || strings.Contains(line, "Infinity") {
			line = nonFinite().ReplaceAllString(line, "${1}null$2")
		}
		lines[i], first = line, cmp.Or(first, line)
	}
	whole := []byte(strings.Join(lines, ""))
	switch {
	case strings.HasPrefix(first, "[") && json.Valid(whole):
		return lines, jsonArray
	case !strings.HasPrefix(first, "{"):
		return lines, notJSON
	case first == "{", json.Valid(whole) && (len(first) < len(whole) || isState(objectOf(gjson.Parse(first)))):
		return lines, jsonDocument
	}
	return lines, jsonLines
}

// readJSONLines reads pi's log, in which each config line starts a new segment.
func (r *reader) readJSONLines(lines []string) {
	var d *draft
	segment := ""
	begin := func(next draft) {
		next.opensWithBaseline, next.zeroIsFailure, next.entries = true, true, nil
		d, r.drafts = &next, append(r.drafts, &next)
	}
	begin(draft{})
	for i, line := range lines {
		line = strings.TrimSuffix(line, ",")
		if line == "" {
			continue
		}
		if !json.Valid([]byte(line)) {
			r.skipf(i+1, "it is not valid JSON")
			if strings.Contains(key(line), "type_config") {
				begin(draft{}) // what follows may be another metric
			}
			continue
		}
		switch o := objectOf(gjson.Parse(line)); {
		case key(o.text("type")) == "config":
			next := *d
			if name := o.text("metricname"); name != "" && name != d.metric {
				next = draft{metric: name}
			}
			next.goal, next.unit = cmp.Or(o.text("name"), next.goal), cmp.Or(o.text("metricunit"), next.unit)
			next.direction = cmp.Or(o.text("bestdirection"), o.text("direction"), next.direction)
			begin(next)
			segment = ""
		case o.text("status") == "":
			r.skipf(i+1, "it has no status")
		default:
			if next := o.text("segment"); next != "" {
				if segment != "" && next != segment && len(d.entries) > 0 {
					begin(*d)
				}
				segment = next
			}
			d.entries = append(d.entries, entry{
				line: i + 1, number: strings.TrimSuffix(cmp.Or(o.text("run"), o.text("iteration")), ".0"),
				status: o.text("status"), commit: o.text("commit"),
				value: o.text("metric"), stamp: o.text("timestamp"), description: o.text("description"), others: othersOf(o["metrics"]),
			})
		}
	}
}

func othersOf(metrics gjson.Result) map[string]float64 {
	others := map[string]float64{}
	if metrics.IsObject() {
		metrics.ForEach(func(name, value gjson.Result) bool {
			if v, err := strconv.ParseFloat(value.String(), 64); err == nil && !math.IsNaN(v) && !math.IsInf(v, 0) {
				others[text.Line(name.String(), maxName)] = v
			}
			return len(others) < maxOthers
		})
	}
	return others
}

// checkJSON names the line on which source stops being JSON.
func checkJSON(source string) error {
	err := json.Unmarshal([]byte(source), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(source[:min(int(syntax.Offset), len(source))], "\n")
		return fmt.Errorf("line %d: this is not valid JSON (%w); correct it, and import the file again", line, err)
	}
	return err
}
