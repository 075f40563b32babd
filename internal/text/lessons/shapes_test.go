package lessons

import (
	"regexp"
	"strings"
	"testing"
)

const numberedFile = `### L-1: Inline the lexer
- **Strategy:** Inline the lexer
- **Outcome:** keep
- **Insight:** Calls were the cost
- **Context:** goal=speed
- **Iteration:** night#3
- **Timestamp:** 2026-05-13T10:00:00Z`

const memoryFile = "# AutoResearch Memory\n\n### Pattern: Batch the writes\n\n**Description:** Fewer calls.\n\n---\n\n### Pattern: Avoid regexps\n"

func TestANumberedFileStaysInItsShape(t *testing.T) {
	list := entries("now", 1, 3, "idea\n### L-9: forged")
	list[0].ID, list[0].Kind = "now/1-pattern", Pattern
	merged := Merge(Merge(numberedFile, list[:1]), list)
	field := func(name, value string) string { return `- \*\*` + name + `:\*\* ` + value + `\n` }
	entry := func(n string) string {
		return `### L-` + n + `: .+\n` + field("Strategy", ".+") + field("Outcome", "(keep|summary)") + field("Insight", ".+") +
			field("Context", ".+") + field("Iteration", `\w+#\d`) + field("Timestamp", `\S+Z`)
	}
	if !regexp.MustCompile(`^`+entry("1")+`\n`+entry("2")+`\n`+entry("3")+`$`).MatchString(merged) || !strings.HasPrefix(merged, numberedFile) {
		t.Fatalf("the file is:\n%s", merged)
	}
	if got := Relevant([]string{merged}, "", "now", 4000); !strings.HasPrefix(got, "### L-2:") || strings.Contains(got, "L-3") || !strings.Contains(got, "L-1") {
		t.Errorf("Relevant gave:\n%s", got)
	}
}

func TestEveryShapeIsRead(t *testing.T) {
	for file, want := range map[string]int{
		numberedFile: 1, memoryFile: 2,
		Merge("", entries("r", 0, 3, "idea")):                      3,
		"# Our lessons\n\nIn short.\n\n### 1. Avoid copies\n- Yes": 2,
	} {
		if got := Texts(file); !Recognise("notes.txt", file) || len(got) != want {
			t.Errorf("%q gave %q", file, got)
		}
	}
	if Recognise("results.tsv", "# goal: learn our lessons\ncommit\tloss\tstatus\n") {
		t.Error("a table was taken for lessons")
	}
	if got := Relevant([]string{memoryFile, memoryFile}, "writes", "now", 4000); strings.Count(got, "Batch the writes") != 1 {
		t.Errorf("Relevant gave:\n%s", got)
	}
}
