package wordfreq

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
)

// corpus returns words whose frequencies fall off as they do in real text.
func corpus(seed uint64, words int) string {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(seed, 0)), 1.05, 50, 200_000)
	var text strings.Builder
	for range words {
		for n := ranks.Uint64() + 26*26*26; n > 0; n /= 26 {
			text.WriteByte(byte('a' + n%26))
		}
		text.WriteByte(' ')
	}
	return text.String()
}

func reference(text string) []Count {
	seen := map[string]int{}
	for _, word := range strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) }) {
		seen[strings.ToLower(word)]++
	}
	var all []Count
	for word, n := range seen {
		all = append(all, Count{word, n})
	}
	slices.SortFunc(all, func(a, b Count) int { return cmp.Or(b.N-a.N, cmp.Compare(a.Word, b.Word)) })
	return all
}

func TestTop(t *testing.T) {
	texts := []string{"", "one", "It's 2 B, or not 2 b.", "Ärger ärger\r\nΩμέγα \xff x", strings.Repeat("long", 2000), corpus(2, 5000)}
	for _, text := range texts {
		all := reference(text)
		for _, k := range []int{0, 1, 10, len(all) + 1} {
			// One byte at a time, so that words and runes straddle every read.
			got, err := Top(iotest.OneByteReader(strings.NewReader(text)), k)
			if err != nil || !slices.Equal(got, all[:min(k, len(all))]) {
				t.Errorf("Top(%.30q, %d) differs from the reference (error: %v)", text, k, err)
			}
		}
	}
}

func TestTopReportsReadErrors(t *testing.T) {
	broken := errors.New("broken")
	if _, err := Top(iotest.ErrReader(broken), 1); !errors.Is(err, broken) {
		t.Errorf("got %v, want the reader's error", err)
	}
}

func BenchmarkTop(b *testing.B) {
	path := filepath.Join(b.TempDir(), "corpus.txt")
	if err := os.WriteFile(path, []byte(corpus(1, 40_000)), 0o600); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		file, err := os.Open(path)
		if err != nil {
			b.Fatal(err)
		}
		_, err = Top(file, 10)
		if err = errors.Join(err, file.Close()); err != nil {
			b.Fatal(err)
		}
	}
}
