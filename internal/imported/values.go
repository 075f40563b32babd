package imported

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/text"
)

var (
	amountPattern = text.LazyRegexp(`^[~≈$€£]?([-+]?(?:\d+(?:[.,' ]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?) ?([\pL%][\pL/]*)?(?: \(.*\))?$`)
	// groupedPattern is a whole part in groups of three, whose separators have become "_".
	groupedPattern = text.LazyRegexp(`^[-+]?[1-9]\d{0,2}(?:_\d{2,3})*_\d{3}(?:\.\d*)?$`)
	plainSigns     = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "’", "'")
	})
)

// amount is a cell's number, as written, and its unit.
type amount struct{ numeral, unit string }

func amountOf(cell string) (amount, bool) {
	m := amountPattern().FindStringSubmatch(plainSigns().Replace(narrow(cell)))
	if m == nil {
		return amount{}, false
	}
	return amount{m[1], m[2]}, true
}

// in reads the numeral with the given decimal mark, "." or ",".
func (a amount) in(mark string) (float64, bool) {
	s := strings.Map(func(r rune) rune {
		switch {
		case string(r) == mark:
			return '.'
		case strings.ContainsRune(".,' ", r):
			return '_'
		}
		return r
	}, a.numeral)
	if strings.Contains(s, "_") && !groupedPattern().MatchString(s) {
		return 0, false
	}
	v, err := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
	return v, err == nil
}

// decimalMark decides for a whole column, by the cells that can be read in only
// one way. 1.234 alone is a fraction, but 1,234 alone is refused.
func decimalMark(entries []entry) (string, error) {
	var points, commas int
	var doubtful *entry
	for i, e := range entries {
		a, _ := amountOf(e.value)
		_, point := a.in(".")
		_, comma := a.in(",")
		switch {
		case point && !comma:
			points++
		case comma && !point:
			commas++
		case point && doubtful == nil && strings.Contains(a.numeral, ","):
			doubtful = &entries[i]
		}
	}
	switch {
	case commas > points:
		return ",", nil
	case points == 0 && doubtful != nil:
		return "", fmt.Errorf("line %d: %s can be read in two ways; write the values with a decimal point and no thousands separator",
			doubtful.line, quote(doubtful.value))
	}
	return ".", nil
}

// readValues returns each entry's value, or nil. Values stay as they were
// written, in the first unit that the column names.
func (r *reader) readValues(d *draft) ([]*float64, error) {
	mark, err := decimalMark(d.entries)
	if err != nil {
		return nil, err
	}
	values := make([]*float64, len(d.entries))
	for i, e := range d.entries {
		if o, _ := outcomeOf(e.status); o.verdict == "" || absent(e.value) {
			continue
		}
		a, _ := amountOf(e.value)
		v, ok := a.in(mark)
		if !ok {
			if _, isStatus := outcomeOf(e.value); !isStatus {
				r.remarkf(e.line, "its value %s is left out, because it is not a number like the others", quote(e.value))
			}
			continue
		}
		if d.unit == "" {
			d.unit = a.unit
		}
		v, ok = convert(v, a.unit, d.unit)
		if ok {
			values[i] = &v
		} else {
			r.remarkf(e.line, "its value %s is left out, because the others are in %s", quote(e.value), quote(d.unit))
		}
	}
	return values, nil
}

func convert(v float64, from, to string) (float64, bool) {
	if from == "" || strings.TrimSuffix(from, "s") == strings.TrimSuffix(to, "s") {
		return v, true
	}
	have, errFrom := metric.ParseQuantity("1" + from)
	want, errTo := metric.ParseQuantity("1" + to)
	if errFrom != nil || errTo != nil || have.Unit != want.Unit {
		return 0, false
	}
	v, err := strconv.ParseFloat(strconv.FormatFloat(v*have.Value/want.Value, 'g', 12, 64), 64)
	return v, err == nil && !math.IsInf(v, 0)
}
