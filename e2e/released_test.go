package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/cli"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/journal"
	"github.com/hone/hone/internal/testkit/gittest"
)

// released holds runs that the first release made, each in a folder with its
// repository, its run files, and what that release's status and log printed.
const released = "testdata/v1"

// heldRun is such a folder for format 2. Its run was stopped with a group and a
// late keep on its branch, and other attempts held.
const heldRun = "testdata/v2/held"

// thaw rebuilds the repository of a released run. It has no checkpoint, so
// every command has to replay the journal.
func thaw(t *testing.T, name string) *project {
	t.Helper()
	return thawFolder(t, filepath.Join(released, name))
}

func thawFolder(t *testing.T, folder string) *project {
	t.Helper()
	fixture, err := filepath.Abs(folder)
	if err != nil {
		t.Fatal(err)
	}
	p := projectAt(t, gittest.New(t, nil))
	p.Sh(fmt.Sprintf(`set -e; from=%q
git fast-import --quiet < "$from/repository.fast-export"
git reset --quiet --hard main
[ ! -d "$from/files" ] || cp -R "$from/files/." .
for run in "$from"/runs/*; do
	mkdir -p ".git/hone/runs/${run##*/}"
	cp "$run/journal.jsonl" ".git/hone/runs/${run##*/}"
done`, fixture))
	return p
}

// wantReleased checks that got has each line of a frozen file of JSON lines.
// Only new fields may differ.
func wantReleased(t *testing.T, frozen string, got []string) {
	t.Helper()
	want := slices.Collect(strings.Lines(artifactText(t, frozen)))
	if len(got) != len(want) {
		t.Fatalf("%d lines, but %s has %d:\n%s", len(got), frozen, len(want), strings.Join(got, ""))
	}
	for i := range want {
		var then, now any
		result{t: t, stdout: want[i]}.decode(&then)
		result{t: t, stdout: got[i]}.decode(&now)
		wantFields(t, fmt.Sprintf("%s:%d", frozen, i+1), now, then)
	}
}

func wantFields(t *testing.T, path string, got, want any) {
	t.Helper()
	if fields, isObject := want.(map[string]any); isObject {
		now, _ := got.(map[string]any)
		for name, value := range fields {
			if _, present := now[name]; !present {
				t.Errorf("%s.%s is gone", path, name)
				continue
			}
			wantFields(t, path+"."+name, now[name], value)
		}
		return
	}
	// Where a processor fuses multiplying and adding, the last digits differ.
	if number, isNumber := want.(float64); isNumber {
		if now, ok := got.(float64); ok && fmt.Sprintf("%.11g", now) == fmt.Sprintf("%.11g", number) {
			return
		}
	}
	now, _ := json.Marshal(got)
	then, _ := json.Marshal(want)
	equal(t, path, string(now), string(then))
}

func (p *project) lines(args ...string) []string {
	p.t.Helper()
	return slices.Collect(strings.Lines(p.hone(args...).exits(0).stdout))
}

func TestReleasedRunsShowWhatTheyShowed(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"asking", "few-pairs", "import", "killed", "noisy", "parallel", "plan", "refine", "slow", "stepped", "task"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := thaw(t, name)
			folders, _ := filepath.Glob(filepath.Join(released, name, "runs", "*"))
			if len(folders) == 0 {
				t.Fatal("the fixture has no run")
			}
			for _, folder := range folders {
				id := filepath.Base(folder)
				wantReleased(t, filepath.Join(folder, "status.json"), p.lines("status", "--json", "--run", id))
				wantReleased(t, filepath.Join(folder, "log.jsonl"), p.lines("log", "--json", "--run", id))
			}
		})
	}
}

func TestReleasedRunsGoOn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, command string
		iterations    int
		// value is src/value on the branch in the end.
		value string
	}{
		{"asking", "resume", 11, "9000"},
		{"killed", "resume", 4, "7000"},
		{"stepped", "step", 3, "8000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := thaw(t, c.name)
			id, before := p.status().RunID, len(p.log())
			p.hone("approve", "--run", id, "--yes").exits(0)
			path := p.journal(p.status())
			frozen := artifactText(t, filepath.Join(released, c.name, "runs", id, "journal.jsonl"))
			equal(t, "reading leaves the journal as it was", artifactText(t, path) == frozen, true)
			for calls := 0; p.status().Status != run.CapReached; calls++ {
				if calls == 6 {
					t.Fatalf("the run does not end:\n%s", p.hone("status").stdout)
				}
				p.hone(c.command).exits(0)
			}
			s := p.status()
			equal(t, "the run", s.RunID, id)
			// The first release refuses any version but 1, and would misread the new lines.
			raised := strings.Replace(frozen, `"version":1`, `"version":2`, 1)
			equal(t, "of the old lines only the version changed", strings.HasPrefix(artifactText(t, path), raised), true)
			equal(t, "iterations", s.Iterations, c.iterations)
			equal(t, "the value on the branch", p.Git("show", s.Branch+":src/value"), c.value)
			equal(t, "commits on the branch", p.Git("rev-list", "--count", "main.."+s.Branch), fmt.Sprint(s.Keeps))
			rows := p.lines("log", "--json")
			equal(t, "rows", len(rows), c.iterations+1)
			wantReleased(t, filepath.Join(released, c.name, "runs", id, "log.jsonl"), rows[:before])
			equal(t, "lines of the CSV log", strings.Count(p.Read("autoresearch-loop.log"), "\n"), len(rows)+1)
		})
	}
}

func TestAFrozenRunWithHeldAttemptsShowsWhatItShowedAndGoesOn(t *testing.T) {
	long(t)
	t.Parallel()
	p := thawFolder(t, heldRun)
	before := p.status()
	folder := filepath.Join(heldRun, "runs", before.RunID)
	wantReleased(t, filepath.Join(folder, "status.json"), p.lines("status", "--json"))
	wantReleased(t, filepath.Join(folder, "log.jsonl"), p.lines("log", "--json"))
	p.wantAGroup()

	rows := p.log()
	p.hone("approve", "--run", before.RunID, "--yes").exits(0)
	after := p.hone("resume", "--json").finishes()
	equal(t, "it kept more", after.Keeps > before.Keeps, true)
	p.wantNothingLost(rows)
	p.wantBranchOfKeeps()
	p.wantFilesAgree()
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	t.Parallel()
	root := (&cli.App{}).Root()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	for line := range strings.Lines(artifactText(t, filepath.Join(released, "commands.txt"))) {
		path, _, _ := strings.Cut(strings.TrimSpace(line), " -")
		words := strings.Fields(path)
		cmd, _, err := root.Find(words[1:])
		if err != nil || cmd.CommandPath() != path {
			t.Errorf("`%s` is gone", path)
			continue
		}
		for _, flag := range strings.Fields(line)[len(words):] {
			name, long := strings.CutPrefix(flag, "--")
			if (long && cmd.Flag(name) == nil) || (!long && cmd.Flags().ShorthandLookup(flag[1:]) == nil) {
				t.Errorf("`%s %s` is gone", path, flag)
			}
		}
	}
}

func TestAnEventOfALaterHoneIsRefusedByName(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"killed", "task", "refine"} {
		for what, line := range map[string]string{
			"action":  `{"started":{"id":"0.999-levitate","kind":"levitate"}}`,
			"control": `{"control":{"kind":"levitate"}}`,
		} {
			t.Run(name+"/"+what, func(t *testing.T) {
				t.Parallel()
				p := thaw(t, name)
				s := p.status()
				p.hone("approve", "--run", s.RunID, "--yes").exits(0)
				appendEvent(t, p.journal(s), line)
				before := artifactText(t, p.journal(s))
				for _, command := range []string{"status", "log", "resume"} {
					p.hone(command).exits(1, "the "+what+` "levitate"`, "upgrade hone")
				}
				equal(t, "the journal", artifactText(t, p.journal(s)), before)
			})
		}
	}
}

func appendEvent(t *testing.T, path, line string) {
	t.Helper()
	end, err := journal.Read(path, journal.Position{}, func(struct{}) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	w, err := journal.Continue(path, end)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Append(json.RawMessage(line)), w.Close()); err != nil {
		t.Fatal(err)
	}
}
