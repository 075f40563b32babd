package files

import (
	"os"
	"strings"
	"testing"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/runtest"
	"github.com/hone/hone/internal/text/lessons"
)

func TestAnAmendmentCorrectsTheTablesAndKeepsTheUsersNotes(t *testing.T) {
	for _, table := range tables {
		t.Run(table.name, func(t *testing.T) {
			s := folder(t)
			sync, path := table.open(s, "r1"), s.Path(table.name)
			check(t, sync(runtest.Decided(), false))
			check(t, sync(runtest.Amended(), true))
			file, err := read(path)
			check(t, err)
			if keeps := strings.Count(file, table.separator+"keep"+table.separator); keeps != 3 || !strings.Contains(file, "dropped by the user") {
				t.Errorf("%d keeps in:\n%s", keeps, file)
			}
			for _, outdated := range []string{"850", "881", "930"} {
				if strings.Contains(file, table.separator+outdated+table.separator) {
					t.Errorf("%s still stands as a value:\n%s", outdated, file)
				}
			}
			edited := strings.Replace(file, "Inline the lexer", "Inline the lexer (ask Bo)", 1)
			check(t, os.WriteFile(path, []byte(edited), 0o644))
			check(t, table.open(s, "r1")(runtest.Amended(), true))
			if again, _ := read(path); again != edited {
				t.Errorf("a second pass made\n%s\nof\n%s", again, edited)
			}
		})
	}
}

func TestADroppedKeepIsNoPositiveLessonAndAStepIsNoDeadEnd(t *testing.T) {
	entries := func(rows []run.Row, revised bool) []lessons.Entry {
		m := loop.New(contract.Contract{Goal: "Parse faster", Metric: "score"})
		all := lessonWriter{"r1", m, run.Timeline(run.WithLosses(rows))}.entries("ada")
		for i := range all {
			all[i].Revised = revised
		}
		return all
	}
	rows := runtest.Amended()
	rows[len(rows)-1].Pivot = true
	for name, begun := range map[string]string{"hone's own": "", "numbered": "### L-1: Theirs\n- **Outcome:** pivot\n"} {
		file := lessons.Merge(lessons.Merge(begun, entries(runtest.Decided(), false)), entries(rows, true))
		for _, entry := range lessons.Texts(file) {
			positive := strings.HasPrefix(entry, "## positive") || strings.Contains(entry, "**Outcome:** keep")
			if positive && strings.Contains(entry, "Inline the lexer") || strings.Contains(entry, "Use a table") {
				t.Errorf("%s file has:\n%s", name, entry)
			}
		}
		if !strings.Contains(file, "before the drop of 2") || lessons.Merge(file, entries(rows, true)) != file {
			t.Errorf("%s file lacks what is left of the group, or changes again:\n%s", name, file)
		}
	}
}
