// Package option defines the flags that several commands share, and the kinds of
// value that they take. It also applies a settings file, whose values go through the
// same parsers.
package option

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// value is a flag that parses into a variable of any type.
type value[T any] struct {
	into  *T
	kind  string
	parse func(string) (T, error)
	// show is the inverse of parse. It is nil where there is no default to show.
	show func(T) string
}

func (v value[T]) Type() string { return v.kind }

func (v value[T]) Set(text string) error {
	parsed, err := v.parse(strings.TrimSpace(text))
	if err == nil {
		*v.into = parsed
	}
	return err
}

func (v value[T]) clear() { *v.into = *new(T) }

func (v value[T]) String() string {
	if v.show == nil {
		return ""
	}
	return v.show(*v.into)
}

// Parsed is a flag of a kind that only one command has. --help shows initial as its default.
func Parsed[T any](into *T, initial string, parse func(string) (T, error)) pflag.Value {
	return value[T]{into, "value", parse, func(T) string { return initial }}
}

// Count is a flag for a whole number that is not negative.
func Count(into *int) pflag.Value {
	return value[int]{into, "n", func(s string) (int, error) {
		n, err := strconv.ParseUint(s, 10, 30)
		if err != nil {
			return 0, errors.New("want a whole number from 0 to a billion")
		}
		return int(n), nil
	}, strconv.Itoa}
}

// Duration is a flag such as 90s, 1h30m or 2d.
func Duration(into *time.Duration) pflag.Value {
	return value[time.Duration]{into, "time", ParseDuration, func(d time.Duration) string {
		if d == 0 {
			return ""
		}
		return text.Duration(d)
	}}
}

// ParseDuration reads a positive length of time, with days allowed.
func ParseDuration(s string) (time.Duration, error) {
	errForm := errors.New("want a length of time with its unit, such as 90s, 1h30m or 2d")
	rest := strings.ReplaceAll(strings.ToLower(s), " ", "")
	var total time.Duration
	if before, after, found := strings.Cut(rest, "d"); found {
		days, err := strconv.ParseFloat(before, 64)
		if err != nil || !(days >= 0 && days <= 3650) {
			return 0, errForm
		}
		total, rest = time.Duration(days*float64(24*time.Hour)), after
	}
	if rest != "" {
		d, err := time.ParseDuration(rest)
		if err != nil {
			return 0, errForm
		}
		total += d
	}
	if total <= 0 {
		return 0, errForm
	}
	return total, nil
}

func number(s string) (float64, bool) {
	n, err := strconv.ParseFloat(s, 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

func dollars(into *float64) pflag.Value {
	return value[float64]{into, "dollars", func(s string) (float64, error) {
		if n, ok := number(strings.TrimPrefix(s, "$")); ok && n > 0 {
			return n, nil
		}
		return 0, errors.New("want dollars above zero, such as 20 or 2.50")
	}, func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }}
}

// Tokens is a flag for a number of tokens, such as 2M.
func Tokens(into *int64) pflag.Value {
	return value[int64]{into, "n", func(s string) (int64, error) {
		s = strings.NewReplacer("_", "", "k", "e3", "m", "e6").Replace(strings.ToLower(s))
		if n, ok := number(s); ok && n >= 1 && n < 1e15 {
			return int64(n), nil
		}
		return 0, errors.New("want a number of tokens, such as 500000, 500k or 2M")
	}, func(n int64) string { return strconv.FormatInt(n, 10) }}
}

// OptionalNumber is a flag for a number that stays nil unless it is given.
func OptionalNumber(into **float64) pflag.Value {
	return value[*float64]{into, "number", func(s string) (*float64, error) {
		if n, ok := number(s); ok {
			return &n, nil
		}
		return nil, errors.New("want a number, such as 0")
	}, nil}
}

// ExitCodes adds to its list, so that it can be repeated as well as take commas.
func ExitCodes(into *[]int) pflag.Value {
	return value[[]int]{into, "codes", func(s string) ([]int, error) {
		codes := *into
		for field := range strings.SplitSeq(s, ",") {
			code, err := strconv.ParseUint(strings.TrimSpace(field), 10, 8)
			if err != nil {
				return nil, errors.New("want exit codes from 0 to 255, such as 0,1")
			}
			codes = append(codes, int(code))
		}
		return codes, nil
	}, nil}
}

// Cadence is a flag for a number of iterations or a length of time.
func Cadence(into *run.Cadence) pflag.Value {
	return value[run.Cadence]{into, "cadence", func(s string) (run.Cadence, error) {
		text := strings.NewReplacer("every", "", "iterations", "", "hourly", "1h", " ", "").Replace(strings.ToLower(s))
		if n, err := strconv.Atoi(text); err == nil && n > 0 {
			return run.Cadence{Iterations: n}, nil
		}
		if d, err := ParseDuration(text); err == nil {
			return run.Cadence{Interval: d}, nil
		}
		return run.Cadence{}, errors.New("want a number of iterations or a time, such as 5 or 1h")
	}, nil}
}

func prices(into **run.Prices) pflag.Value {
	return value[*run.Prices]{into, "prices", run.ParsePrices, nil}
}
