package git

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

// BenchmarkIteration reports the workspace's share of a loop iteration (reset
// the agent's tree, snapshot it, check the candidate out) in git cycles: add -A,
// commit, diff-tree, reset --hard and clean -ffd on the same files. The two
// alternate, with the same edits, and the ratio is that of their median times.
func BenchmarkIteration(b *testing.B) {
	for _, files := range []int{200, 20_000} {
		b.Run(fmt.Sprint(files, "files"), func(b *testing.B) { benchmarkIteration(b, files) })
	}
}

func benchmarkIteration(b *testing.B, size int) {
	name := func(i int) string { return fmt.Sprintf("src/d%03d/f%05d.txt", i%size/40, i%size) }
	files := map[string]string{}
	for i := range size {
		files[name(i)] = fmt.Sprintln("file", i)
	}
	user := gittest.New(b, files)
	user.Git("config", "gc.auto", "0")
	user.Git("repack", "-adq")
	base, ctx, repo := user.Head(), b.Context(), discover(b, user.Dir)
	open := func(editable bool) *Tree {
		tree, err := repo.OpenTree(ctx, TreeSpec{Dir: b.TempDir(), Editable: editable})
		check(b, err)
		check(b, tree.Checkout(ctx, sha.Commit(base)))
		return tree
	}
	editable, measured := open(true), open(false)
	edit := func(in *gittest.Repo, n int) {
		for i := range 3 {
			in.Write(name(n*7+i*53), fmt.Sprintln("edit", n, i, in.Dir))
		}
		check(b, os.Remove(in.Path(name(n*7+1))))
		in.Write("src/new.txt", fmt.Sprintln("new", n, in.Dir))
	}
	timed := func(do func()) time.Duration {
		start := time.Now()
		do()
		return time.Since(start)
	}
	time.Sleep(time.Second) // until git trusts the times of all these new files

	var ours, cycles []time.Duration
	for n := 0; b.Loop(); n++ {
		spent := timed(func() { check(b, editable.Checkout(ctx, sha.Commit(base))) })
		edit(gittest.At(b, editable.Path()), n)
		ours = append(ours, spent+timed(func() {
			snapshot, err := editable.Snapshot(ctx, SnapshotRequest{Base: sha.Commit(base), Message: "Try", Ref: fmt.Sprint("refs/hone/run/", n), Rules: srcOnly})
			check(b, err)
			equal(b, len(snapshot.Files), 5)
			check(b, measured.Checkout(ctx, snapshot.Commit))
		}))

		edit(user, n)
		cycles = append(cycles, timed(func() {
			user.Git("add", "-A")
			user.Git("commit", "-qm", "Try")
			user.Git("diff-tree", "-r", base, "HEAD")
			user.Git("reset", "-q", "--hard", base)
			user.Git("clean", "-qffd")
		}))
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "ms/iteration")
	b.ReportMetric(median(cycles), "ms/cycle")
	b.ReportMetric(median(ours)/median(cycles), "cycles/iteration")
}
