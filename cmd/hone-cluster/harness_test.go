//go:build cluster

// These tests need `temporal` on PATH. Each starts a server of its own on
// loopback, and real workers with a clone, a HOME and a short PATH of their own.
// Agents are shell scripts.
package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/journal"
	"github.com/hone/hone/internal/testkit/gittest"
)

// patience bounds every wait. It is long because only a failure uses it up.
const patience = 5 * time.Minute

// bin serves as PATH.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "hone-cluster-"); err == nil {
		err = install()
	}
	code := 1
	if err == nil {
		code = gittest.Main(m)
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

func install() error {
	for _, name := range []string{"temporal", "git", "sh", "cat", "sleep", "mkdir", "rmdir", "od"} {
		path, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, name))
		}
		if err != nil {
			return err
		}
	}
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, ".", "../hone").CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, output)
	}
	return nil
}

// fleet is a server, a remote, and the coordinator's machine.
type fleet struct {
	*machine
	// scratch is known to every script as $T.
	scratch, remote, port string
	server                *process
}

// machine is a clone with a user of its own.
type machine struct {
	*gittest.Repo
	t    testing.TB
	home string
	env  []string
}

// newFleet starts a server, for a project whose verify is the given script.
// The script finds the number in src/value in $v.
func newFleet(t testing.TB, verify string) *fleet {
	f := &fleet{scratch: t.TempDir(), remote: filepath.Join(t.TempDir(), "remote.git"), port: freePort(t)}
	f.machine = f.newMachine(t, gittest.New(t, map[string]string{
		".gitignore": "data\n", "src/value": "1000\n",
		"score.sh": "v=1000\nfor gain in src/gain-*; do [ -e \"$gain\" ] && v=$((v - $(cat \"$gain\"))); done\n" +
			"[ \"$(cat src/value)\" = 1000 ] || exit 1\n" + verify + "\n",
	}))
	f.Git("clone", "--quiet", "--bare", "--config=receive.autogc=false", ".", f.remote)
	f.startServer()
	return f
}

// firstPort is below those that the system hands out, of which any connection
// could take one before its server has started, or while it is down.
var (
	firstPort  = 10000 + rand.IntN(20000)
	portsTried atomic.Int32
)

func freePort(t testing.TB) string {
	for range 100 {
		port := strconv.Itoa(firstPort + int(portsTried.Add(1)))
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			_ = listener.Close()
			return port
		}
	}
	t.Fatal("no free port")
	return ""
}

func (f *fleet) newMachine(t testing.TB, repo *gittest.Repo, env ...string) *machine {
	m := &machine{Repo: repo, t: t, home: t.TempDir()}
	m.env = append([]string{
		"PATH=" + bin, "HOME=" + m.home, "HONE_HOME=" + m.home, "T=" + f.scratch, "TMPDIR=" + t.TempDir(),
		"GIT_CONFIG_NOSYSTEM=1", "TEMPORAL_ADDRESS=127.0.0.1:" + f.port,
	}, env...)
	return m
}

func (f *fleet) startServer() {
	f.t.Helper()
	host := &machine{Repo: f.Repo, t: f.t, env: append(slices.Clip(f.env), "TEMPORAL_VERSION_CHECK_DISABLED=1")}
	f.server = host.start("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", f.port,
		"--db-filename", filepath.Join(f.scratch, "temporal.db"), "--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	f.server.says(":" + f.port)
}

// worker is a machine that serves the fleet.
type worker struct {
	*machine
	*process
}

// clone returns a machine that scripts know as $WORKER.
func (f *fleet) clone(name string, env ...string) *machine {
	repo := gittest.At(f.t, f.t.TempDir())
	repo.Git("clone", "--quiet", f.remote, ".")
	return f.newMachine(f.t, repo, append(env, "WORKER="+name)...)
}

func (f *fleet) serve(m *machine, name string, flags ...string) worker {
	f.t.Helper()
	p := m.start("hone-cluster", append([]string{"worker", "--name", name, "--remote", f.remote}, flags...)...)
	p.says("serves the queue")
	return worker{m, p}
}

// hire starts workers that have approved the contract.
func (f *fleet) hire(contract []string, names ...string) map[string]worker {
	f.t.Helper()
	workers := map[string]worker{}
	for _, name := range names {
		m := f.clone(name)
		m.approve(contract)
		workers[name] = f.serve(m, name)
	}
	return workers
}

func (m *machine) approve(contract []string) {
	m.t.Helper()
	m.start("hone-cluster", slices.Concat([]string{"approve", "--yes"}, contract)...).exits(0)
}

// lowerScore is a contract for an agent that is a script.
func lowerScore(agent string, flags ...string) []string {
	return append([]string{
		"Lower the score", "--metric", "score", "--direction", "lower", "--verify", "sh score.sh", "--scope", "src", "--max-pivots", "0",
		"--agent-cmd", `echo "$HONE_ITERATION $WORKER" >> "$T/calls"; echo "Hypothesis: idea $HONE_ITERATION"; ` +
			`echo '{"tokens": 10, "cost_usd": 1}' > "$HONE_RESULT_FILE"; ` + agent,
	}, flags...)
}

// The agents' moves. Each makes a file of its own, so no two conflict.
const (
	gain  = `echo 10 > src/gain-$HONE_ITERATION`
	noOp  = `echo > src/note-$HONE_ITERATION`
	score = `echo "score: $v"`
)

// hold is a script that writes the worker's name to $T/name and waits for $T/name.go.
func hold(name string) string {
	return fmt.Sprintf(`echo "$WORKER" > "$T/%s"; until [ -e "$T/%[1]s.go" ]; do sleep 0.1; done`, name)
}

func (f *fleet) run(contract []string, flags ...string) *process {
	return f.start("hone-cluster", slices.Concat([]string{"run", "--yes", "--json", "--remote", f.remote}, contract, flags)...)
}

// note returns a file that a script wrote in $T, or "".
func (f *fleet) note(name string) string {
	content, _ := os.ReadFile(filepath.Join(f.scratch, name))
	return string(content)
}

// await returns the line that a script writes in $T, while the run in p goes on.
func (f *fleet) await(p *process, name string) string {
	f.t.Helper()
	p.until(name+" is written", func() bool { return strings.HasSuffix(f.note(name), "\n") })
	return strings.TrimSpace(f.note(name))
}

func (f *fleet) release(name string) {
	f.t.Helper()
	if err := os.WriteFile(filepath.Join(f.scratch, name+".go"), nil, 0o644); err != nil {
		f.t.Fatal(err)
	}
}

// rows returns the log, and checks that it has each of so many iterations once.
func (f *fleet) rows(iterations int) []run.Row {
	f.t.Helper()
	var rows []run.Row
	var got, want []int
	for line := range strings.Lines(f.start("hone", "log", "--json").exits(0).stdout()) {
		var row run.Row
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			f.t.Fatal(err)
		}
		rows, got = append(rows, row), append(got, row.Iteration)
	}
	for i := range iterations + 1 {
		want = append(want, i)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		f.t.Fatalf("the log has iterations %v, want %v", got, want)
	}
	return rows
}

// workersOf counts the finished actions of a kind, by worker.
func (f *fleet) workersOf(s run.Summary, kind loop.Kind) map[string]int {
	f.t.Helper()
	counts := map[string]int{}
	_, err := journal.Read(f.Path(".git/hone/runs/"+s.RunID+"/journal.jsonl"), journal.Position{}, func(e loop.Event) error {
		if e.Finished != nil && strings.HasSuffix(e.Finished.ID, string(kind)) {
			counts[e.Finished.Outcome.Worker]++
		}
		return nil
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return counts
}

// process is a program that a test started, with its output in files.
type process struct {
	t     testing.TB
	cmd   *exec.Cmd
	dir   string
	ended chan struct{}
}

func (m *machine) start(program string, args ...string) *process {
	m.t.Helper()
	p := &process{t: m.t, cmd: exec.Command(filepath.Join(bin, program), args...), dir: m.t.TempDir(), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env = m.Dir, m.env
	stdout, stderr := p.create("stdout"), p.create("stderr")
	defer stdout.Close()
	defer stderr.Close()
	p.cmd.Stdout, p.cmd.Stderr = stdout, stderr
	if err := p.cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.ended)
	}()
	m.t.Cleanup(func() {
		p.kill()
		if m.t.Failed() && args[0] == "worker" {
			m.t.Log(p.output())
		}
	})
	return p
}

func (p *process) create(name string) *os.File {
	file, err := os.Create(filepath.Join(p.dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return file
}

func (p *process) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(content)
}

func (p *process) stdout() string { return p.read("stdout") }
func (p *process) output() string { return p.read("stderr") + p.read("stdout") }

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) }

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.ended
}

// until waits for something that must come about before the process ends.
func (p *process) until(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.After(patience); !holds(); {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-p.ended:
			if !holds() {
				p.t.Fatalf("%s ended before %s:\n%s", p.cmd.Args[:2], what, p.output())
			}
		case <-deadline:
			p.t.Fatalf("gave up waiting until %s:\n%s", what, p.output())
		}
	}
}

func (p *process) says(phrase string) {
	p.t.Helper()
	p.until(fmt.Sprintf("it says %q", phrase), func() bool { return strings.Contains(p.output(), phrase) })
}

// exits checks the exit code, and that the output holds each phrase.
func (p *process) exits(code int, phrases ...string) *process {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%s hung:\n%s", p.cmd.Args[:2], p.output())
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("exit code %d, want %d:\n%s", got, code, p.output())
	}
	for _, phrase := range phrases {
		p.says(phrase)
	}
	return p
}

// ends checks the exit code and the status, and returns the summary.
func (p *process) ends(code int, want run.Status, phrases ...string) (s run.Summary) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.exits(code, phrases...).stdout()), &s); err != nil || s.Status != want {
		p.t.Fatalf("status %q, want %s (%v):\n%s", s.Status, want, err, p.output())
	}
	return s
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
