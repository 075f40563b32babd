package lessons

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
)

const (
	maxRelevant   = 10
	maxEntryBytes = 1400
)

// Relevant returns up to ten entries of the files, in at most limit bytes: those
// that share the most words with topic, and among equals the newest of the first
// file. Of the run named current only the analyst's patterns count, and they come
// first; the prompt has the rest of that run anyway.
func Relevant(files []string, topic, current string, limit int) string {
	var blocks []block
	for _, file := range files {
		blocks = append(blocks, readable(file)...)
	}
	type scored struct {
		text  string
		score int
	}
	wanted, seen := keywords(topic), map[string]bool{}
	var candidates []scored
	for _, b := range blocks {
		entry := scored{text: text.Head(b.prose(), maxEntryBytes)}
		id := cmp.Or(b.id, numberedID(b.text))
		isPattern := strings.HasPrefix(entry.text, "## "+string(Pattern)) || strings.HasSuffix(id, "-"+string(Pattern))
		isCurrent := strings.HasPrefix(id, current+"/")
		if seen[entry.text] || (isCurrent && !isPattern) {
			continue
		}
		seen[entry.text] = true
		lower := strings.ToLower(entry.text)
		for _, word := range wanted {
			if strings.Contains(lower, word) {
				entry.score++
			}
		}
		if isCurrent {
			entry.score = len(wanted) + 1
		}
		candidates = append(candidates, entry)
	}
	slices.SortStableFunc(candidates, func(a, b scored) int { return cmp.Compare(b.score, a.score) })

	var chosen []string
	for _, c := range candidates {
		if len(chosen) < maxRelevant && len(c.text) <= limit {
			chosen, limit = append(chosen, c.text), limit-len(c.text)-len("\n\n")
		}
	}
	return strings.Join(chosen, "\n\n")
}

func keywords(topic string) []string {
	words := text.Words(topic)
	words = slices.DeleteFunc(words, func(w string) bool { return len(w) < 4 })
	slices.Sort(words)
	return slices.Compact(words)
}
