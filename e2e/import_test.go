package e2e

import (
	endian "encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/hone/hone/internal/run"
)

const importedTable = "commit\tloss\tmemory_gb\tstatus\tdescription\n" +
	"a1b2c3d\t2.5\t10\tkeep\tbaseline\n" +
	"b2c3d4e\t0.000000\t0.0\tcrash\tdouble the width\n" +
	"c3d4e5f\t2.25\t10\tkeep\tcafé schedule\n" +
	"Stopped here for the night.\n"

// asNotepadSaves returns s in UTF-16, with a byte order mark and CRLF.
func asNotepadSaves(s string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n"))) {
		data = endian.LittleEndian.AppendUint16(data, unit)
	}
	return string(data)
}

func TestImportedHistoryIsShownAsNotMeasured(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"results.tsv": importedTable,
		"saved.csv":   asNotepadSaves(strings.NewReplacer("\t", ";", "2.", "2,", "0.0", "0,0", "keep", "KEEP").Replace(importedTable)),
	})
	p.hone("import", "results.tsv").exits(2, "--direction lower")
	imported := p.hone("import", "results.tsv", "--direction", "lower", "--json").exits(0, "line 5: skipped")
	equal(t, "status", p.hone("status", "--json").stdout, imported.stdout)
	s := p.status()
	if s.Kind != "import" || !s.Imported || *s.Baseline != 2.5 || *s.Best != 2.25 || s.Iterations != 2 {
		t.Errorf("the summary is %s", imported.stdout)
	}
	for _, row := range p.wantVerdicts("crash", "improved") {
		equal(t, "imported", row.Imported, true)
	}
	for _, command := range [][]string{{"status"}, {"log"}, {"show", "2"}} {
		p.hone(command...).exits(0, "not measured by hone")
	}
	page := filepath.Join(p.scratch, "report.html")
	p.hone("report", "--output", page).exits(0)
	contains(t, p.note("report.html"), "Not measured by hone", "double the width")
	p.hone("resume").exits(2, "imported history")

	p.hone("import", "saved.csv", "--direction", "lower").exits(0, s.RunID)
	equal(t, "runs", strings.Count(p.hone("status", "--all").stdout, "\n"), 1)
}

func TestANewRunKnowsWhatOthersLearnt(t *testing.T) {
	t.Parallel()
	const theirs = "# Lessons\n\n## By hand\n\nThe café parser is fragile.\n"
	p := newProject(t, map[string]string{
		"results.tsv":            importedTable,
		"longer.tsv":             importedTable + "d4e5f60\t2.75\t10\tdiscard\ttie the embeddings\n",
		"old/lessons.md":         "## Lesson 1\n\nWarm the cache first.\n",
		"autoresearch-memory.md": "# AutoResearch Memory\n\n### Pattern: Batch the writes\n",
	})
	lessons := p.Path("autoresearch-lessons.md")
	if err := os.WriteFile(lessons, []byte(asNotepadSaves(theirs)), 0o644); err != nil {
		t.Fatal(err)
	}
	first := p.run("echo 101 > src/value; echo 'Hypothesis: unroll the loop'", 1).finishes()
	for _, file := range []string{"results.tsv", "results.tsv", "longer.tsv", "old/lessons.md"} {
		p.hone("import", file, "--direction", "lower").exits(0)
	}
	p.hone("stop").exits(0, first.RunID)

	p.run(byIteration(""), 1).finishes()
	prompt := p.note("prompt.1.modify")
	contains(t, prompt, "Imported from longer.tsv, on loss, not measured by hone:\n- tie the embeddings (not_better)\n- double the width (crash)",
		"From hone's run "+first.RunID+", on score:\n- unroll the loop", "Warm the cache first.", "Batch the writes", "The café parser is fragile.")
	equal(t, "mentions of a dead end", strings.Count(prompt, "double the width"), 1)
	lacks(t, prompt, "café schedule")

	saved, _ := os.ReadFile(lessons)
	if !strings.HasPrefix(string(saved), asNotepadSaves("# Lessons\n\n## summary")) || !strings.HasSuffix(string(saved), asNotepadSaves("## By hand\n\nThe café parser is fragile.\n")[2:]) {
		t.Errorf("the lessons file lost its text or its encoding: %q", saved)
	}
}

func TestAnImportStoredByAnEarlierVersionOpens(t *testing.T) {
	t.Parallel()
	frozen, err := os.ReadFile("testdata/import-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	p := newProject(t)
	store := func(journal []byte) {
		path := p.journal(run.Summary{RunID: "import-1"})
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, journal, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	store(frozen)
	p.hone("status").exits(0, "imported from dialect.tsv", "baseline 1200, best 1350.5 (higher is better")
	p.wantVerdicts("improved", "guard_failed", "no_change", "")
	store(frozen[:len(frozen)-10])
	p.hone("status").exits(0, "cut short")
}
