package yamldoc

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
)

func TestAccepted(t *testing.T) {
	for source, want := range map[string]string{
		"":                                     "<nil>",
		"# only a comment\n---\n":              "<nil>",
		"\uFEFF---\na: 1\n---\n":               "map[a:1]",
		"a: &x {k: 1}\nb: {<<: *x, j: 2}":      "map[a:map[k:1] b:map[j:2 k:1]]",
		"\t{\"a\"\n:\t\"\\ud83d\\ude00 \\/\"}": "map[a:😀 /]",
		nested(maxDepth):                       nested(maxDepth),
	} {
		var got any
		node, err := Parse(source)
		if node != nil {
			err = node.Decode(&got)
		}
		if fmt.Sprint(got) != want || err != nil {
			t.Errorf("%q: %v, %v", source, got, err)
		}
	}
}

func nested(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

func TestRefused(t *testing.T) {
	bomb := []byte("a0: &a0 x\n")
	for i := range 30 {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for source, want := range map[string]string{
		strings.Repeat("#", MaxSize+1):     "over 256 KB",
		nested(maxDepth + 1):               "line 1: nested",
		nested(100_000):                    "line 1: nested",
		strings.Repeat("- ", 100_000):      "line 1: nested",
		"- &a " + nested(31) + "\n- [*a]":  "line 2: nested",
		string(bomb):                       "line 7: aliases expand",
		"a: &a [*a]":                       "line 1: the alias *a",
		"a: 1\nb: 2\n'a': 3":               `line 3: the key "a" is already set on line 1`,
		"{\"a\": 1,\n\"a\": 2}":            "line 2: the key",
		"a: 1\n---\nb: 2":                  "line 2: a second document",
		"a:\n\tb: 1":                       "not tabs",
		"a: 1\ngoal: fix: this":            `contains ": "`,
		"```yaml\na: 1\n```":               "Markdown fence",
		"a:\u00A01\nb: 2":                  "no-break spaces",
		"{\n// note\n\"a\": 1}":            "// comment",
		"// note\n{\n\"a\": 1}":            "// comment at the top",
		"a: 1\nscope: *.go":                "starts with *",
		`a: "\d+"`:                         "single quotes",
		"a: 1\nb: 'open\nc: 2":             "starts on line 2",
		"a: 1\nb: \x01":                    "line 2: control",
		"a: 1\nb: {{placeholder}}\nc: 1\n": "line 2: a key must be plain",
	} {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", source, err, want)
		}
	}
}

func TestAnyJSONStringsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.StringN(0, 20, -1), rapid.String()).Draw(t, "object")
		source, _ := json.MarshalIndent(want, "", "\t")
		node, err := Parse(string(source))
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]string
		if err := node.Decode(&got); err != nil || !maps.Equal(got, want) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
