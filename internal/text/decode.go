package text

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// ErrBinary is returned by [Decode] for data with a zero byte, which no text has.
var ErrBinary = errors.New("not a text file; save it as plain text in UTF-8")

// Decode reads a file as UTF-8, or as UTF-16 if a byte order mark says so. CRLF
// and CR become LF. Bytes that are not UTF-8 stay as they are: nothing in a file
// tells its code page, and an edit must be able to write them back.
func Decode(data []byte) (string, error) {
	s := strings.TrimSuffix(unmarked(data), "\x1a") // the end-of-file mark of DOS
	if strings.Contains(s, "\x00") {
		return "", ErrBinary
	}
	return unixLines(s), nil
}

func unmarked(data []byte) string {
	// Neither transformer fails: a broken unit of UTF-16 becomes U+FFFD.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return strings.TrimLeft(string(decoded), byteOrderMark) // some tools add a second mark
}

// Valid puts U+FFFD in the place of the bytes that are not UTF-8.
func Valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// InvalidLine returns the number of the first line that is not UTF-8, or 0.
func InvalidLine(s string) int {
	number := 0
	for line := range strings.Lines(s) {
		number++
		if !utf8.ValidString(line) {
			return number
		}
	}
	return 0
}

func unixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}
