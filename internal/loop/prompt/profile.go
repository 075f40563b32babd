package prompt

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/text"
)

// profileBytes is the most of a profile that an agent is shown unasked.
const profileBytes = 5 << 10

// Vocabulary has the names of the files in scope, and every word in them. It tells the
// rows of a profile that an agent can act on, whatever the language and the profiler.
type Vocabulary map[string]bool

var (
	identifier = text.LazyRegexp(`[A-Za-z_]\w*`)
	fileName   = text.LazyRegexp(`[\w-]+\.\w+`)
	// afterName is what follows a function's name: a closure's number, Rust's hash, arguments, "(inline)".
	afterName  = text.LazyRegexp(`(\.func[\d.]+|::h[0-9a-f]{16}|::\{\{closure\}\}|\s*\([^()]*\))+$`)
	percentage = text.LazyRegexp(`(\d+(?:\.\d+)?)%`)
)

// NewVocabulary returns the vocabulary of some files, whose text is source.
func NewVocabulary(files []string, source string) Vocabulary {
	v := Vocabulary{}
	for _, file := range files {
		v[path.Base(file)] = true
	}
	for _, word := range identifier().FindAllString(source, -1) {
		v[word] = true
	}
	return v
}

// names reports whether a row names a file in scope, or a function that one defines or calls.
func (v Vocabulary) names(row string) bool {
	if slices.ContainsFunc(fileName().FindAllString(row, -1), func(file string) bool { return v[file] }) {
		return true
	}
	words := identifier().FindAllString(afterName().ReplaceAllString(row, ""), -1)
	return len(words) > 0 && v[words[len(words)-1]]
}

// Profile is what a profiler printed.
type Profile struct {
	rows []string
	// unread counts the lines after those.
	unread int
	// code is slow, so it is called only if rows must be left out.
	code func() Vocabulary
}

// NewProfile takes the lines of output that verify has not printed too. code may be nil.
func NewProfile(output, verify string, code func() Vocabulary) *Profile {
	p, printed := &Profile{code: code}, map[string]bool{}
	if output == "" {
		return p
	}
	for line := range strings.Lines(text.Ends(verify, searchedBytes)) {
		printed[shape(line)] = true
	}
	read := 0
	for line := range strings.Lines(output) {
		read += len(line)
		line = strings.TrimRight(line, " \t\n")
		switch {
		case line == "":
		case read > searchedBytes && len(p.rows) > 0:
			p.unread++
		case !printed[shape(line)]:
			p.rows = append(p.rows, text.Head(line, lineBytes))
		}
	}
	return p
}

// shape is a line without its readings, if enough is left to know it by.
func shape(line string) string {
	fields := strings.Fields(line)
	words := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return '0' <= field[0] && field[0] <= '9' })
	if len(words) < 2 {
		words = fields
	}
	return strings.Join(words, " ")
}

// String is the excerpt of the usual size.
func (p *Profile) String() string { return p.excerpt(profileBytes) }

// excerpt returns the rows that fit in so many bytes, in their own order, and says how many do not.
func (p *Profile) excerpt(room int) string {
	room = min(room, profileBytes)
	if whole := strings.Join(p.rows, "\n"); len(whole) <= room && p.unread == 0 {
		return whole
	}
	var taken []int
	for _, i := range p.byWorth() {
		room -= len(p.rows[i]) + 1
		if room < 0 {
			break
		}
		taken = append(taken, i)
	}
	slices.Sort(taken)
	var shown []string
	for _, i := range taken {
		shown = append(shown, p.rows[i])
	}
	note := fmt.Sprintf("(profile.log has %s", text.Count(len(p.rows)+p.unread-len(taken), "more line"))
	if n := len(taken); n > 0 && taken[n-1] >= n {
		note += "; below the first rows, those that name the code in scope were preferred"
	}
	return strings.Join(append(shown, note+")"), "\n")
}

// byWorth orders the rows. Profilers put their headings and the costliest rows first. After those
// comes the code in scope, by a row's last share, which is the one that includes what it calls.
func (p *Profile) byWorth() []int {
	const opening = 16
	var code Vocabulary
	if p.code != nil {
		code = p.code()
	}
	order, worth := make([]int, len(p.rows)), make([]float64, len(p.rows))
	for i, row := range p.rows {
		order[i], worth[i] = i, -1
		if !code.names(row) {
			continue
		}
		worth[i] = 0
		if shares := percentage().FindAllStringSubmatch(row, -1); shares != nil {
			worth[i], _ = strconv.ParseFloat(shares[len(shares)-1][1], 64) // the pattern admits only numbers
		}
	}
	slices.SortStableFunc(order[min(opening, len(order)):], func(a, b int) int { return cmp.Compare(worth[b], worth[a]) })
	return order
}
