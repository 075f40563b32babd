package e2e

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/run"
)

// smallGains is a project whose score is 100,000 less the number in each
// src/gain.*, with 3% of noise. Each set of gains counts its own runs and steps
// evenly through the noise, which therefore hides a small gain in any one pair
// but averages out without streaks of luck.
var smallGains = map[string]string{"src/gain.0": "0\n", "small.sh": `
score=${START:-100000} files=0 name=
for file in src/gain.*; do
	read -r gain < "$file"
	score=$((score - gain)) files=$((files + 1)) name=$name-${file#*.}
done
n=0; [ ! -e "$T/runs$name" ] || read -r n < "$T/runs$name"
echo $((n + 1)) > "$T/runs$name"
step=$((files % 2 ? 3820 : 2929))
echo "score: $((score + (n * step + 5000) % 10000 - 5000 + HONE_SEED % 10))"
`}

// gain is a script that takes amount off the score of smallGains, in a file of its own.
func gain(amount int) string { return fmt.Sprintf("echo %d > src/gain.$HONE_ITERATION", amount) }

// smallGain is too small for a first verdict. Four together are enough for one.
var smallGain = gain(1200)

// smallArgs returns a `hone run` of smallGains, with a script for each iteration.
func smallArgs(scripts []string, flags ...string) []string {
	return runArgs(byIteration(scripts...), len(scripts), append([]string{"--verify", "sh small.sh", "--seed", "1"}, flags...)...)
}

func times(n int, script string) []string { return slices.Repeat([]string{script}, n) }

// wantBranchOfKeeps checks that the run's branch has one commit for each keep and
// no other, and that a commit is marked with just the group that proved it.
func (p *project) wantBranchOfKeeps() (keeps []run.Row) {
	p.t.Helper()
	s := p.status()
	var want []string
	for _, row := range p.log() {
		if row.Status != run.Keep {
			continue
		}
		var members []string
		if row.Group != nil {
			for _, n := range row.Group.Iterations {
				members = append(members, strconv.Itoa(n))
			}
		}
		equal(p.t, "in a group", row.Reason == run.InGroup, len(members) > 1)
		keeps, want = append(keeps, row), append(want, fmt.Sprintf("%s %d (%s)", row.Commit, row.Iteration, strings.Join(members, ", ")))
	}
	const format = "--format=%H %(trailers:key=Hone-Iteration,valueonly,separator=) (%(trailers:key=Hone-Group,valueonly,separator=))"
	got := strings.Split(p.Git("log", format, "main.."+s.Branch), "\n")
	slices.Sort(got)
	slices.Sort(want)
	equal(p.t, "the branch", strings.Join(got, "\n"), strings.Join(want, "\n"))
	equal(p.t, "keeps", s.Keeps, len(keeps))
	return keeps
}

// wantAGroup is wantBranchOfKeeps for a run that must have kept a group.
func (p *project) wantAGroup() []run.Row {
	p.t.Helper()
	keeps := p.wantBranchOfKeeps()
	if !slices.ContainsFunc(keeps, func(row run.Row) bool { return row.Group != nil }) {
		p.t.Fatalf("no group was kept:\n%s", p.hone("log").stdout)
	}
	return keeps
}

// wantFilesAgree checks that the CSV log has each row once, as it now stands.
func (p *project) wantFilesAgree() {
	p.t.Helper()
	lines, rows := slices.Collect(strings.Lines(p.Read("autoresearch-loop.log")))[1:], p.log()
	if len(lines) != len(rows) {
		p.t.Fatalf("%d rows, but the CSV log has:\n%s", len(rows), strings.Join(lines, ""))
	}
	for i, row := range rows {
		cells := strings.Split(lines[i], ",")
		equal(p.t, "iteration and status in the CSV log", cells[0]+" "+cells[4], fmt.Sprint(row.Iteration, " ", row.Status))
		equal(p.t, "held in the CSV log", strings.Contains(lines[i], "may yet be kept"), row.Held)
		equal(p.t, "the commit in the CSV log is the row's", strings.HasPrefix(string(row.Commit), cells[1]), true)
	}
}

func TestSmallGainsAreHeldAndThenKeptAsAGroup(t *testing.T) {
	t.Parallel()
	p := newProject(t, smallGains)
	r := p.hone(smallArgs(times(5, smallGain), "--on-keep", `echo "$HONE_ITERATION $HONE_COMMIT $(git rev-parse $HONE_BRANCH)" >> "$T/kept"`)...)
	s := r.exits(0, "  held  ", "Kept as a group").finishes()

	keeps := p.wantAGroup()
	equal(t, "calls of the hook", strings.Count(p.note("kept"), "\n"), len(keeps))
	for _, row := range keeps {
		contains(t, p.note("kept"), fmt.Sprintln(row.Iteration, row.Commit, s.Head))
		equal(t, "the files of its commit", p.Git("show", "--format=", "--name-only", string(row.Commit)), fmt.Sprint("src/gain.", row.Iteration))
		equal(t, "guard", row.Guard, run.Pass)
		equal(t, "kept late", row.Late != nil && !row.Held, true)
	}
	if e, truth := s.Headline.Effect, 0.012*float64(len(keeps)); len(keeps) < 4 || e.Low > truth || e.High < truth {
		t.Errorf("the headline is %+v, and %d gains of 1.2%% were kept", e, len(keeps))
	}
	p.wantFilesAgree()
	equal(t, "lessons about the group", strings.Count(p.Read("autoresearch-lessons.md"), "## positive"), 1)
	shown := p.hone("show", strconv.Itoa(keeps[len(keeps)-1].Iteration)).exits(0, "together are", "fresh pairs", "modify.prompt.md", "of earlier samples")
	equal(t, "it fits a screen", strings.Count(shown.stdout, "\n") < 30, true)
}

func TestHeldAttemptsAreShownAsOpenAndStopSkipsTheirLastTrial(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t, smallGains)
	// Five discards in a row would be a pivot.
	scripts := append(times(5, gain(500)), pause("agent"), smallGain)
	h := p.start(smallArgs(scripts)...)
	p.await("agent")

	s, rows := p.status(), p.log()
	if len(s.Held) < 3 {
		t.Fatalf("too few attempts are held:\n%s", p.hone("log").stdout)
	}
	_, heldSection, _ := strings.Cut(p.note("prompt.6.modify"), "# Held")
	heldSection, rest, _ := strings.Cut(heldSection, "\n# ")
	for _, held := range s.Held {
		row := rows[held.Iteration]
		equal(t, "the row", fmt.Sprintln(row.Status, row.Reason, row.Held), "discard inconclusive true\n")
		contains(t, heldSection, row.Description)
		lacks(t, rest+p.Read("autoresearch-lessons.md"), row.Description)
		p.hone("status").exits(0, row.Description+" (perhaps ")
		p.hone("show", strconv.Itoa(row.Iteration)).exits(0, "held", "perhaps ")
	}
	lacks(t, p.note("prompt.6.modify"), "REFINE", "PIVOT")
	equal(t, "pivots", s.Pivots, 0)
	p.wantFilesAgree()

	stop := p.start("stop")
	eventually(t, "the stop is journalled", func() bool { return strings.Contains(artifactText(t, p.journal(s)), `"kind":"stop"`) })
	p.leave("agent.go", "")
	stopped := h.wait().ends(0, run.UserStop)
	stop.wait().exits(0)
	equal(t, "held after the stop", len(stopped.Held), len(s.Held))
	_, afterStop, _ := strings.Cut(artifactText(t, p.journal(s)), `"kind":"stop"`)
	lacks(t, afterStop, `"kind":"combine"`)

	p.hone("resume", "--json").finishes()
	contains(t, artifactText(t, p.journal(s)), `"purpose":"last"`)
}

func TestAGroupIsSplitAroundTheMemberThatFailsTheGuard(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t, smallGains)
	p.hone(smallArgs(append([]string{smallGain, smallGain + "; : > src/broken"}, times(4, smallGain)...))...).finishes()
	keeps, culprit := p.wantAGroup(), p.log()[2]
	equal(t, "the culprit", fmt.Sprintln(culprit.Status, culprit.Reason, culprit.Guard, culprit.Held), "discard guard_failed fail false\n")
	equal(t, "most of the others are kept", len(keeps) >= 4, true)
	p.wantFilesAgree()
}

func TestOfTwoHeldAttemptsThatConflictOneJoinsTheGroup(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t, smallGains)
	rivals := []string{"echo a > src/notes; " + smallGain, "echo b > src/notes; " + smallGain}
	p.hone(smallArgs(append(rivals, times(4, smallGain)...))...).finishes()
	keeps, rows := p.wantAGroup(), p.log()
	equal(t, "just one rival is kept", (rows[1].Status == run.Keep) != (rows[2].Status == run.Keep), true)
	equal(t, "most of the others are kept", len(keeps) >= 4, true)
	p.wantFilesAgree()
}

func TestOneSampleHoldsNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, smallGains)
	r := p.hone(smallArgs([]string{smallGain, gain(-20000), gain(100), gain(100), gain(100)}, "--max-samples", "1")...)
	s := r.finishes()
	equal(t, "some attempts lost", s.Discards > 0, true)
	lacks(t, artifactText(t, p.journal(s)), `"held":true`, `"kind":"combine"`)
	lacks(t, r.stderr+p.note("prompt.5.modify"), "held", "Held")
}

func TestStepsHoldAndCombine(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t, smallGains)
	p.hone(initArgs(phased(smallGain), 5, "--verify", "sh small.sh", "--seed", "1")...).exits(0)
	var messages strings.Builder
	for last := (stepped{}); last.Status != run.CapReached; {
		now := p.step()
		if last.Next != "" && now.Step != last.Next || strings.Count(messages.String(), "\n") > 100 {
			t.Fatalf("after these steps came %s:\n%s", now.Step, messages.String())
		}
		last = now
		fmt.Fprintln(&messages, now.Message)
		p.wantState("stats.kept", strconv.Itoa(now.Keeps), "hone.next_phase", now.Next, "stats.consecutive_discards", "0")
	}
	keeps := p.wantAGroup()
	contains(t, messages.String(), "decide: held", "Next: report")
	contains(t, p.note("prompt.1.learn"), "draw no lesson from them")
	equal(t, "keeps in the results file", strings.Count(p.Read(resultsFile), "\tkeep\t"), len(keeps))
	p.wantState("status", "completed")
	p.wantFilesAgree()
}

func TestHeldAttemptsAreMeasuredWhileTheAgentWorks(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t, smallGains)
	// The last agent ends only once an earlier attempt has been run again.
	const waiting = `was=$(cat "$T"/runs-0-*); while [ "$(cat "$T"/runs-0-*)" = "$was" ]; do sleep 0.02; done; `
	p.hone(smallArgs([]string{"sleep 0.3; " + gain(500), "sleep 0.3; " + gain(500), waiting + smallGain}, "--overlap")...).finishes()
	p.wantBranchOfKeeps()
}

// compute begins a script that keeps a core busy for a moment.
const compute = `i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done; `

func TestPairsRunTogetherOnlyWhereThatMisleadsNobody(t *testing.T) {
	long(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can keep a command on one core")
	}
	t.Parallel()
	t.Run("computes", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, smallGains)
		verify := compute + `grep Cpus_allowed_list /proc/self/status >> "$T/cores"; . ./small.sh`
		r := p.hone(smallArgs([]string{gain(30000)}, "--verify", verify, "--pairing", "together")...)
		p.skipUnlessVerifyGot(0.25)
		s := r.finishes()
		p.wantVerdicts("improved")
		for line := range strings.Lines(artifactText(t, p.journal(s))) {
			if a := gjson.Get(line, "started"); a.Get("kind").String() == "sample" && a.Get("takes.#").Int() == 2 && a.Get("phase").String() != "init" {
				equal(t, "together in phase "+a.Get("phase").String(), a.Get("together").Bool(), a.Get("phase").String() == "verify")
			}
		}
		pinned := slices.ContainsFunc(strings.Split(strings.TrimSpace(p.note("cores")), "\n"), func(line string) bool { return !strings.ContainsAny(line, "-,") })
		equal(t, "some runs were kept on one core", pinned, true)
	})
	t.Run("sleeps", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, smallGains)
		p.hone(smallArgs([]string{smallGain}, "--verify", "sleep 0.1; . ./small.sh", "--pairing", "together")...).
			exits(2, "--pairing together is refused", "computes for only")
		equal(t, "the agent's prompt", p.note("prompt.1.modify"), "")
	})
}

// This test is not parallel, because its verify needs two idle cores.
func TestPairsDoNotRunTogetherIfVerifyUsesSeveralCores(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can keep a command on one core")
	}
	p := newProject(t, smallGains)
	r := p.hone(smallArgs([]string{":"}, "--verify", "work() { "+compute+"}; work & work & work & wait; . ./small.sh", "--pairing", "together")...)
	p.skipUnlessVerifyGot(1.25)
	r.exits(2, "--pairing together is refused", "confined to one")
}

// skipUnlessVerifyGot skips a test on a machine that was too busy to give two of
// the baseline's runs more than so many cores.
func (p *project) skipUnlessVerifyGot(cores float64) {
	p.t.Helper()
	calibration, _, _ := strings.Cut(artifactText(p.t, p.journal(p.status())), `"kind":"probe"`)
	runs := 0
	for line := range strings.Lines(calibration) {
		for _, sample := range gjson.Get(line, "finished.outcome.readings.#.sample").Array() {
			if sample.Get("cpu").Float() > cores*sample.Get("seconds").Float() {
				runs++
			}
		}
	}
	if runs < 2 {
		p.t.Skipf("verify did not get %v cores of this machine", cores)
	}
}

func TestAVerifyThatFailsNowAndThenLosesNothing(t *testing.T) {
	long(t)
	t.Parallel()
	// One run in twenty fails, the very first among them.
	const flaky = `n=0; [ ! -e "$T/all" ] || read -r n < "$T/all"; echo $((n + 1)) > "$T/all"; [ $((n % 20)) != 0 ] || exit 1; . ./small.sh`
	p := newProject(t, smallGains)
	s := p.hone(smallArgs([]string{gain(15000), gain(15000), gain(15000)}, "--verify", flaky)...).finishes()
	p.wantVerdicts("improved", "improved", "improved")
	equal(t, "a headline", s.Headline != nil, true)
	p.Git("config", "user.name", "A")
	p.Git("config", "user.email", "a@example.com")
	p.hone("land", "--pairs", "20").exits(0)
}

func TestAGuardThatFailsOnceLosesNoGain(t *testing.T) {
	long(t)
	t.Parallel()
	const flaky = `[ ! -e "$T/fail" ] || { rm "$T/fail"; exit 1; }`
	t.Run("alone", func(t *testing.T) {
		t.Parallel()
		p := newProject(t)
		p.run(`[ $HONE_PHASE = rework ] || { : > "$T/fail"; `+set(90)+`; }`, 1, "--guard", flaky).finishes()
		p.wantVerdicts("rework:guard_failed", "improved")
	})
	t.Run("in a group", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, smallGains)
		p.hone(smallArgs(append([]string{`: > "$T/fail"; ` + smallGain}, times(4, smallGain)...), "--guard", flaky)...).finishes()
		p.wantAGroup()
		lacks(t, strings.Join(verdicts(p.log()), " "), "guard_failed")
	})
}

func TestTheEditsOfAnAgentThatTimesOutAreMeasured(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t)
	p.run(byIteration(set(90)+"; sleep 600", "echo '1 +' > src/value; sleep 600"), 2, "--agent-timeout", "2s").finishes()
	rows := p.wantVerdicts("improved", "timeout")
	equal(t, "the edit that does not work is stored", p.Git("show", string(rows[2].Commit)+":src/value"), "1 +")
}

func TestANoisyMetricAroundZeroShowsItsEffectInItsUnit(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t, smallGains)
	p.env = append(p.env, "START=0")
	s := p.hone(smallArgs([]string{gain(500), gain(20000)})...).finishes()
	rows := p.log()
	equal(t, "verdict", rows[2].Reason, run.Improved)
	if e := rows[2].Effect; e.Relative || e.Gain < 15000 || e.Gain > 25000 || s.Headline.Effect.Relative {
		t.Errorf("the effect is %+v and the headline %+v, and the true gain is 20000", e, s.Headline.Effect)
	}
	shown := p.hone("status").stdout + p.hone("log").stdout + p.hone("show", "2").stdout + p.note("prompt.2.modify")
	lacks(t, strings.ReplaceAll(shown, "95% interval", ""), "%")
}
