package text

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const byteOrderMark = "\uFEFF"

// EncodeLike undoes [Decode] for s, an edited version of original. A line that
// original has keeps its very bytes. A new line gets original's encoding and its
// most common line end.
func EncodeLike(original []byte, s string) []byte {
	order := utf16Order(original)
	if order == nil {
		return encodeLinesLike(original, s)
	}
	units := utf16.Encode([]rune(string(encodeLinesLike([]byte(fromUTF16(original, order)), s))))
	data, _ := binary.Append(nil, order, units) // fails only for types of no fixed size
	return data
}

func encodeLinesLike(original []byte, s string) []byte {
	body := bytes.TrimLeft(original, byteOrderMark)
	out := bytes.Clone(original[:len(original)-len(body)])
	legacy := len(out) == 0 && isWindows1252(body)
	saved, ends := map[string][][]byte{}, map[string]int{}
	for len(body) > 0 {
		at := bytes.IndexAny(body, "\r\n")
		if at < 0 {
			saved[fromUTF8(body)] = append(saved[fromUTF8(body)], body)
			break
		}
		next := at + 1
		if bytes.HasPrefix(body[at:], []byte("\r\n")) {
			next++
		}
		line := fromUTF8(body[:at]) + "\n"
		saved[line] = append(saved[line], body[:next])
		ends[string(body[at:next])]++
		body = body[next:]
	}
	end := "\n"
	for _, other := range []string{"\r\n", "\r"} {
		if ends[other] > ends[end] {
			end = other
		}
	}
	for line := range strings.Lines(s) {
		// An empty line is not looked up: its LF after another's CR would make one CRLF.
		if forms := saved[line]; len(forms) > 0 && line != "\n" {
			out, saved[line] = append(out, forms[0]...), forms[1:]
			continue
		}
		if line == "\n" && end == "\n" && bytes.HasSuffix(out, []byte("\r")) {
			out = append(out, '\r')
			continue
		}
		for _, r := range strings.Replace(line, "\n", end, 1) {
			if b, ok := charmap.Windows1252.EncodeRune(r); ok && legacy {
				out = append(out, b)
			} else {
				out = utf8.AppendRune(out, r)
			}
		}
	}
	return out
}

// isWindows1252 reports whether more of data's characters beyond ASCII are
// single bytes than are UTF-8.
func isWindows1252(data []byte) bool {
	balance := 0
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size > 1 {
			balance--
		} else if r == utf8.RuneError {
			balance++
		}
		data = data[size:]
	}
	return balance > 0
}
