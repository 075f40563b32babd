package tune

import (
	"math"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/text"
)

// numberSyntax matches an unsigned literal: a power, an integer with a base, or a decimal.
const numberSyntax = `(?:(?:2|10) ?\*\* ?-?\d+|1 ?<< ?\d+` +
	`|0[xX][\da-fA-F]+(?:_[\da-fA-F]+)*|0[bB][01]+(?:_[01]+)*|0[oO][0-7]+(?:_[0-7]+)*` +
	`|(?:\d+(?:[_']\d+)*(?:\.\d+(?:_\d+)*)?|\.\d+)(?:[eE][-+]?\d+)?)`

var (
	leadingNumber = text.LazyRegexp(`^` + numberSyntax)
	powerForm     = text.LazyRegexp(`^((2|10) ?\*\* ?|1 ?<< ?)(-?\d+)$`)
)

// parseNumber reads a literal in any of the forms of numberSyntax, with an optional sign.
func parseNumber(text string) (float64, bool) {
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return x, !math.IsNaN(x) && !math.IsInf(x, 0)
	}
	sign := 1.0
	if rest, ok := strings.CutPrefix(text, "-"); ok {
		sign, text = -1, rest
	}
	if _, base, exponent, ok := splitPower(text); ok {
		x := math.Pow(base, exponent)
		return sign * x, !math.IsInf(x, 0)
	}
	text = strings.NewReplacer("_", "", "'", "").Replace(text)
	if radix(text) != 10 {
		n, err := strconv.ParseUint(text, 0, 64)
		return sign * float64(n), err == nil
	}
	x, err := strconv.ParseFloat(text, 64)
	return sign * x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
}

// splitPower takes 2**10 or 1<<10 apart; prefix is the text before the exponent.
func splitPower(text string) (prefix string, base, exponent float64, ok bool) {
	m := powerForm().FindStringSubmatch(text)
	if m == nil {
		return "", 0, 0, false
	}
	base = 2
	if m[2] == "10" {
		base = 10
	}
	exponent, err := strconv.ParseFloat(m[3], 64)
	return m[1], base, exponent, err == nil
}

func radix(text string) int {
	switch strings.ToLower(text[:min(2, len(text))]) {
	case "0x":
		return 16
	case "0o":
		return 8
	case "0b":
		return 2
	}
	return 10
}

// isFloat reports whether most languages would give the literal a floating-point type.
func isFloat(text string) bool {
	text = strings.TrimPrefix(text, "-")
	return radix(text) == 10 && strings.ContainsAny(text, ".eE-")
}

// formatInt writes n in the manner of the literal like.
func formatInt(n int64, like string) string {
	if n < 0 {
		return "-" + formatInt(-n, like)
	}
	like = strings.TrimPrefix(like, "-")
	if prefix, base, _, ok := splitPower(like); ok && n > 0 {
		if exponent := math.Round(math.Log(float64(n)) / math.Log(base)); math.Pow(base, exponent) == float64(n) {
			return prefix + strconv.Itoa(int(exponent))
		}
	}
	if r := radix(like); r != 10 {
		return like[:2] + strconv.FormatInt(n, r)
	}
	digits := strconv.FormatInt(n, 10)
	if at := strings.IndexAny(like, "_'"); at >= 0 {
		for i := len(digits) - 3; i > 0; i -= 3 {
			digits = digits[:i] + like[at:at+1] + digits[i:]
		}
	}
	return digits
}

// formatFloat always writes a point: without one, typed languages would
// see an integer, and YAML 1.1 would read 1e-07 as a string.
func formatFloat(x float64) string {
	if x == 0 {
		return "0.0"
	}
	form := byte('f')
	if size := math.Abs(x); size < 1e-5 || size >= 1e9 {
		form = 'e'
	}
	text := strconv.FormatFloat(x, form, -1, 64)
	if strings.Contains(text, ".") {
		return text
	}
	if mantissa, exponent, ok := strings.Cut(text, "e"); ok {
		return mantissa + ".0e" + exponent
	}
	return text + ".0"
}

// significant rounds x to so many significant digits.
func significant(x float64, digits int) float64 {
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	if err != nil {
		return x
	}
	return rounded
}
