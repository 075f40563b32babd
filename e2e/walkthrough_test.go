package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// exchange is a command on a page, with the output that the page shows for it.
type exchange struct{ command, shown string }

// exchangesIn reads the console blocks of a page.
func exchangesIn(page string) []exchange {
	var all []exchange
	inConsole := false
	for line := range strings.Lines(page) {
		switch {
		case strings.HasPrefix(line, "```"):
			inConsole = line == "```console\n"
		case inConsole && strings.HasPrefix(line, "$ "):
			all = append(all, exchange{command: strings.TrimSpace(line[len("$ "):])})
		case inConsole:
			all[len(all)-1].shown += line
		}
	}
	return all
}

// With -v this prints each command's whole output, from which to refresh the page.
func TestTheWalkthroughWorksAsWritten(t *testing.T) {
	long(t)
	// What must be both on the page and in the output, by how the command begins.
	telling := map[string][]string{
		"hone compare":   {"% better", "BenchmarkTop", "pairs"},
		"hone plan":      {"go test ./...", "wordfreq.go", "baseline", "The draft works"},
		"sh ../start.sh": {"1  keep", "2  discard", "outside the scope", "3  keep", "fresh samples"},
		"hone show":      {"Benchmark a shorter text", "outside the scope"},
		"hone diff":      {"+\tdata, err := io.ReadAll(r)"},
		"hone amend":     {"keep 3", "% better"},
		"hone resume":    {"4  keep", "% better"},
		"hone land":      {"Give the table more buckets", "Read 64 KB at a time", "% better", "Merged"},
	}
	p := projectAt(t, nil)
	bin := t.TempDir()
	if err := link(bin, "go", "sed"); err != nil {
		t.Fatal(err)
	}
	p.leave("gitconfig", "[user]\nname = Reader\nemail = reader@example.com\n")
	p.env = append(p.env, goEnv...)
	p.env = append(p.env, "PATH="+filepath.Dir(binary)+":"+bin+":"+tools, "GIT_CONFIG_GLOBAL="+filepath.Join(p.scratch, "gitconfig"))

	dir := ".."
	for _, e := range exchangesIn(artifactText(t, "../docs/walkthrough.md")) {
		cmd := exec.Command("sh", "-c", e.command+` && pwd > "$T/dir"`)
		cmd.Dir, cmd.Env = dir, p.env
		r := p.launch(cmd).wait().exits(0)
		t.Logf("$ %s\n%s%s", e.command, r.stderr, r.stdout)
		dir = p.await("dir")
		for start, phrases := range telling {
			if strings.HasPrefix(e.command, start) {
				contains(t, r.stderr+r.stdout, phrases...)
				contains(t, e.shown, phrases...)
				delete(telling, start)
			}
		}
	}
	for start := range telling {
		t.Errorf("the page no longer runs %s", start)
	}

	landed, err := os.ReadFile(filepath.Join(dir, "wordfreq.go"))
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(landed), "buckets  = 16384", "readSize = 65536")
	lacks(t, string(landed), "io.ReadAll")
}
