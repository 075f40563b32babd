package text

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// EncodeLike undoes [Decode] for s, an edited version of original. The file
// keeps its byte order mark, and the encoding that the mark names.
func EncodeLike(original []byte, s string) []byte {
	data := []byte(endLinesLike(unmarked(original), s))
	// An encoder of UTF-16 cannot fail: it has a unit for every character.
	switch {
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		data, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(data)
	case bytes.HasPrefix(original, []byte(byteOrderMark)):
		data = append([]byte(byteOrderMark), data...)
	}
	return data
}

// endLinesLike gives each line of s the end that it has in original, and a new
// line the more common of LF and CRLF. A file with no LF at all keeps its CR.
func endLinesLike(original, s string) string {
	if strings.Contains(original, "\r") && !strings.Contains(original, "\n") {
		return strings.ReplaceAll(s, "\n", "\r")
	}
	usual := "\n"
	if 2*strings.Count(original, "\r\n") > strings.Count(original, "\n") {
		usual = "\r\n"
	}
	saved := map[string][]string{}
	for line := range strings.Lines(original) {
		key := unixLines(line)
		saved[key] = append(saved[key], line)
	}
	var out strings.Builder
	for line := range strings.Lines(s) {
		if forms := saved[line]; len(forms) > 0 {
			out.WriteString(forms[0])
			saved[line] = forms[1:]
		} else {
			out.WriteString(strings.Replace(line, "\n", usual, 1))
		}
	}
	return out.String()
}
