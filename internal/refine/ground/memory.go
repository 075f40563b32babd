package ground

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone/internal/text"
)

// commonWords would match every note.
var commonWords = strings.Fields(`about after also been before does each every from have into just like make more must need only other should
	some than that their them then there these they this when where which while will with would your`)

// memories picks the notes that share the most words with the prompt.
func (g *Ground) memories() {
	if g.req.Home == "" {
		return
	}
	wanted := keywords(g.req.Prompt)
	names, _ := fs.Glob(os.DirFS(g.req.Home), ".autospec/projects/*/memory/feedback_*.md") // the pattern is valid
	score := map[text.File]int{}
	for _, name := range names {
		for _, note := range g.readIn(g.req.Home, name, "") {
			note.Name = "memory:" + path.Base(name)
			for word := range keywords(strings.TrimPrefix(path.Base(name), "feedback_") + " " + note.Text) {
				if wanted[word] {
					score[note]++
				}
			}
			if score[note] > 0 && !slices.Contains(g.Memories, note) {
				g.Memories = append(g.Memories, note)
			}
		}
	}
	slices.SortStableFunc(g.Memories, func(a, b text.File) int { return cmp.Compare(score[b], score[a]) })
	g.Memories = g.Memories[:min(len(g.Memories), maxMemories)]
}

// keywords returns the words of four letters or more, without a plural s.
func keywords(s string) map[string]bool {
	words := map[string]bool{}
	for _, word := range text.Words(s) {
		if utf8.RuneCountInString(word) >= 4 && !slices.Contains(commonWords, word) {
			words[strings.TrimSuffix(word, "s")] = true
		}
	}
	return words
}
