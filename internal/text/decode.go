package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// ErrBinary is returned by [Decode] for data that is not text.
var ErrBinary = errors.New("not a text file; save it as plain text in UTF-8")

// Decode reads a file as people save it: UTF-8, or UTF-16 in either byte order,
// with or without a byte order mark. A byte that is not valid UTF-8 is taken as
// Windows-1252. CRLF and CR become LF.
func Decode(data []byte) (string, error) {
	var s string
	switch order := utf16Order(data); {
	case order == nil:
		s = fromUTF8(data)
	case len(data)%2 != 0:
		return "", ErrBinary
	default:
		s = fromUTF16(data, order)
	}
	s = strings.TrimLeft(s, "\uFEFF")
	s = strings.TrimSuffix(s, "\x1a") // the end-of-file mark of DOS
	if looksBinary(s) {
		return "", ErrBinary
	}
	return unixLines(s), nil
}

// utf16Order returns nil unless data is UTF-16. Without a mark, ASCII
// characters give it away by their zero bytes, which fall on one side.
func utf16Order(data []byte) binary.ByteOrder {
	var zeros [2]int
	for i, b := range data[:min(len(data), 4096)] {
		if b == 0 {
			zeros[i%2]++
		}
	}
	few := min(len(data), 4096) / 16
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return binary.BigEndian
	case zeros[1] > max(few, 4*zeros[0]):
		return binary.LittleEndian
	case zeros[0] > max(few, 4*zeros[1]):
		return binary.BigEndian
	}
	return nil
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// fromUTF8 falls back byte by byte, so that one pasted "é" does not garble a whole file.
func fromUTF8(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	var out strings.Builder
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		out.WriteRune(r)
		data = data[size:]
	}
	return out.String()
}

// looksBinary tolerates the control characters of a saved terminal log, and a stray other one.
func looksBinary(s string) bool {
	odd := 0
	for i := range len(s) {
		switch b := s[i]; {
		case b == 0:
			return true
		case b < '\a', b > '\r' && b < ' ' && b != '\x1b':
			odd++
		}
	}
	return odd > 1+len(s)/32
}

func unixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}
