package config

import (
	"slices"
	"testing"
)

func TestIdeasAreLinesOrBullets(t *testing.T) {
	for source, want := range map[string][]string{
		"Cache it\nBatch it\n\n":                            {"Cache it", "Batch it"},
		"# Ideas\n\nThings to try:\n- One\n* Two\n3. Three": {"One", "Two", "Three"},
		"- One\n  goes on\n  - and nests\n- Two\n":          {"One\n  goes on\n  - and nests", "Two"},
		"- [ ] Open\n- [x] Done\n  with more\n\n---\n":      {"Open"},
		"- Use this:\n```go\nx := 1\n```\n<!-- not yet -->": {"Use this:\nx := 1"},
		"\x1b[1m- One\x1b[0m\n\u00a0\u00a0goes on\n":        {"One\n  goes on"},
		"  One\n  Two\n": {"One", "Two"},
	} {
		if got := parseIdeas(source); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", source, got, want)
		}
	}
}
