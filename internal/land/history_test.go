package land

import (
	"slices"
	"testing"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

func TestHistoryRebuildsFilesOfEveryKind(t *testing.T) {
	g := gittest.New(t, map[string]string{
		"windows": "\ufeffa\r\nb\r\nc\r\n", "open end": "x\ny", "latin": "\xe9\n@@ -1 +1 @@\nz\n", "binary": "\x00\x01", "swap": "file\n", "empty": "",
	})
	s := series{onto: sha.Commit(g.Head())}
	for _, script := range []string{
		`printf '\357\273\277A\r\nb\r\nc\r\n' > windows; printf 'X\ny' > 'open end'; printf '\351\351\n@@ -1 +1 @@\nz\n' > latin`,
		`printf '\357\273\277A\r\nB\r\nc\r\n' > windows; printf 'X\ny\nw' > 'open end'; printf '\351\351\nz\n' > latin; printf '\0\2' > binary; echo 1 > empty`,
		`rm swap; mkdir swap; ln -s ../latin swap/link; printf '\0\3' > binary; chmod +x windows; : > empty`,
	} {
		g.Sh(script)
		s.changes = append(s.changes, change{from: s.tip(), to: sha.Commit(g.Commit("Change", nil))})
	}
	repo, err := git.Discover(t.Context(), g.Dir)
	if err != nil {
		t.Fatal(err)
	}
	h, strands, err := readHistory(t.Context(), repo, s)
	if err != nil {
		t.Fatal(err)
	}
	build := func(strands []strand) sha.Commit {
		commit, err := h.step(t.Context(), s.onto, nil, strands)
		if err != nil {
			t.Fatal(err)
		}
		return commit
	}
	for i, c := range s.changes {
		if differing := g.Git("diff", "--name-only", string(c.to), string(build(strands[:i+1]))); differing != "" {
			t.Errorf("rebuilt up to change %d, these differ: %s", i+1, differing)
		}
	}
	if got := []bool{h.needs(strands[1], strands[0]), h.needs(strands[2], strands[1])}; !slices.Equal(got, []bool{false, true}) {
		t.Errorf("each needs the one before: %v, want false and true", got)
	}
	second := build(strands[1:2])
	for path, want := range map[string]string{"windows": "\ufeffa\r\nB\r\nc\r\n", "open end": "x\ny\nw", "latin": "\xe9\nz\n", "binary": "\x00\x02"} {
		if got, err := repo.ReadFile(t.Context(), second, path); err != nil || string(got) != want {
			t.Errorf("with the second change alone, %s is %q (%v), want %q", path, got, err, want)
		}
	}
}
