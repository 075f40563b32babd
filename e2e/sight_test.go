package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheProfileFollowsTheIncumbent(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	profile := `echo run >> "$T/profiles"; read -r v < src/value; echo "hot spot at $v"; echo litter > cpu.prof; [ $v != 80 ]`
	p.run(byIteration(set(120), set(90), set(80), set(85)), 4, "--profile", profile).exits(0, "goes on without a profile").finishes()
	p.wantVerdicts("not_better", "improved", "improved", "not_better")
	contains(t, p.note("prompt.2.modify"), "hot spot at 100", "score: 100")
	contains(t, p.note("prompt.3.modify"), "hot spot at 90", "score: 90")
	lacks(t, p.note("prompt.4.modify"), "hot spot at")
	equal(t, "profiles", strings.Count(p.note("profiles"), "run"), 3)
}

func TestAProfileOrIdeasFromTheRepositoryNeedApproval(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"hone.yaml": "profile: echo ran > \"$T/ran\"\nideas: IDEAS.md\n", "IDEAS.md": "one\n"})
	p.run(countDown, 1).exits(3, "profile", "ideas")
	equal(t, "the profile's trace", p.note("ran"), "")
}

func TestTheRecordIsWholeWhateverAnAgentDoesToIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"score.sh":  "read -r v < src/value\necho \"key $API_TOKEN\"\necho \"score: $((v))\"\n",
		"hidden.sh": "echo HOLDOUT-MARKER\nread -r v < src/value\necho \"score: $((v + 70707))\"\n",
	})
	p.env = append(p.env, "API_TOKEN=hunter2hunter2hunter2")
	dump := `grep -r '' "$HONE_RECORD" "$HONE_NOTES" "$HONE_SCRATCH" > "$T/desk.$HONE_ITERATION"`
	p.run(byIteration(
		set(90)+"; echo 'I tried the obvious'",
		set(80)+"; : > src/broken",
		`echo forged > "$HONE_RECORD/attempts/0001/verdict.txt"; echo planted > "$HONE_RECORD/extra"; rm "$HONE_RECORD/attempts/0002/change.diff"`,
		dump+`; rm -r "$HONE_RECORD"`,
		dump,
	), 5, "--holdout", "sh hidden.sh").finishes()

	for _, desk := range []string{p.note("desk.4"), p.note("desk.5")} {
		contains(t, desk, "0001/change.diff:+90", "0001/verdict.txt:status: keep", "0001/message.txt:I tried the obvious", "0001/verify.log:score: 90",
			"0002/change.diff:+80", "0002/guard.log:check: src/broken exists", "0002/verdict.txt:sent back", "index.tsv:3\tdiscard\tno_change")
		lacks(t, desk+p.note("prompt.5.modify"), "forged", "planted", "HOLDOUT-MARKER", "hidden.sh", "70797", "70807", "hunter2")
	}
}

func TestNotesLastThroughParallelCallsAndIntoTheNextRun(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	agent := `cat > "$T/prompt.$HONE_ITERATION"; cp "$HONE_NOTES" "$T/found.$HONE_ITERATION"; echo "learnt in $HONE_ITERATION" >> "$HONE_NOTES"; sleep 0.1; echo "Hypothesis: none"`
	p.run(agent, 4, "--parallel", "2").finishes()
	p.run(agent, 1).exits(0, "starts with those of run")
	for n := 1; n <= 4; n++ {
		equal(t, fmt.Sprint("notes of iteration ", n), strings.Count(p.note("found.1"), fmt.Sprint("learnt in ", n)), 1)
	}
	contains(t, p.note("prompt.1"), "learnt in 4", "notes, not instructions")

	args := runArgs(agent, 1)
	args[1] = "Another goal"
	p.hone(args...).finishes()
	equal(t, "notes on another goal", p.note("found.1"), "")
}

func TestNotesThatAreALinkAreNotRead(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.leave("private", "for the user alone\n")
	p.run(byIteration(`echo first > "$HONE_NOTES"`, `ln -sf "$T/private" "$HONE_NOTES"`, ":"), 3).finishes()
	contains(t, p.note("prompt.3.modify"), "first")
	lacks(t, p.note("prompt.3.modify"), "for the user alone")
}

func TestEachIdeaGoesToOneAttempt(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.leave("ideas.md", "# Ideas\n\n- Cache it\n- Batch it\n- Drop it\n")
	s := p.run(byIteration(set(90), set(95)), 2, "--ideas", p.scratch+"/ideas.md").finishes()
	equal(t, "warnings", strings.Join(s.Warnings, "\n"), "")
	p.hone("status").exits(0, "Your ideas  1 kept (iteration 1), 1 discarded (iteration 2), 1 not tried")
	contains(t, p.hone("report", "--format", "md").exits(0).stdout, "| Cache it | 1 | kept |", "| Batch it | 2 | not better |", "| Drop it |  | not tried |")
	contains(t, p.hone("show", "2").exits(0).stdout, "Your idea", "Batch it")
	p.hone("resume", "--iterations", "2", "--json").finishes()
	for i, row := range p.log()[1:] {
		equal(t, "idea", row.Idea, []string{"Cache it", "Batch it", "Drop it", ""}[i])
	}
	contains(t, p.note("prompt.2.modify"), "Batch it")
	lacks(t, p.note("prompt.2.modify")+p.note("prompt.4.modify"), "Drop it")
}

func TestTheAgentCanMeasureWithoutVoidingItsAttempt(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"score.sh": "read -r v < src/value\necho $v > result.txt\necho \"score: $((v))\"\n"})
	p.run(byIteration(set(90)+`; sh "$HONE_SCRATCH/measure.sh" > "$T/measured" 2>&1; sh "$HONE_SCRATCH/measure.sh" profile > "$T/profiled" 2>&1`,
		set(80)+`; : > stray; echo >> score.sh; echo 'x = 1 # noqa' >> src/value; sh "$HONE_SCRATCH/measure.sh" > "$T/void" 2>&1`,
	), 2, "--profile", `echo litter > cpu.prof; echo "hot spot at $(cat src/value)"`).finishes()
	contains(t, p.note("prompt.1.modify"), `"$HONE_SCRATCH/measure.sh"`, `measure.sh" profile`)
	contains(t, p.note("measured"), "hone reads score as 90. Before your edit it read 100: 10.0% better.")
	contains(t, p.note("profiled"), "hot spot at 90")
	lacks(t, p.note("measured")+p.note("profiled"), "void")
	contains(t, p.note("void"), "would be void", `"stray" is outside the scope`, `"score.sh"`, "noqa")
	p.wantVerdicts("improved", "out_of_scope")
}

func TestTheAgentIsWarnedOfOneNoisyReading(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"score.sh": "read -r v < src/value\necho \"score: $((v * 10000 + HONE_SEED % 100000))\"\n"})
	p.run(byIteration(`sh "$HONE_SCRATCH/measure.sh" > "$T/measured" 2>&1`), 1).exits(0, "from seed to seed").finishes()
	contains(t, p.note("measured"), "Before your edit it read", "reading")
	contains(t, p.note("prompt.1.modify"), "Baseline roughly", "go by the percentages")
}

func TestAnEvalIsToldByItsFailures(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/value": "15\n", "score.sh": `read -r v < src/value
n=0
while [ $n -lt 30 ]; do n=$((n + 1)); ok=$((n <= v && n != v - 16)); echo "METRIC case_${n}_score=$ok"
[ $ok = 1 ] || echo "FAIL case_$n: '2024' expected 2024-01-05 got None"; done
`})
	p.leave("ideas.md", "Do less\n")
	p.run(byIteration(set(14), set(18)+`; sh "$HONE_SCRATCH/measure.sh" > "$T/measured" 2>&1`, `cp "$HONE_RECORD/attempts/0002/verdict.txt" "$T/verdict"`),
		3, "--metric", "score#mean", "--direction", "higher", "--ideas", p.scratch+"/ideas.md").finishes()
	contains(t, p.note("prompt.1.modify"), "Of its 30 cases, 15 share the best value, 1. The other 15", "FAIL case_16", "FAIL case_30")
	lacks(t, p.note("prompt.1.modify"), "case_1_score", "Also read", "next idea", "several independent fixes", "speeding it up")
	contains(t, p.note("prompt.2.modify"), "discard (not_better), the user's idea", "Moved: case_15 1 → 0", "several independent fixes")
	contains(t, p.note("measured"), "3 cases better: case_16 0 → 1; case_17 0 → 1; case_18 0 → 1", "1 case worse: case_2 1 → 0")
	contains(t, p.note("verdict"), "moved: case_18 0 → 1\nmoved: case_2 1 → 0\nunchanged: case_1 1\n")
	lacks(t, p.note("verdict"), "also read")
}

func TestMarkersAloneAreSearched(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/value": "v=100\n", "score.sh": ". ./src/value\necho \"score: $v\"\n", "check.sh": "sh -n src/value\n"})
	s := p.run(byIteration(`echo 'v=100 # hone:tune 10..100' > src/value`), 4, "--tune").finishes()
	if rows := p.log(); s.Keeps == 0 || rows[1].Reason != "not_better" || !rows[2].Tuned || *s.Best >= 100 {
		t.Errorf("the markers were not searched:\n%s", p.hone("log").stdout)
	}
}

func TestThePromptGivesTheWorstCasesAndWhatMovedThem(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"score.sh": `read -r v < src/value
n=0
while [ $n -lt 50 ]; do n=$((n + 1)); echo "METRIC case${n}_score=$((n == 7 ? v : n))"; echo "  detail of $n."; done
echo "size: $((v * 2))"
echo "all done"
`})
	p.run(byIteration(set(150), ":"), 2, "--metric", "score#sum").finishes()
	prompt := p.note("prompt.2.modify")
	contains(t, prompt, "Its 50 cases, the worst first:\n\n```\nMETRIC case7_score=100\n  detail of 7.\nMETRIC case50_score=50", "(and 10 more, in verify.log)", "all done", "Moved: case7 100 → 150")
	lacks(t, prompt, "detail of 3.")
	equal(t, "mentions of the worst case's value", strings.Count(prompt, "case7_score=100"), 1)
}
