package result

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
)

const (
	front = "---\nstatus: success\nquality: GREEN\ncompleteness: 95\nerrors: []\n---\n"
	body  = "# Result\n\n```go\nx := 1\n```\n\n---\n\nText.\n\n" + Marker
	plain = front + body + "\n"
)

func swap(old, replacement string) string { return strings.Replace(plain, old, replacement, 1) }

func TestFormsThatModelsWrite(t *testing.T) {
	for name, message := range map[string]string{
		"plain":                    plain,
		"sentence first":           "Here is the result:\n\n" + plain,
		"rule and prose first":     "I looked around.\n\n---\n\nNote: it was hard.\n\n---\n\nSo:\n" + plain,
		"code first":               "I ran:\n```\nmake\n```\n" + plain,
		"fenced":                   "```markdown\n" + plain + "```\n",
		"longer fence, with chat":  "Sure!\n\n````\n" + plain + "````\nAnything else?",
		"tilde fence":              "~~~md\n" + plain + "~~~",
		"fence never closed":       "```markdown\n" + plain,
		"marker outside the fence": "```\n" + swap(Marker, "```\n"+Marker),
		"front matter fenced":      "```yaml\n" + front + "```\n" + body,
		"fence in place of rules":  "```yaml\nstatus: success\nquality: GREEN\ncompleteness: 95\nerrors: []\n```\n" + body,
		"lower case":               swap("GREEN", "green"),
		"capitals":                 swap("status: success", "Status: Success"),
		"percent":                  swap("95", "95%"),
		"out of 100":               swap("95", "95/100"),
		"decimal":                  swap("95", "95.0"),
		"quoted":                   swap("95", `"95%"`),
		"bold":                     swap("quality: GREEN", "**quality:** GREEN"),
		"no space":                 swap("quality: GREEN", "quality:GREEN"),
		"no-break space":           swap("quality: GREEN", "quality:\u00a0GREEN"),
		"trailing comments":        strings.NewReplacer("GREEN", "GREEN  # all pass", "[]", "[] # none").Replace(plain),
		"comment line":             swap("status", "# the grade\nstatus"),
		"unquoted colon":           swap("errors", "task_name: Fix: the parser: again\nerrors"),
		"unknown keys":             swap("errors", "model: x\nusage:\n  status: odd\nerrors"),
		"bare errors":              swap("errors: []", "errors:"),
		"errors none":              swap("errors: []", "errors: None"),
		"errors null":              swap("errors: []", "errors: ~"),
		"errors item none":         swap("errors: []", "errors:\n  - none"),
		"repeated and equal":       swap("errors", "quality: green\nerrors"),
		"indented":                 swap("status: success\nquality: GREEN\ncompleteness: 95\nerrors: []", "  status: success\n  quality: GREEN\n  completeness: 95\n  errors: []"),
		"CRLF":                     strings.ReplaceAll(plain, "\n", "\r\n"),
		"BOM":                      "\uFEFF" + plain,
		"BOM and fence":            "\uFEFF```\r\n" + plain + "```",
		"colour":                   swap("GREEN", "\x1b[32mGREEN\x1b[0m"),
		"trailing blanks":          swap("---\n", "--- \n") + "\n \n",
	} {
		t.Run(name, func(t *testing.T) {
			r := Parse(message)
			if r.Status != Success || r.String() != "GREEN 95%" || len(r.Errors)+len(r.Problems) > 0 || !r.Complete || r.Body != body {
				t.Errorf("%+v", r)
			}
		})
	}
}

func TestProblems(t *testing.T) {
	for name, c := range map[string]struct{ message, want string }{
		"empty":           {" \n", "empty"},
		"no front matter": {body, "no front matter"},
		"never closed":    {"---\nstatus: success\nquality: GREEN\n\nText", "no front matter"},
		"no status":       {swap("status: success\n", ""), "lacks `status`"},
		"no quality":      {swap("quality: GREEN\n", ""), "lacks `quality`"},
		"no completeness": {swap("completeness: 95\n", ""), "lacks `completeness`"},
		"no errors":       {swap("errors: []\n", ""), "lacks `errors`"},
		"template echoed": {swap("success", "success | partial | failure"), "`status` is"},
		"unknown quality": {swap("GREEN", "not GREEN"), "`quality` is"},
		"over 100":        {swap("95", "120"), "from 0 to 100"},
		"negative":        {swap("95", "-5"), "from 0 to 100"},
		"range":           {swap("95", "0-100"), "from 0 to 100"},
		"not a number":    {swap("95", ".nan"), "from 0 to 100"},
		"fraction":        {swap("95", "0.95"), "fraction"},
		"twice":           {swap("errors", "quality: RED\nerrors"), "given twice"},
		"success, errors": {swap("[]", "[tests fail]"), "`errors` is not empty"},
		"none, and more":  {swap("[]", "None of the tests pass"), "`errors` is not empty"},
		"two results":     {plain + swap("GREEN", "RED"), "second front matter"},
		"oversized":       {swap("errors", "x: "+strings.Repeat("y", maxFrontMatter)+"\nerrors"), "over 64 KB"},
		"deep":            {swap("errors", "x: "+strings.Repeat("[", 20000)+strings.Repeat("]", 20000)+"\nerrors"), "32 levels"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := strings.Join(Parse(c.message).Problems, "\n"); !strings.Contains(got, c.want) {
				t.Errorf("problems %q lack %q", got, c.want)
			}
		})
	}
}

func TestAQuotedExampleIsNoSecondResult(t *testing.T) {
	r := Parse(swap("Text.", "```\n"+strings.Replace(front, "GREEN", "RED", 1)+"```"))
	if len(r.Problems) > 0 || r.Quality != Green {
		t.Errorf("%+v", r)
	}
}

func TestLists(t *testing.T) {
	for source, want := range map[string][]string{
		"\n  - a.py: see #12\n  - \"b: \\\"x\\\"\"\n- c\n  goes on": {"a.py: see #12", `b: "x"`, "c goes on"},
		` ["a, b", c: d]  # two`:                                    {"a, b", "c: d"},
		" [a,\n  b]":                                                {"a", "b"},
		" it broke: twice":                                          {"it broke: twice"},
		" |\n  one\n  two":                                          {"one two"},
		"\n  []":                                                    nil,
	} {
		if got := Parse(swap("errors: []", "errors: []\nwarnings:"+source)).Warnings; !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", source, got, want)
		}
	}
}

func TestLinesAndMarker(t *testing.T) {
	want := strings.Count(plain, "\n")
	if got := Parse("Chat.\n\n```\n" + plain + "\n```\nChat.\n").Lines; got != want {
		t.Errorf("%d lines, want %d: what surrounds the result does not count", got, want)
	}
	if Parse(plain + "One more thing.").Complete {
		t.Error("the marker must be the last line")
	}
}

func TestSections(t *testing.T) {
	for _, c := range []struct {
		body, section string
		want          bool
	}{
		{"## Sources", "## Sources", true},
		{"### 3. **sources** and notes ##", "## Sources", true},
		{"Sources\n-------", "## Sources", true},
		{"# Sources", "Sources", true},
		{"# Sources", "## Sources", false},
		{"## Data Sources", "## Sources", false},
		{"## Findingsless", "## Findings", false},
		{"Run:\n\n    make\n\n## Sources", "## Sources", true},
		{"See ## Sources", "## Sources", false},
		{"```\n## Sources\n```", "## Sources", false},
		{"````\n```\n## Sources\n```\n````", "## Sources", false},
		{"    ## Sources", "## Sources", false},
		{"> ## Sources", "## Sources", false},
		{"<!--\n## Sources\n-->", "## Sources", false},
		{"- step\n\n  ~~~\n  x\n  ~~~", CodeBlock, true},
		{"1. step\n   - part\n\n     ```sql\n     x\n     ```", "```sql", true},
		{"> ```\n> x\n> ```", CodeBlock, true},
		{"Use ``` to fence.", CodeBlock, false},
		{"```\n```", CodeBlock, false},
		{"```sql\nx\n```", "```sql", true},
		{"```go\nx\n```", "```sql", false},
	} {
		if got := (Result{Body: c.body}).Outline().Has(c.section); got != c.want {
			t.Errorf("%q has %q = %v", c.body, c.section, got)
		}
	}
}

func TestItems(t *testing.T) {
	for section, want := range map[string][]string{
		"1. Add tests\n   - for `a`\n2. Ship\n\nThen rest.\n### Later\n- More\n## Other\n- No": {"Add tests for `a`", "Ship", "Then rest.", "More"},
		"- None of the callers is updated": {"None of the callers is updated"},
		"- None.\n" + Marker:               nil,
		"- Run\nit:\n\n  ```\n  make\n  ```\n> quoted\n\n```\ncode\n```\n- Ship": {"Run it: make", "Ship"},
		"**None**":                     nil,
		"None — the task is complete.": nil,
		"No further steps are needed.": nil,
		"Nothing left to do.":          nil,
	} {
		if got := (Result{Body: "## Next Steps\n" + section}).Outline().Items("## Next steps"); !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", section, got, want)
		}
	}
}

func TestAnyTextHasAGradeOrAProblem(t *testing.T) {
	pieces := append(strings.Split(plain, "\n"), "```", "~~~", "", "  - x", "> - ```", "\t", "errors: [", "errors: *a", "warnings: &a [*a]", "task_name: '", "warnings: ---", "##", "\xff")
	rapid.Check(t, func(t *rapid.T) {
		lines := strings.Split(plain, "\n")
		for range rapid.IntRange(1, 8).Draw(t, "insertions") {
			lines = slices.Insert(lines, rapid.IntRange(0, len(lines)).Draw(t, "at"), rapid.SampledFrom(pieces).Draw(t, "line"))
		}
		r := Parse(strings.Join(lines, "\n"))
		r.Outline().Items("## Result")
		if len(r.Problems) == 0 && (r.Status == "" || r.Quality == "" || r.Completeness == nil) {
			t.Fatalf("%+v", r)
		}
	})
}

func BenchmarkMegabyte(b *testing.B) {
	for _, unit := range []string{"> ", "- ", "---\n", "```\n", "a: b\n", "[", "- a\n", "> - > - > - > - > - > - > - > - x\n", "#\n"} {
		message := front + strings.Repeat(unit, 1<<20/len(unit))
		b.Run(strings.TrimSpace(unit), func(b *testing.B) {
			for b.Loop() {
				Parse(message).Outline().Has("## Sources")
			}
		})
	}
}
