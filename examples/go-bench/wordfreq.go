// Package wordfreq finds the most frequent words in a text.
package wordfreq

import (
	"bufio"
	"errors"
	"hash/fnv"
	"io"
	"sort"
	"unicode"
)

const (
	buckets  = 8  // hone:tune 8..262144 pow2
	readSize = 16 // hone:tune 16..1048576 pow2
)

// A Count is a word and how often it occurs.
type Count struct {
	Word string
	N    int
}

// Top returns the k most frequent words of r in lower case, with ties in
// alphabetical order. A word is a run of letters.
func Top(r io.Reader, k int) ([]Count, error) {
	table := make([][]Count, buckets)
	in := bufio.NewReaderSize(r, readSize)
	word := ""
	for {
		c, _, err := in.ReadRune()
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if unicode.IsLetter(c) {
			word += string(unicode.ToLower(c))
		} else if word != "" {
			add(table, word)
			word = ""
		}
		if err != nil {
			break
		}
	}

	var all []Count
	for _, bucket := range table {
		all = append(all, bucket...)
	}
	sort.Slice(all, func(i, j int) bool {
		if all[i].N != all[j].N {
			return all[i].N > all[j].N
		}
		return all[i].Word < all[j].Word
	})
	return all[:min(k, len(all))], nil
}

func add(table [][]Count, word string) {
	hash := fnv.New32a()
	hash.Write([]byte(word))
	bucket := &table[hash.Sum32()%buckets]
	for i := range *bucket {
		if (*bucket)[i].Word == word {
			(*bucket)[i].N++
			return
		}
	}
	*bucket = append(*bucket, Count{word, 1})
}
