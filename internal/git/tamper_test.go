package git

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

// atBothSizes runs a test on the project as it is, and grown to where checkouts take another way.
func atBothSizes(t *testing.T, test func(t *testing.T, files map[string]string)) {
	t.Helper()
	large := maps.Clone(project)
	for i := range largeTree {
		large[fmt.Sprintf("filler/%d", i)] = "\n"
	}
	for name, files := range map[string]map[string]string{"small": project, "large": large} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, files)
		})
	}
}

func TestNoTamperingIsMissed(t *testing.T) {
	t.Parallel()
	atBothSizes(t, noTamperingIsMissed)
}

func noTamperingIsMissed(t *testing.T, files map[string]string) {
	const file = "src/lib/util.py"
	want := with(files, ".gitattributes", "*.txt text\n")
	f := over(t, gittest.New(t, want), TreeSpec{})
	for _, c := range []struct {
		script   string
		tampered []string
	}{
		{"cp -p $f ../old; echo 'b = 2' >$f; touch -r ../old $f", []string{file}},
		{"echo 'b = 2' >../new; touch -r $f ../new; mv ../new $f", []string{file}},
		{"ln $f ../twin; echo 'b = 2' >../twin; rm ../twin", []string{file}},
		{"cp -pR src/lib ../lib; echo 'b = 2' >../lib/util.py; touch -r $f ../lib/util.py; rm -r src/lib; mv ../lib src", []string{file}},
		{"mv src/lib ../moved; ln -s ../../moved src/lib", []string{file}},
		{"mv $f ../util.py; ln -s ../../../util.py $f", []string{file}},
		{"mv $f x; mv src/main.py $f; mv x src/main.py", []string{file, "src/main.py"}},
		{"chmod +x $f", []string{file}},
		{"rm $f", []string{file}},
		{"rm $f; mkdir $f", []string{file}},
		{"echo '* eol=crlf' >.gitattributes; echo >$f", []string{".gitattributes", file}},
		{"touch $f", nil},
	} {
		f.sh("f=" + file + "; " + c.script)
		if got := f.tampered(); !slices.Equal(got, c.tampered) {
			t.Errorf("after %s, tampered are %q", c.script, got)
		}
		f.checkout(f.base)
		equal(t, f.files(), want)
		equal(t, f.tampered(), nil)
	}
}

func TestNoEditRightAfterACheckoutIsMissed(t *testing.T) {
	t.Parallel()
	atBothSizes(t, noEditRightAfterACheckoutIsMissed)
}

func noEditRightAfterACheckoutIsMissed(t *testing.T, files map[string]string) {
	f := over(t, gittest.New(t, files), TreeSpec{})
	path := f.work.Path("src/main.py")
	for range 20 {
		f.checkout(f.base)
		info, err := os.Stat(path)
		check(t, err)
		equal(t, f.work.Read("src/main.py"), "a = 1\n")
		check(t, os.WriteFile(path, []byte("a = 2\n"), 0o644))
		check(t, os.Chtimes(path, time.Time{}, info.ModTime()))
		equal(t, f.tampered(), []string{"src/main.py"})
	}
}

func TestCheckoutReachesEveryCommit(t *testing.T) {
	t.Parallel()
	atBothSizes(t, checkoutReachesEveryCommit)
}

func checkoutReachesEveryCommit(t *testing.T, files map[string]string) {
	f := over(t, gittest.New(t, files), TreeSpec{})
	commits, contents := []string{string(f.base)}, map[string]map[string]string{string(f.base): files}
	for _, script := range []string{
		"echo 'a = 2' >src/main.py; chmod -x verify.sh",
		"mv src/main.py 'src/[m]ain*.py'",
		"rm -r src/lib; echo >src/lib",
		"rm src/main.py; mkdir src/main.py; echo >src/main.py/x",
		"rm src/main.py; ln -s lib src/main.py; echo >':(top)x'",
	} {
		f.user.Sh("git reset -q --hard " + string(f.base) + "; " + script + "; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm Change")
		commits, contents[f.user.Head()] = append(commits, f.user.Head()), readAll(t, f.user.Dir, ".git")
	}
	for i, from := range commits {
		for _, to := range commits[i+1:] {
			for _, commit := range []string{from, to} {
				f.checkout(sha.Commit(commit))
				equal(t, f.files(), contents[commit])
				equal(t, f.work.Git("status", "--porcelain"), "")
			}
		}
	}
}
