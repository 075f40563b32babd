package demo_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hone/hone/internal/cli/demo"
)

// A project is the demo in a folder, run with nothing but sh on PATH.
type project struct {
	t        *testing.T
	dir, bin string
}

func create(t *testing.T) project {
	t.Helper()
	t.Parallel()
	p := project{t: t, dir: t.TempDir(), bin: t.TempDir()}
	sh, err := exec.LookPath("sh")
	p.must(err)
	p.must(os.Symlink(sh, filepath.Join(p.bin, "sh")))
	p.must(demo.Create(p.dir))
	return p
}

func (p project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// run builds the cache, and runs the command that a flag names.
func (p project) run(flag string, env ...string) (string, error) {
	cmd := exec.Command("sh", "-c", demo.Flags()["build"]+" && "+demo.Flags()[flag])
	cmd.Dir, cmd.Env = p.dir, append([]string{"PATH=" + p.bin}, env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (p project) read(name string) string {
	content, err := os.ReadFile(filepath.Join(p.dir, name))
	p.must(err)
	return string(content)
}

func (p project) propose(iteration int, phase string) {
	p.t.Helper()
	before := p.read("src/policy.sh")
	_, err := p.run("agent-cmd", fmt.Sprint("HONE_ITERATION=", iteration), "HONE_PHASE="+phase)
	p.must(err)
	if p.read("src/policy.sh") == before {
		p.t.Errorf("the %s of attempt %d changes nothing", phase, iteration)
	}
}

func (p project) misses() (total int) {
	p.t.Helper()
	for seed := range 5 {
		out, err := p.run("verify", fmt.Sprint("HONE_SEED=", seed))
		p.must(err)
		var misses int
		_, err = fmt.Sscanf(out, "misses: %d\n", &misses)
		p.must(err)
		total += misses
	}
	return total
}

func TestTheEditsDoWhatTheReadmeSays(t *testing.T) {
	p := create(t)
	start := p.misses()
	p.propose(1, "modify")
	if out, err := p.run("guard"); err == nil || !strings.Contains(out, "wrong colour") {
		t.Errorf("the guard let the first edit pass: %q", out)
	}
	p.propose(1, "rework")
	mended := p.misses()
	last, err := strconv.Atoi(demo.Flags()["iterations"])
	p.must(err)
	for iteration := 3; iteration <= last; iteration++ {
		p.propose(iteration, "modify")
	}
	_, err = p.run("guard")
	p.must(err)
	best := p.misses()
	p.propose(2, "modify")
	if harmed := p.misses(); mended >= start || best >= mended || harmed <= best {
		t.Errorf("misses: %d at the start, %d after the first edit, %d after the small ones, %d after the harmful one", start, mended, best, harmed)
	}
}

func TestGuard(t *testing.T) {
	p := create(t)
	for _, c := range []struct{ file, old, new, want string }{
		{"src/serve.sh", "", "", "ok\n"},
		{"src/serve.sh", `echo "$page"`, ":", "never been fetched"},
		{"src/serve.sh", "slots=40", "slots=400", "more than its 40"},
		{"src/policy.sh", "/product/*) true", "/product/*) false", "twice in a row"},
		{"src/policy.sh", "/account/*) false", "/account/*) true", "own page"},
	} {
		path, sound := filepath.Join(p.dir, c.file), p.read(c.file)
		p.must(os.WriteFile(path, []byte(strings.Replace(sound, c.old, c.new, 1)), 0o644))
		out, err := p.run("guard")
		if !strings.Contains(out, c.want) || (err == nil) != (c.old == "") {
			t.Errorf("with %q the guard printed %q (%v), want %q", c.new, out, err, c.want)
		}
		p.must(os.WriteFile(path, []byte(sound), 0o644))
	}
}

func TestCreateOverwritesNothing(t *testing.T) {
	if err := demo.Create(create(t).dir); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating the demo twice gave %v", err)
	}
}
