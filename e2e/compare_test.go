package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hone/hone/internal/compare"
	"github.com/hone/hone/internal/text/sha"
)

// suite has three cases with about 1% of noise, which follows the seed and the side's own values.
var suite = map[string]string{"src/a": "1000\n", "src/b": "2000\n", "src/c": "4000\n", "bench.sh": `
for name in a b c; do
	[ -e src/$name ] || continue
	read -r v < src/$name
	echo "BenchmarkCase_$name-2 100 $((v * (1000 + (HONE_SEED % 9973 * (v + 7) % 9973) % 21) / 1000)) ns/op"
done
`}

var suiteFlags = []string{"--metric", "ns/op#geomean", "--verify", "sh bench.sh"}

func (p *project) compare(args ...string) result {
	p.t.Helper()
	return p.hone(slices.Concat([]string{"compare"}, suiteFlags, args)...)
}

func TestCompareTheWorkingTreeWithWhereItLeftMain(t *testing.T) {
	t.Parallel()
	p := newProject(t, suite)
	fork := p.Head()
	p.Commit("Main moves on", map[string]string{"src/a": "9000\n"})
	p.Git("checkout", "-q", "-b", "topic", fork)
	p.Write("src/b", "1000\n")
	traces := func() string {
		return p.Git("for-each-ref") + p.Git("status", "--short", "--ignored") + p.Sh("find .git -name 'hone*'")
	}
	before := traces()

	var r compare.Result
	p.compare("--json").exits(0).decode(&r)
	equal(t, "the answer", fmt.Sprint(r.Verdict, r.Base.Commit, r.Effect.Low < 0.21 && 0.2 < r.Effect.High, r.Pairs < 10, len(r.Cases)), fmt.Sprint("better", sha.Commit(fork), true, true, 3))
	equal(t, "traces", traces(), before)
	p.compare("--min-gain", "1%").exits(0, "Verdict     20.", "the merge base with main", "* BenchmarkCase_b", "1 shown to be better and 0 worse")
	p.compare("--format", "md").exits(0, "**hone compare: 20.", `| BenchmarkCase\_b |`)
	p.hone("status").exits(2, "nothing has been run here")
}

func TestCompareAsAGate(t *testing.T) {
	t.Parallel()
	p := newProject(t, suite)
	p.compare("--fail-if-worse", "2%").exits(0, "the same, to within 1.0%", "the same files", "passed")
	p.Write("src/c", "4100\n")
	p.compare("--fail-if-worse", "2%").exits(0, "The largest loss not ruled out is")
	p.Write("src/c", "6000\n")
	p.compare().exits(0, "worse")
	p.compare("--fail-if-worse", "2%", "--constraint", "each<=+2%", "--max-samples", "9").exits(1, "failed", "BenchmarkCase_c is")

	p.Sh("rm src/c")
	p.compare("--fail-if-worse", "2%").exits(2, "on the working tree", "'BenchmarkCase_c' was there at the baseline")
	p.Write("bench.sh", "exit 7")
	p.compare("--fail-if-worse", "2%").exits(2, "exited with code 7")
	p.Sh("git checkout -q .; echo '# tuned' >> bench.sh")
	p.compare("--max-samples", "3").exits(0, "The sides differ in bench.sh")
}

func TestCompareSaysWhatItNeeds(t *testing.T) {
	t.Parallel()
	p := newProject(t, suite)
	p.hone("compare").exits(2, "say what to measure")
	p.hone("compare", "--metric", "ns/op", "--verify", "sh bench.sh").exits(2, "'ns/op#geomean'")
	p.hone("compare", "--metric", "score", "--verify", "sh score.sh").exits(2, "--direction")
	p.compare("nowhere").exits(2, "nowhere")
	p.compare("--fail-if-worse", "much").exits(2, "such as 2%")

	p.Write("hone.yaml", "metric: score\ndirection: lower\nverify: sh score.sh\nguard: exit 1\n")
	p.hone("compare", "--yes").exits(3, "sh score.sh")
	p.hone("compare", "--approved-verify", "sh score.sh").exits(0, "Verdict     the same\n")
}

func TestARunOnASuite(t *testing.T) {
	t.Parallel()
	p := newProject(t, suite)
	agent := byIteration("echo 500 > src/a; echo 2400 > src/b", "rm src/c", "echo 500 > src/a")
	s := p.run(agent, 3, append(suiteFlags, "--constraint", "each<=+2%", "--max-samples", "20")...).finishes()
	rows := p.wantVerdicts("constraint_failed", "no_metric", "improved")
	contains(t, rows[1].Detail, "BenchmarkCase_b is")
	contains(t, rows[3].Detail, "each<=+2%")
	equal(t, "cases", fmt.Sprint(rows[3].Cases[0].Name, rows[3].Cases[0].Moved, s.Headline.Cases[0].Moved, s.Headline.Cases[1].Moved), "BenchmarkCase_atrue true false")
	p.hone("show", "3").exits(0, "* BenchmarkCase_a", "  BenchmarkCase_c")
	p.hone("status").exits(0, "1 shown to be better and 0 worse")
	p.hone("report", "--format", "md").exits(0, `| BenchmarkCase\_a |`)
	p.hone("report", "--format", "html", "--output", p.scratch+"/report.html").exits(0)
	contains(t, p.note("report.html"), "Case by case", "2 cases not shown to have moved")
	p.Sh("git config user.name User; git config user.email user@example.com")
	p.hone("land", "--pairs", "8").exits(0, "* BenchmarkCase_a", "cases (")
}

func TestCompareThroughMCP(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.writeContract(set(90), "")
	p.Write("src/value", "80\n")
	p.mcp().call("compare", nil).exits(1, "has not been approved")
	p.hone("approve", "--yes").exits(0)
	p.mcp().call("compare", nil).exits(0, `"verdict":"better"`, `"gain":0.2`)
	p.mcp().call("compare", toolArgs{"base": "--output=x"}).exits(1)
	p.mcp("HONE_RUN_ID=outer").call("compare", nil).exits(1, "hone itself started you")
}
