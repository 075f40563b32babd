package lessons

import (
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/hone/hone/internal/text"
)

const markerFormat = "<!-- hone %s %s %08x -->\n"

// block is an entry of hone's, or a stretch of anyone else's text.
type block struct {
	text string
	// id and time are set for hone's entries.
	id   string
	time time.Time
	// intact means that nobody has edited the entry.
	intact bool
}

func own(id string, at time.Time, body string) block {
	marker := fmt.Sprintf(markerFormat, id, at.UTC().Format(time.RFC3339Nano), checksum(body))
	return block{body + marker, id, at, true}
}

func checksum(body string) uint32 { return crc32.ChecksumIEEE([]byte(strings.TrimSpace(body))) }

// split cuts a file before each heading of level two or three, and after each
// of hone's markers. The preamble is what comes before the first such heading.
func split(file string) (preamble string, blocks []block) {
	var current block
	inPreamble, inFence := true, false
	flush := func() {
		if inPreamble {
			preamble = current.text
		} else if strings.TrimSpace(current.text) != "" {
			blocks = append(blocks, current)
		}
		current, inPreamble = block{}, false
	}
	for line := range strings.Lines(file) {
		if strings.HasPrefix(line, "```") {
			inFence = !inFence
		}
		if !inFence && (strings.HasPrefix(line, "## ") || strings.HasPrefix(line, "### ")) {
			flush()
		}
		id, at, sum, isMarker := parseMarker(line)
		// A fence that someone left open must not take in hone's next entry.
		if isMarker && inFence && strings.Contains(current.text, "\n## ") {
			heading := strings.LastIndex(current.text, "\n## ") + 1
			entry := current.text[heading:]
			current.text = current.text[:heading]
			flush()
			current.text = entry
		}
		body := current.text
		current.text += line
		if isMarker {
			current.id, current.time, current.intact = id, at, sum == checksum(body)
			inFence, inPreamble = false, false
			flush()
		}
	}
	flush()
	return preamble, blocks
}

func parseMarker(line string) (id string, at time.Time, sum uint32, ok bool) {
	var stamp string
	if !strings.HasPrefix(line, "<!-- hone ") {
		return "", at, 0, false
	}
	if _, err := fmt.Sscanf(strings.TrimSpace(line)+"\n", markerFormat, &id, &stamp, &sum); err != nil {
		return "", at, 0, false
	}
	at, err := time.Parse(time.RFC3339Nano, stamp)
	return id, at, sum, err == nil
}

func join(preamble string, blocks []block) string {
	var parts []string
	if strings.TrimSpace(preamble) != "" {
		parts = append(parts, strings.TrimRight(preamble, "\n"))
	}
	for _, b := range blocks {
		parts = append(parts, strings.Trim(b.text, "\n"))
	}
	return strings.Join(parts, "\n\n") + "\n"
}

func bullets(s string) []string {
	var lines []string
	for line := range strings.Lines(s) {
		if strings.HasPrefix(line, "- ") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// gistWidth is where gist cuts a field.
const gistWidth = 110

// gist sums up one of hone's entries in a line.
func (b block) gist() string {
	kind, _, _ := strings.Cut(strings.TrimPrefix(b.text, "## "), " ")
	var parts []string
	for _, line := range bullets(b.text) {
		if _, value, ok := strings.Cut(line, ":** "); ok && len(parts) < 2 {
			parts = append(parts, text.Line(value, gistWidth))
		}
	}
	return fmt.Sprintf("- %s, %s: %s", kind, b.time.UTC().Format(time.DateOnly), strings.Join(parts, "; "))
}

// prose returns the block without its marker.
func (b block) prose() string {
	s := strings.TrimSpace(b.text)
	if b.id != "" {
		s = s[:max(0, strings.LastIndex(s, "\n"))]
	}
	return strings.TrimSpace(strings.TrimSuffix(s, "\n---"))
}
