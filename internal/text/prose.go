package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Count writes n of a noun whose plural adds an s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Paragraphs joins the parts that are not blank, with an empty line between them.
func Paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n")
}

// Words returns the runs of letters and digits in s, in lower case.
func Words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Few lists some names, and says how many more there are.
func Few(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Series joins items as a sentence does: "a, b and c".
func Series(items []string, conjunction string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
	}
	return strings.Join(items, "")
}

// List is a Series with "and", cut short if it is long.
func List(items []string) string {
	const most = 10
	if len(items) > most {
		items = append(slices.Clone(items[:most-1]), fmt.Sprintf("%d more", len(items)-most+1))
	}
	return Series(items, "and")
}

// Numbered reads like "keep 3" or "keeps 3, 5 and 8".
func Numbered(noun string, numbers []int) string {
	if len(numbers) != 1 {
		noun += "s"
	}
	return noun + " " + List(Strings(numbers))
}

// Strings returns each value as fmt prints it.
func Strings[T any](values []T) []string {
	printed := make([]string, len(values))
	for i, value := range values {
		printed[i] = fmt.Sprint(value)
	}
	return printed
}
