package lessons

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/text"
)

// idLabel precedes the id of hone's entry in a numbered file, where a comment is not allowed.
const idLabel = "- **Context:** hone="

var (
	numberedHeading = text.LazyRegexp(`(?m)^### L-(\d{1,9}):`)
	// knownHeading matches the entries of each tool, and the titles that people give such files.
	knownHeading = text.LazyRegexp(`(?im)^(?:### L-\d+:|### Pattern:|## (?:positive|strategic|summary) [—–-]|##+ Lesson \d|# .*\b(?:lessons|autoresearch memory)\b[^\t\n]*\n\s*(?:\n|$))`)
)

// Recognise reports whether a file with this name and text holds lessons.
func Recognise(name, file string) bool {
	name = strings.ToLower(name)
	named := strings.HasSuffix(name, ".md") && (strings.Contains(name, "lesson") || strings.Contains(name, "memory"))
	return named || knownHeading().MatchString(text.Head(file, 4<<10))
}

// Texts returns the entries of a file of any shape, newest first where the shape tells.
func Texts(file string) []string {
	var texts []string
	for _, b := range readable(file) {
		texts = append(texts, b.prose())
	}
	return texts
}

// readable returns the blocks that are worth an agent's time.
func readable(file string) []block {
	preamble, blocks := split(file)
	if isNumbered(file) {
		slices.Reverse(blocks)
	}
	if strings.Contains(strings.TrimSpace(preamble), "\n") || !strings.HasPrefix(preamble, "# ") {
		blocks = slices.Insert(blocks, 0, block{text: preamble})
	}
	return slices.DeleteFunc(blocks, func(b block) bool {
		return b.prose() == "" || (b.intact && strings.HasPrefix(b.text, "## "+string(Start)))
	})
}

// isNumbered reports whether the file's first entry is headed "### L-n:".
func isNumbered(file string) bool {
	at := numberedHeading().FindStringIndex(file)
	return at != nil && !strings.Contains("\n"+file[:at[0]], "\n##")
}

// numberedID returns the id in an entry that appendNumbered wrote, or "".
func numberedID(entry string) string {
	_, rest, _ := strings.Cut(entry, "\n"+idLabel)
	id, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(id)
}

// appendNumbered adds entries in the shape of a numbered file: oldest first, and
// with exactly these six fields, for its own tool sets aside a file that has any
// other line. Folding old entries is left to that tool.
func appendNumbered(file string, entries []Entry) string {
	last := 0
	for _, m := range numberedHeading().FindAllStringSubmatch(file, -1) {
		n, _ := strconv.Atoi(m[1])
		last = max(last, n)
	}
	present := map[string]bool{}
	for line := range strings.Lines(file) {
		present[numberedID("\n"+line)] = true
	}
	outcomes := map[Kind]string{Positive: "keep", Dropped: "discard", Strategic: "pivot", Pattern: "summary", Summary: "summary"}
	var added strings.Builder
	for _, e := range slices.SortedStableFunc(slices.Values(entries), func(a, b Entry) int { return a.Time.Compare(b.Time) }) {
		if present[e.ID] || outcomes[e.Kind] == "" || len(e.Fields) == 0 {
			continue
		}
		var insight []string
		for _, f := range e.Fields[1:] {
			if f.Text != "" {
				insight = append(insight, f.Label+": "+f.Text)
			}
		}
		field := func(s string, limit int) string { return cmp.Or(text.Line(s, limit), "-") }
		run, _, _ := strings.Cut(e.ID, "/")
		last++
		fmt.Fprintf(&added, "\n### L-%d: %s\n- **Strategy:** %s\n- **Outcome:** %s\n- **Insight:** %s\n%s%s\n- **Iteration:** %s#%d\n- **Timestamp:** %s\n",
			last, field(e.Fields[0].Text, 120), field(e.Fields[0].Text, MaxField), outcomes[e.Kind], field(strings.Join(insight, ". "), MaxField),
			idLabel, e.ID, run, e.Iteration, e.Time.UTC().Format(time.RFC3339))
	}
	if added.Len() > 0 && !strings.HasSuffix(file, "\n") {
		file += "\n"
	}
	return file + added.String()
}
