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
