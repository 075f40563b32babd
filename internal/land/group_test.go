package land

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/judge"
	loopconfig "github.com/hone/hone/internal/loop/config"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/view/term"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// scoring is a verify whose score is a formula of the files 1 to 4, which are
// there or not, plus a wobble that follows the count of its runs.
func scoring(formula string) map[string]string {
	return map[string]string{"score.sh": `n=0; [ ! -e "$HOME/n" ] || read -r n < "$HOME/n"; echo $((n + 1)) > "$HOME/n"
for f in 1 2 3 4; do if [ -e src/$f ]; then eval k$f=1; else eval k$f=0; fi; done
echo "score: $((` + formula + ` + n * 7 % 11))"
`}
}

// fourKeeps runs a loop that keeps four large gains on a noisy metric.
func fourKeeps(t *testing.T) (*gittest.Repo, *host.Site, *store.Run) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	g := gittest.New(t, scoring("10000 - 2000 * (k1 + k2 + k3 + k4)"))
	g.Commit("Add the scope", map[string]string{"src/0": ""})
	g.Sh("git config user.name User; git config user.email user@example.com")
	s, err := host.Find(t.Context(), g.Dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()})
	check(err)
	given := loopconfig.New()
	for name, value := range map[string]string{
		"goal": "Lower the score", "metric": "score", "direction": "lower", "verify": "sh score.sh", "scope": "src", "iterations": "4",
		"agent-cmd": `echo > src/$HONE_ITERATION; echo "Hypothesis: idea $HONE_ITERATION"`,
	} {
		check(given.Set(name, value))
	}
	c, err := given.Contract()
	check(err)
	_, err = loopdrive.Preflight(t.Context(), s, &c, loopdrive.Checks{})
	check(err)
	stored, err := loopdrive.Create(t.Context(), s, c, nil)
	check(err)
	r, err := loopdrive.Open(s, stored)
	check(err)
	defer r.Close()
	lines := term.NewLines(io.Discard, run.Cadence{}, nil)
	defer lines.Close()
	summary, err := r.Drive(t.Context(), loopdrive.Options{Options: engine.Options{Watcher: lines}})
	if err != nil || summary.Keeps != 4 || summary.Noise == 0 {
		t.Fatalf("%v: %+v", err, summary)
	}
	return g, s, stored
}

// recast renumbers the keeps, as if attempt 4 had been kept at once, then 2 and 3
// as a group, and last 1 by itself. The commits still add the files 1 to 4 in turn.
func recast(rows []run.Row) {
	gain := func(share float64) judge.Effect {
		return judge.Effect{Gain: share, Low: share / 2, High: 1.5 * share, Bounded: true, Relative: true}
	}
	rows[1], rows[4] = rows[4], rows[1]
	rows[1].Iteration, rows[4].Iteration = 1, 4
	rows[1].Late, rows[1].Effect = &run.Late{After: 5, Order: 4}, new(gain(0.005))
	group := &run.Group{Iterations: []int{2, 3}, Effect: gain(0.008), Pairs: 40}
	for _, i := range group.Iterations {
		rows[i].Reason, rows[i].Group, rows[i].Late, rows[i].Effect = run.InGroup, group, &run.Late{After: 5, Order: i}, new(gain(0.006))
	}
}

func TestLandingLateKeepsAndGroups(t *testing.T) {
	g, s, stored := fourKeeps(t)
	prune := func(formula, wantCommits, wantRemovals string) (*Landing, Result) {
		t.Helper()
		g.Commit("Reweigh", scoring(formula))
		l, err := Open(t.Context(), s, stored, stored, Options{Prune: true, PruneBudget: DefaultPruneBudget, Pairs: 8, Note: func(string) {}})
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		recast(l.view.Rows())
		r, err := l.Land(t.Context())
		if err != nil || r.Status != Ready {
			t.Fatalf("%v: %+v", err, r)
		}
		var commits [][]int
		var removals []string
		for _, c := range r.Commits {
			commits = append(commits, c.Iterations)
		}
		for _, removal := range r.Pruning {
			removals = append(removals, fmt.Sprint(removal.Iterations, removal.Dropped))
		}
		if got := fmt.Sprint(commits, removals); got != wantCommits+" "+wantRemovals {
			t.Fatalf("commits and removals are %s, want %s %s\n%v", got, wantCommits, wantRemovals, r.Pruning)
		}
		return l, r
	}

	l, r := prune("10000 - 2000*k1 - 30*k2 - 30*k3 - 40*k4", "[[4] [2] [3] [1]]", "[[1] false [2 3] false [4] false]")
	const proof = "Only as a group were attempts 2 and 3 proven: together, 0.8% better (95% interval 0.4% to 1.2%, 40 pairs)."
	member := strings.Join(strings.Fields(g.Git("log", "-1", "--format=%B", r.Commits[1].ID)), " ")
	for _, want := range []string{"Attempt 2: not proven by itself; its own estimate, which its selection flatters, is 0.6% better.", proof, "without the whole group"} {
		if !strings.Contains(member, want) {
			t.Errorf("%q is missing from: %s", want, member)
		}
	}
	if request := l.description(); strings.Count(request, proof) != 1 {
		t.Errorf("the proof should stand once in:\n%s", request)
	}

	// One member carries the whole gain, which the run could not have known.
	prune("10000 - 2000*k1 - 60*k3", "[[4] [2] [3]]", "[[1] true [2 3] false [4] false]")
	_, r = prune("10000 - 2000*k1 - 40*k4", "[[4] [1]]", "[[1] false [2 3] true [4] false]")
	if files := g.Git("ls-tree", "--name-only", r.Branch, "src/"); files != "src/0\nsrc/1\nsrc/4" {
		t.Errorf("the files are %q", files)
	}
}

func TestUnitsOfPruning(t *testing.T) {
	first, second := &run.Group{Iterations: []int{1, 3}}, &run.Group{Iterations: []int{4, 5}}
	var strands []strand
	for i, keeps := range [][]run.Row{
		{{Iteration: 1, Group: first}}, {{Iteration: 2}}, nil, {{Iteration: 5, Group: second}},
		{{Iteration: 3, Group: first}, {Iteration: 4, Group: second}},
	} {
		strands = append(strands, strand{change{to: "commit", keeps: keeps}, []int{i + 1}})
	}
	for exact, want := range map[bool]string{true: "[[1] [2] [5] [3 4]]", false: "[[2] [1 5 3 4]]"} {
		var got [][]int
		for _, u := range units(strands, exact) {
			got = append(got, u.iterations())
		}
		if fmt.Sprint(got) != want {
			t.Errorf("exact %v: %v, want %s", exact, got, want)
		}
	}
}

func TestPairsToProve(t *testing.T) {
	member := run.Row{Late: &run.Late{}, Group: &run.Group{Pairs: 400}, Candidate: make([]float64, 4)}
	alone := run.Row{Late: &run.Late{}, Candidate: make([]float64, 300)}
	tie, prompt := run.Row{Reason: run.TieBreak}, run.Row{Candidate: make([]float64, 9)}
	for _, c := range []struct {
		keeps []run.Row
		want  int
	}{{nil, 0}, {[]run.Row{member, tie}, 400}, {[]run.Row{member, alone}, 300}, {[]run.Row{member, prompt}, 0}} {
		if got := pairsToProve([]change{{keeps: c.keeps}}); got != c.want {
			t.Errorf("%d pairs, want %d", got, c.want)
		}
	}
}
