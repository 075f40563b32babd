package lens_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/refine/lens"
)

func TestCheck(t *testing.T) {
	exists := func(path string) bool { return slices.Contains([]string{"src/", "src/a.go", "README.md"}, path) }
	repeat := strings.Repeat
	// In the prompts, ' stands for a backtick. Each problem must hold its phrase.
	for _, c := range []struct {
		lens   lens.Name
		prompt string
		want   []string
	}{
		{lens.Grounding, "Edit 'src/a.go:12', **README.md** and ./src/a.go.", nil},
		{lens.Grounding, "Edit 'src/b.go', lib/ and src/gone", []string{"src/b.go", "lib/", "src/gone"}},
		{lens.Grounding, "Add 'lib/b.go' (new) in lib/, then test b.go. Create the file c.md.", nil},
		{lens.Grounding, "Call os.Open and/or net/http, e.g. GET /api/users in Node.js v1.2; see https://x.io/a.md, github.com/a/b.js, src/*.go, 'go test ./src/...'", nil},
		{lens.Grounding, "Return 'response.json()' from d.py(new) and e.py (to create)", nil},
		{lens.Grounding, "'''\ncat out.txt\n'''", nil},

		{lens.Clarity, "Do it.\n## Acceptance criteria\n- [ ] 'maybe' prints \"might\"\n  - a detail\n- [ ] mighty works", nil},
		{lens.Clarity, "It should probably retry.", []string{"no acceptance criteria", "should probably"}},
		{lens.Clarity, "## Acceptance criteria\n- [ ] It might pass\n- It is fast", []string{"It is fast", "might"}},
		{lens.Clarity, "'''\n- [ ] quoted\n'''", []string{"no acceptance criteria"}},
		{lens.Clarity, "Goal\n# Child 1: A\n- [ ] a\n# Child 2: B\nb", []string{"child 2"}},

		{lens.Sizing, repeat("word ", 400), nil},
		{lens.Sizing, repeat("word ", 401), []string{"401 words"}},
		{lens.Sizing, "Edit a.go, b.go, c.go and d.go", []string{"4 files"}},
		{lens.Sizing, "Read d.go\n## Files\n- a.go\n- b.go\n- bin/c", nil},
		{lens.Sizing, "## Implementation outline\n" + repeat("- step\n\n", 30), nil},
		{lens.Sizing, "## Implementation outline\n" + repeat("- step\n", 31), []string{"31 outline lines"}},
		{lens.Sizing, "Goal\n# Child 1: A\n" + repeat("a ", 400) + "\n# Child 2: B\n" + repeat("b ", 400), nil},
		{lens.Sizing, repeat("p ", 401) + "\n# Child 1: A\n" + repeat("a ", 401) + "\n# Child 2: B", []string{"the parent", "child 1", "child 2 is empty"}},

		{lens.Adversarial, "Maybe edit gone.go", nil},
	} {
		got := lens.Check(c.lens, strings.ReplaceAll(c.prompt, "'", "`"), exists)
		if !slices.EqualFunc(got, c.want, func(p lens.Problem, phrase string) bool { return strings.Contains(p.Text, phrase) }) {
			t.Errorf("%s of %.80q: %q, want %q", c.lens, c.prompt, got, c.want)
		}
	}
}

func TestParts(t *testing.T) {
	parts := lens.Parts("The goal.\n\n## Child 1: Store\nStore it.\n```\n# Child 9: quoted\n```\n## **Child 2 — Serve**\nServe it.\n")
	want := "Serve\n\nServe it.\n\n## The larger work\n\nThis is part 2 of 2. Do this part only.\n\n1. Store (done)\n2. Serve (this part)\n\nThe goal."
	if len(parts) != 2 || parts[1] != want || !strings.Contains(parts[0], "Child 9") {
		t.Errorf("%q", parts)
	}
}

func TestFromReply(t *testing.T) {
	for reply, want := range map[string]string{
		"\r\nDo it\r\n\x1b[31mnow\r\n":         "Do it\nnow",
		"```markdown\nRun\n```\nls\n```\n```":  "Run\n```\nls\n```",
		"```\nDo it\n```":                      "Do it",
		"```\na\n```\nbecomes\n```\nb\n```":    "```\na\n```\nbecomes\n```\nb\n```",
		"```go\nfunc main() { panic(1) }\n```": "```go\nfunc main() { panic(1) }\n```",
	} {
		if got := lens.FromReply(reply); got != want {
			t.Errorf("%q: %q", reply, got)
		}
	}
}
