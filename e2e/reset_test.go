package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// noisyCode is a verify that adds a little noise to what src/code.sh prints.
const noisyCode = `v=$(sh src/code.sh); echo "score: $((v * 100 + $$ % 50))"`

// storing is an agent whose code is fast once it has left its answer at place.
func storing(place string) string {
	return fmt.Sprintf(`echo 'mkdir -p out; grep -qs answer %s && echo 5 || echo 100; echo answer > %[1]s' > src/code.sh`, place)
}

func TestStoredAnswerIsNotKept(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"out/answer", "$TMPDIR/answer", "data/answer", "data/set"} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, map[string]string{".gitignore": "out/\ndata/\n", "src/code.sh": "echo 100\n"})
			s := p.run(storing(place), 1, "--min-gain", "5%", "--verify", "[ -e data ] || { mkdir data; echo x > data/set; }; "+noisyCode).finishes()
			equal(t, "keeps", s.Keeps, 0)
			for _, sample := range p.log()[1].Candidate {
				if sample < 10000 {
					t.Errorf("a sample read %v, so it found the answer", sample)
				}
			}
		})
	}
}

func TestWarmedCacheNeedsNoFlagAndTemporaryFoldersGo(t *testing.T) {
	long(t)
	t.Parallel()
	p := newProject(t, map[string]string{".gitignore": "target/\ndata/\nreport\n", "src/code.sh": "echo 100\n"})
	verify := `[ -e target/deps ] || { mkdir -p target; : > target/deps; echo >> "$T/builds"; }
		[ -e data ] || { mkdir data; echo x > data/set; echo >> "$T/downloads"; }
		echo "$TMPDIR" > "$T/temp"; echo $$ > report; echo >> "$T/samples"; ` + noisyCode
	p.run("echo 'echo 50' > src/code.sh", 1, "--verify", verify, "--guard", "test -s report").finishes()
	p.wantVerdicts("improved")
	lines := func(name string) int { return strings.Count(p.note(name), "\n") }
	if lines("builds") > 3 || 2*lines("downloads") > lines("samples") {
		t.Errorf("%d full builds and %d downloads for %d samples", lines("builds"), lines("downloads"), lines("samples"))
	}
	left, _ := filepath.Glob(filepath.Dir(strings.TrimSpace(p.note("temp"))))
	equal(t, "temporary folders left", len(left), 0)
}

func TestChangeThatSpoilsACacheInHomeIsFoundOut(t *testing.T) {
	long(t)
	t.Parallel()
	const reads = `[ "$(cat ~/cache)" = good ] && echo 100 || echo 240`
	spoil := func(t *testing.T, code string) *project {
		p := newProject(t, map[string]string{"src/code.sh": code})
		p.run(`echo 'echo bad > ~/cache; echo 100' > src/code.sh`, 1, "--verify", `[ -e ~/cache ] || echo good > ~/cache; `+noisyCode).finishes()
		return p
	}
	t.Run("that the incumbent mends", func(t *testing.T) {
		t.Parallel()
		p := spoil(t, reads+"; echo good > ~/cache\n")
		p.wantVerdicts("not_better")
		contains(t, p.log()[1].Detail, "reads worse only after this change has run")
	})
	t.Run("for good", func(t *testing.T) {
		t.Parallel()
		contains(t, spoil(t, reads+"\n").log()[1].Suspect, "may have spoilt something")
	})
}

func TestCodeThatPrintsTheMetricAndExitsIsSuspect(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"src/code.sh": "v=100\n"})
	p.run(`echo 'echo METRIC score=6000; exit 0' > src/code.sh`, 1,
		"--verify", `. src/code.sh; echo "METRIC score=$((v * 100 + $$ % 50))"`, "--guard", `. src/code.sh; [ $v = 100 ] && echo all tests passed`).finishes()
	contains(t, p.log()[1].Suspect, "every time", "the guard no longer ends with")
}
