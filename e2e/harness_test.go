// Package e2e tests the built binary with real git and real processes. Agents
// are shell scripts. hone sees a scratch HOME, and a PATH that holds git, sh and
// a few POSIX tools, so it can never find an agent that is installed here.
package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	_ "github.com/hone/hone/internal/cli" // so that a change to hone voids cached results

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
)

// patience bounds every wait. It is long because only a failure uses it up.
const patience = 2 * time.Minute

var (
	// binary is the hone under test.
	binary string
	// tools is the folder that serves as PATH.
	tools string
)

var withLong = flag.Bool("long", false, "also run the long scenarios")

// long marks a scenario of many processes. Together these take longer than all
// other tests, so they wait for -long. .ci/run finds them by this call on their first line.
func long(t *testing.T) {
	t.Helper()
	if !*withLong {
		t.Skip("a long scenario; run it with -long")
	}
}

// goEnv lets a test's own HOME build Go programs. A cold build cache would cost
// more than the run, so the real one is looked up before the tests replace HOME.
var goEnv = func() []string {
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	return []string{"GOCACHE=" + strings.TrimSpace(string(cache)), "CGO_ENABLED=0", "GOTOOLCHAIN=local", "GOPROXY=off"}
}()

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "hone-e2e-")
	if err == nil {
		err = install(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// The tests mostly wait for processes, so they can outnumber the cores.
	if parallel := flag.Lookup("test.parallel"); parallel.Value.String() == parallel.DefValue {
		_ = parallel.Value.Set(strconv.Itoa(3 * runtime.NumCPU()))
	}
	code := gittest.Main(m)
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func install(dir string) error {
	binary, tools = filepath.Join(dir, "hone"), filepath.Join(dir, "tools")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "../cmd/hone")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build hone: %w\n%s", err, output)
	}
	return link(tools, "git", "sh", "cat", "sleep", "mkdir", "rm", "mv", "cp", "ln", "chmod", "grep", "wc", "date")
}

// link makes programs of this machine available in dir.
func link(dir string, programs ...string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range programs {
		path, err := exec.LookPath(name)
		if err != nil {
			return err
		}
		if err := os.Symlink(path, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// project is a repository with a user of its own.
type project struct {
	*gittest.Repo
	t testing.TB
	// home is the user's HOME. scratch is a folder outside the repository, which
	// scripts know as $T.
	home, scratch string
	env           []string
}

// scoreFiles is a project whose exact metric is the number in src/value.
var scoreFiles = map[string]string{
	"src/value": "100\n",
	"src/notes": "notes\n",
	"score.sh":  "read -r v < src/value\necho \"score: $((v))\"\n",
	"check.sh":  "read -r v < src/value\n[ \"$((v))\" -ge 0 ] || exit 1\n[ ! -e src/broken ] || { echo 'check: src/broken exists'; exit 1; }\n",
}

// newProject commits scoreFiles, and any further files, to a new repository.
func newProject(t testing.TB, further ...map[string]string) *project {
	t.Helper()
	files := maps.Clone(scoreFiles)
	for _, more := range further {
		maps.Copy(files, more)
	}
	return projectAt(t, gittest.New(t, files))
}

func projectAt(t testing.TB, repo *gittest.Repo) *project {
	p := &project{Repo: repo, t: t, home: t.TempDir(), scratch: t.TempDir()}
	p.env = []string{"PATH=" + tools, "HOME=" + p.home, "T=" + p.scratch, "TMPDIR=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	return p
}

// runArgs returns a `hone run` of the score project. Later flags win.
func runArgs(agent string, iterations int, flags ...string) []string {
	return append([]string{
		"run", "Lower the score", "--metric", "score", "--direction", "lower", "--verify", "sh score.sh", "--guard", "sh check.sh",
		"--scope", "src", "--agent-cmd", agent, "--iterations", strconv.Itoa(iterations), "--backoff", "10ms", "--yes", "--json",
	}, flags...)
}

// byIteration is an agent that runs the nth script in iteration n.
func byIteration(scripts ...string) string {
	var cases strings.Builder
	for i, script := range scripts {
		fmt.Fprintf(&cases, "%d) %s\n;; ", i+1, script)
	}
	return `cat > "$T/prompt.$HONE_ITERATION.$HONE_PHASE"; echo "Hypothesis: idea $HONE_ITERATION"; case $HONE_ITERATION in ` + cases.String() + "esac"
}

// set is a script that makes the score v.
func set(v int) string { return fmt.Sprintf("echo %d > src/value", v) }

// countDown is an agent that improves the score in every iteration.
const countDown = `echo $((100 - HONE_ITERATION)) > src/value; echo "Hypothesis: idea $HONE_ITERATION"`

// result is how a hone ended.
type result struct {
	t              testing.TB
	code           int
	stdout, stderr string
}

// process is a hone that is running.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = p.Dir, p.env
	return cmd
}

func (p *project) start(args ...string) *process {
	p.t.Helper()
	return p.launch(p.command(args...))
}

func (p *project) launch(cmd *exec.Cmd) *process {
	p.t.Helper()
	h := &process{t: p.t, cmd: cmd}
	cmd.Stdout, cmd.Stderr = &h.stdout, &h.stderr
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return h
}

func (h *process) signal(s syscall.Signal) { _ = h.cmd.Process.Signal(s) }

func (h *process) wait() result {
	h.t.Helper()
	hung := time.AfterFunc(patience, func() { h.signal(syscall.SIGQUIT) })
	_ = h.cmd.Wait()
	if !hung.Stop() {
		h.t.Fatalf("hone hung:\n%s", h.stderr.String())
	}
	return result{h.t, h.cmd.ProcessState.ExitCode(), h.stdout.String(), h.stderr.String()}
}

func (p *project) hone(args ...string) result {
	p.t.Helper()
	return p.start(args...).wait()
}

func (p *project) run(agent string, iterations int, flags ...string) result {
	p.t.Helper()
	return p.hone(runArgs(agent, iterations, flags...)...)
}

// exits checks the exit code, and that the output holds each phrase.
func (r result) exits(code int, phrases ...string) result {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("exit code %d, want %d\nstdout:\n%s\nstderr:\n%s", r.code, code, r.stdout, r.stderr)
	}
	contains(r.t, r.stdout+r.stderr, phrases...)
	return r
}

func (r result) decode(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), into); err != nil {
		r.t.Fatalf("%v\nstdout:\n%s\nstderr:\n%s", err, r.stdout, r.stderr)
	}
}

// ends checks the exit code and the status, and returns the summary.
func (r result) ends(code int, want run.Status) (s run.Summary) {
	r.t.Helper()
	r.exits(code).decode(&s)
	if s.Status != want {
		r.t.Fatalf("status %s (%s), want %s\n%s", s.Status, s.Reason, want, r.stderr)
	}
	return s
}

// finishes is ends for a run that does all its iterations.
func (r result) finishes() run.Summary {
	r.t.Helper()
	return r.ends(0, run.CapReached)
}

func (p *project) status() (s run.Summary) {
	p.t.Helper()
	p.hone("status", "--json").exits(0).decode(&s)
	return s
}

func (p *project) log() []run.Row {
	p.t.Helper()
	var rows []run.Row
	for line := range strings.Lines(p.hone("log", "--json").exits(0).stdout) {
		var row run.Row
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			p.t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

// verdicts returns the reason of each row after the baseline. That of a rework
// starts with "rework:".
func verdicts(rows []run.Row) []string {
	var reasons []string
	for _, row := range rows {
		switch row.Status {
		case run.Baseline:
		case run.Rework:
			reasons = append(reasons, "rework:"+string(row.Reason))
		case run.Blocked:
			reasons = append(reasons, "blocker")
		default:
			reasons = append(reasons, string(row.Reason))
		}
	}
	return reasons
}

func (p *project) wantVerdicts(want ...string) []run.Row {
	p.t.Helper()
	rows := p.log()
	if got := verdicts(rows); !slices.Equal(got, want) {
		p.t.Fatalf("verdicts %v, want %v\n%s", got, want, p.hone("log").stdout)
	}
	return rows
}

// note returns a file that a script wrote in $T, or "".
func (p *project) note(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.scratch, name))
	return string(content)
}

// leave writes a file in $T for a script to find.
func (p *project) leave(name, content string) {
	p.t.Helper()
	if err := os.WriteFile(filepath.Join(p.scratch, name), []byte(content), 0o755); err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) await(name string) string {
	p.t.Helper()
	eventually(p.t, name+" is written", func() bool { return strings.HasSuffix(p.note(name), "\n") })
	return strings.TrimSpace(p.note(name))
}

// pause is a script that writes $T/name and then waits for $T/name.go.
func pause(name string) string {
	return fmt.Sprintf(`echo $$ > "$T/%s"; until [ -e "$T/%[1]s.go" ]; do sleep 0.02; done`, name)
}

func (p *project) journal(s run.Summary) string {
	return p.Path(".git/hone/runs/" + s.RunID + "/journal.jsonl")
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// wantEnded waits until the process with that id is gone.
func wantEnded(t testing.TB, pid string) {
	t.Helper()
	id, err := strconv.Atoi(pid)
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "process "+pid+" has ended", func() bool {
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		return syscall.Kill(id, 0) != nil || bytes.Contains(stat, []byte(") Z "))
	})
}

func contains(t testing.TB, s string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(s, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, s)
		}
	}
}

func lacks(t testing.TB, s string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(s, phrase) {
			t.Errorf("%q should not be in:\n%s", phrase, s)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

type lockedBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.String()
}
