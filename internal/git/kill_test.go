package git

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

const victimVariable = "WORKSPACE_TEST_VICTIM"

// iterate does all that a loop iteration does, the first copy of data included.
func (f *fixture) iterate(content string) {
	f.Helper()
	f.reopen()
	f.checkout(f.base)
	equal(f, f.files(), with(project, "data/set", "rows\n"))
	commit := f.attempt(map[string]string{"src/main.py": content, "src/new/file": "x\n"}).Commit
	check(f, os.Rename(f.work.Path("data"), f.work.Path("stray")))
	f.checkout(commit)
	equal(f, f.files(), with(project, "data/set", "rows\n", "src/main.py", content, "src/new/file", "x\n"))
}

func TestKilledAtAnyInstant(t *testing.T) {
	t.Parallel()
	in := func(user *gittest.Repo, dir string) *fixture {
		return &fixture{T: t, user: user, base: sha.Commit(user.Head()), spec: TreeSpec{Dir: dir, Editable: true, Copy: []string{"data"}}}
	}
	if userDir, dir, isVictim := strings.Cut(os.Getenv(victimVariable), "\n"); isVictim {
		f := in(gittest.At(t, userDir), dir)
		fmt.Println("ready")
		for i := range 50 {
			f.iterate(fmt.Sprintln(os.Getpid(), i))
		}
		return
	}

	user := gittest.New(t, project)
	user.Write("data/set", "rows\n")
	f, random := in(user, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	started := time.Now()
	f.iterate("first\n")
	whole := time.Since(started)
	for i := range 8 {
		victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		victim.Env = append(os.Environ(), victimVariable+"="+user.Dir+"\n"+f.spec.Dir, "TMPDIR="+t.TempDir())
		// Every git that the victim starts inherits this pipe, so it closes when the last is gone.
		gone, alive, err := os.Pipe()
		check(t, err)
		victim.ExtraFiles = []*os.File{alive}
		stdout, err := victim.StdoutPipe()
		check(t, err)
		check(t, victim.Start())
		check(t, alive.Close())
		_, err = bufio.NewReader(stdout).ReadString('\n')
		check(t, err)
		time.Sleep(time.Duration(random.Float64() * float64(whole)))
		check(t, victim.Process.Kill())
		_ = victim.Wait() // it was killed
		_, _ = gone.Read(make([]byte, 1))
		check(t, gone.Close())
		f.iterate(fmt.Sprintln("after", i))
	}
	equal(t, user.Sh("git fsck --no-dangling; git status --porcelain"), "")
}
