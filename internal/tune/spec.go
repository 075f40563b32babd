package tune

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
)

const (
	maxChoices = 100
	maxInteger = 1 << 53 // beyond this a float64 skips integers
)

// A spec is one range or list of choices in a marker, with the name of its value if it gives one.
type spec struct {
	name   string
	text   string
	domain domain
}

const choiceSyntax = `(?:"[^"]+"|'[^']+'|[^\s|"']+)`

const signedSyntax = `(-?` + numberSyntax + `)`

var (
	leadingName    = text.LazyRegexp(`^([\pL_][\pL\d_.-]*)=`)
	leadingBounds  = text.LazyRegexp(`^` + signedSyntax + `\s*\.\.=?\s*` + signedSyntax + `(?:\s+|$)`)
	leadingOption  = text.LazyRegexp(`^(?:(log|pow2)|step(?:\s+|=)` + signedSyntax + `)(?:\s+|$)`)
	leadingChoices = text.LazyRegexp(`^` + choiceSyntax + `(?:\s*\|\s*` + choiceSyntax + `)+(?:\s+|$)`)
	choicePattern  = text.LazyRegexp(choiceSyntax)
)

// parseSpecs reads what follows the marker: one spec, or several that each name their value.
func parseSpecs(text string) ([]spec, error) {
	var specs []spec
	for {
		s, rest, err := parseSpec(text)
		if err != nil {
			return nil, err
		}
		specs = append(specs, s)
		if rest == "" || hasAnyPrefix(rest, "(", "#", "//", "-- ", "- ") {
			return specs, nil
		}
		if s.name == "" || !leadingName().MatchString(rest) {
			return nil, fmt.Errorf("cannot read %s after %s; put a remark in parentheses", excerpt(rest), excerpt(s.text))
		}
		text = rest
	}
}

func parseSpec(text string) (s spec, rest string, err error) {
	body := text
	// In level=1|level=2 the equals sign belongs to the choices.
	if m := leadingName().FindStringSubmatch(text); m != nil && !strings.Contains(text, "|"+m[0]) {
		s.name, body = m[1], text[len(m[0]):]
	}
	if m := leadingBounds().FindStringSubmatch(body); m != nil {
		s.domain, rest, err = parseRange(m[1], m[2], body[len(m[0]):])
	} else if list := leadingChoices().FindString(body); list != "" {
		s.domain, err = parseChoices(list)
		rest = body[len(list):]
	} else {
		return s, "", fmt.Errorf("expected a range or choices after %s, found %s", Marker, excerpt(text))
	}
	s.text = strings.TrimSpace(body[:len(body)-len(rest)])
	return s, rest, err
}

func parseChoices(list string) (domain, error) {
	var d domain
	for _, quoted := range choicePattern().FindAllString(list, -1) {
		c := choice{text: quoted, quoted: quoted}
		if hasAnyPrefix(quoted, `"`, `'`) {
			c.text = quoted[1 : len(quoted)-1]
		}
		if slices.ContainsFunc(d.choices, func(other choice) bool { return other.text == c.text }) {
			return d, fmt.Errorf("the choice %s is listed twice", excerpt(c.text))
		}
		d.choices = append(d.choices, c)
	}
	if len(d.choices) > maxChoices {
		return d, fmt.Errorf("%d choices are too many; the limit is %d", len(d.choices), maxChoices)
	}
	return d, nil
}

func parseRange(low, high, rest string) (domain, string, error) {
	d := domain{integer: true}
	finite := true
	read := func(text string) float64 {
		x, ok := parseNumber(text)
		finite = finite && ok && (x == 0 || 1e-100 < math.Abs(x) && math.Abs(x) < 1e100)
		d.integer = d.integer && x == math.Trunc(x) && !strings.Contains(text, ".")
		return x
	}
	d.low, d.high = read(low), read(high)
	stepped := false
	for m := leadingOption().FindStringSubmatch(rest); m != nil; m = leadingOption().FindStringSubmatch(rest) {
		rest = rest[len(m[0]):]
		switch m[1] {
		case "log":
			d.log = true
		case "pow2":
			d.pow2 = true
		default:
			d.step, stepped = read(m[2]), true
		}
	}
	switch {
	case !finite:
		return d, "", errors.New("a number in the range is too large or too small; the limits are 1e-100 and 1e100")
	case d.low >= d.high:
		return d, "", fmt.Errorf("the range %s..%s must go from the lower value to the higher", low, high)
	case (d.log || d.pow2) && d.low <= 0:
		return d, "", errors.New("log and pow2 need a range above zero")
	case stepped && (d.step <= 0 || d.step > d.high-d.low):
		return d, "", errors.New("the step must be above zero and fit in the range")
	case d.pow2 && (stepped || d.log):
		return d, "", errors.New("pow2 goes with neither log nor step")
	}
	if d.pow2 {
		d.low, d.high = math.Exp2(math.Ceil(math.Log2(d.low))), math.Exp2(math.Floor(math.Log2(d.high)))
		if d.low >= d.high {
			return d, "", errors.New("pow2 needs a range that holds at least two powers of two")
		}
	}
	return d, rest, nil
}

// typedBy settles whether a range is of integers: it is when the marker and the literal both are.
func (d domain) typedBy(literal string) (domain, error) {
	d.integer = d.integer && !isFloat(literal)
	if !d.integer {
		return d, nil
	}
	if max(-d.low, d.high) > maxInteger {
		return d, errors.New("an integer range must lie within ±2**53")
	}
	d.step = max(d.step, 1)
	return d, nil
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

// excerpt quotes text from a file for an error message.
func excerpt(text string) string {
	if text == "" {
		return "nothing"
	}
	return fmt.Sprintf("%.60q", text)
}
