package e2e

import (
	"os"
	"strings"
	"testing"
)

// codePages has one word as three code pages store it.
var codePages = []struct{ name, word, saved string }{
	{"windows-1251", "Привет", "\xcf\xf0\xe8\xe2\xe5\xf2"},
	{"gbk", "中文", "\xd6\xd0\xce\xc4"},
	{"shift_jis", "日本語", "\x93\xfa\x96\x7b\x8c\xea"},
}

func (p *project) bytesOf(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.Path(name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}

func TestARunWarnsOfOtherBytesAndKeepsThem(t *testing.T) {
	t.Parallel()
	var saved []string
	for _, page := range codePages {
		saved = append(saved, page.saved)
	}
	words := strings.Join(saved, " ")
	p := newProject(t)
	lessons, log := "## By hand\r\n\r\n"+words+"\r\n", "# "+words+"\r\n"
	p.Write("autoresearch-lessons.md", lessons)
	p.Write("autoresearch-loop.log", log)
	p.Write("hone.yaml", "direction: lower\n# "+words+"\n")

	r := p.run(byIteration(set(90), set(80)), 2).exits(0,
		"hone.yaml, line 2: not UTF-8", "autoresearch-lessons.md, line 3: not UTF-8", "autoresearch-loop.log, line 1: not UTF-8", "save the file as UTF-8")
	equal(t, "warnings", strings.Count(r.stderr, "not UTF-8"), 3)
	contains(t, p.bytesOf("autoresearch-lessons.md"), lessons, "## positive — ")
	contains(t, p.bytesOf("autoresearch-loop.log"), log, ",80,")
	equal(t, "lines that end in CRLF", strings.Count(p.bytesOf("autoresearch-loop.log"), "\r\n"), 5)
	equal(t, "the prompt", strings.ToValidUTF8(p.note("prompt.1.modify"), ""), p.note("prompt.1.modify"))
}

func TestACommandThatIsNotUTF8IsRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	command := plant + " # " + codePages[0].saved
	p.Write("hone.yaml", "on_end: '"+command+"'\n")
	p.run(byIteration(set(90)), 1).exits(2, "hone.yaml, line 1", "on-end is", "save the file that sets it as UTF-8")
	p.Write("task.yaml", "setup: '"+command+"'\n")
	p.hone("task", "Review it", "--config", "task.yaml", "--agent-cmd", "true", "--yes").exits(2, "task.yaml, line 1", "setup is")
	p.wantNothingPlanted()
}

func TestStateAndResultsKeepTheUsersBytes(t *testing.T) {
	t.Parallel()
	const state = ".autoresearch/state.json"
	p := newProject(t)
	saved := codePages[0].saved
	p.hone("autoresearch", "init", "-g", "GOAL", "-m", "score", "-v", "sh score.sh", "-i", "2").exits(0)
	p.hone("autoresearch", "record", "--decision", "discard", "--note", "NOTE").exits(0)
	p.Write(state, strings.NewReplacer("GOAL", saved, "\n", "\r\n").Replace(p.bytesOf(state)))
	results := strings.Replace(p.bytesOf(resultsFile), "NOTE", saved, 1)
	p.Write(resultsFile, results)

	p.hone("approve", "--yes").exits(0, "state.json, line ")
	p.step("--agent-cmd", phased(countDown))
	p.hone("resume", "--json").exits(0, resultsFile+", line 2: not UTF-8").finishes()
	contains(t, p.bytesOf(state), `"goal": "`+saved+"\",\r\n", `"status": "completed"`)
	contains(t, p.bytesOf(resultsFile), results, "\tkeep\t")
}

func TestImportReadsOldTables(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	load := func(table string, flags ...string) result {
		p.Write("old.tsv", table)
		return p.hone(append([]string{"import", "old.tsv", "--direction", "lower"}, flags...)...)
	}
	for _, page := range codePages {
		table := strings.Replace(importedTable, "café", page.saved, 1)
		load(table).exits(0, "old.tsv, line 4: not UTF-8", "--encoding")
		var stored struct {
			RunID string `json:"run_id"`
		}
		named := load(table, "--encoding", page.name, "--json").exits(0)
		named.decode(&stored)
		lacks(t, named.stderr, "--encoding")
		p.hone("log", "--json", "--run", stored.RunID).exits(0, page.word+" schedule")
	}

	// These were always read without a flag, and give the same run as UTF-8 does.
	id, _, _ := strings.Cut(load(importedTable, "--json").exits(0).stdout, ",")
	load(strings.Replace(importedTable, "é", "\xe9", 1), "--json").exits(0, id, "line 4: not UTF-8, so it was read as windows-1252")
	load(importedTable+"caf\xe9\n", "--json").exits(0, id, "line 6: not UTF-8")
	load(asNotepadSaves(importedTable)[2:], "--json").exits(0, id, "read as utf-16le")

	load(importedTable+"\xff\n", "--encoding", "gbk").exits(0, "line 6: some characters are not gbk")
	load(importedTable, "--encoding", "klingon").exits(2, `"klingon" is unknown`)
}
