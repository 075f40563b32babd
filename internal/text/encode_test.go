package text

import (
	"strings"
	"testing"
)

func TestEncodeLike(t *testing.T) {
	for name, c := range map[string]struct{ original, want string }{
		"new file":     {"", "é\n"},
		"mark, CRLF":   {"\xef\xbb\xbfa\r\n\r\n", "\xef\xbb\xbfé\r\na\r\n\r\n"},
		"mixed ends":   {"a\r\nb\nc\nd", "é\na\r\nb\nc\nd"},
		"not UTF-8":    {"\xfc\r", "é\r\xfc\r"},
		"a stray byte": {"üü\xfc\n", "é\nüü\xfc\n"},
		"UTF-16 LE":    {"\xff\xfea\x00\r\x00\n\x00", "\xff\xfe\xe9\x00\r\x00\n\x00a\x00\r\x00\n\x00"},
		"UTF-16 BE":    {"\xfe\xff\x00a\x00\n", "\xfe\xff\x00\xe9\x00\n\x00a\x00\n"},
	} {
		before, err := Decode([]byte(c.original))
		if got := string(EncodeLike([]byte(c.original), "é\n"+before)); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestEncodeLikeLosesNothing(t *testing.T) {
	const edited = "a\n\nb → ü\n\nc\n"
	for _, original := range []string{"a\rb\nc\n", "\xfc\r\n", "\xff\xfe" + strings.Repeat("a\x00", 4)} {
		if got, err := Decode(EncodeLike([]byte(original), edited)); err != nil || got != edited {
			t.Errorf("like %q: got %q, %v", original, got, err)
		}
	}
}
