package text

import (
	"encoding/binary"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
)

func TestDecode(t *testing.T) {
	const want = "goal: café “fast”\nn: 1\n"
	wide := func(s string, order binary.ByteOrder) string {
		data, _ := binary.Append(nil, order, utf16.Encode([]rune(s)))
		return string(data)
	}
	for _, saved := range []string{
		want, "\uFEFF" + want, want + "\x1a",
		strings.ReplaceAll(want, "\n", "\r\n"), strings.ReplaceAll(want, "\n", "\r"),
		wide("\uFEFF"+want, binary.LittleEndian), wide("\uFEFF"+want, binary.BigEndian), "\uFEFF\uFEFF" + want,
	} {
		if got, err := Decode([]byte(saved)); got != want || err != nil {
			t.Errorf("%q: %q, %v", saved, got, err)
		}
	}
	for saved, line := range map[string]int{"a\r\ncaf\xe9\n": 2, "\uFEFF\xcf\xf0": 1, "é\n\uFFFD\n": 0} {
		got, err := Decode([]byte(saved))
		if err != nil || InvalidLine(got) != line || string(EncodeLike([]byte(saved), got)) != saved {
			t.Errorf("%q: %q, line %d, %v", saved, got, InvalidLine(got), err)
		}
	}
	for _, data := range []string{"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "\x00\x00\x00\x00", "\xff\xfea\x00\x00\x00", wide(want, binary.LittleEndian)} {
		if got, err := Decode([]byte(data)); !errors.Is(err, ErrBinary) {
			t.Errorf("%q: %q, %v", data, got, err)
		}
	}
}

func TestExamples(t *testing.T) {
	for _, c := range [][2]string{
		{Plain("\x1b[31mred\x1b[0m\tb\r\nc\rd\u202E\x07\xff"), "red\tb\nc\nd\uFFFD"},
		{Plain("a\x1b]0;never closed\nb"), "a\nb"},
		{Line(" a \n\t b ", 3), "a b"},
		{Line("héllo world", 7), "héllo…"},
		{Head("one\ntwo\nthree\n", 13), "one\ntwo\n…"},
		{Tail("one\ntwo\nthree\n", 12), "…\nthree\n"},
		{Cell("a\tb\nc"), "a b c"},
		{Cell(" =1+1"), "'=1+1"},
		{Cell("-1+A1"), "'-1+A1"},
		{Cell(`"open`), `'"open`},
		{Cell("-1.5e-3") + Cell("+2%") + Cell("-") + Cell(""), "-1.5e-3+2%-"},
		{ShellQuote("src/a.go"), "src/a.go"},
		{Numbered("keep", []int{3}), "keep 3"},
		{Numbered("keep", []int{3, 5, 8}), "keeps 3, 5 and 8"},
		{List(strings.Fields("a b c d e f g h i j k")), "a, b, c, d, e, f, g, h, i and 2 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestAnyTextComesOutSafeAndBounded(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\x1b", "[", "]", "\n", "\r", "\xff", "\u009b", "\u202E", "語"}))
	rapid.Check(t, func(t *rapid.T) {
		s, limit := strings.Join(rapid.SliceOf(pieces).Draw(t, "s"), ""), rapid.IntRange(0, 40).Draw(t, "limit")
		line := Line(s, limit)
		if !utf8.ValidString(line) || utf8.RuneCountInString(line) > limit || strings.ContainsFunc(line, unicode.IsControl) {
			t.Fatalf("Line: %q", line)
		}
		plain := Plain(s)
		for _, cut := range []string{Head(plain, limit), Tail(plain, limit)} {
			if len(cut) > limit || !utf8.ValidString(cut) || !strings.Contains(plain, strings.Trim(cut, ellipsis)) {
				t.Fatalf("cut: %q", cut)
			}
		}
	})
}

func TestShellQuoteSurvivesTheShell(t *testing.T) {
	command, want := "printf '<%s>'", ""
	for _, s := range []string{"", "a b", "it's", "$(echo x)", "`x`", "*", "~", "a\nb", `\`, "#", "a;b"} {
		command, want = command+" "+ShellQuote(s), want+"<"+s+">"
	}
	if got, err := exec.Command("sh", "-c", command).Output(); string(got) != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPercentHasNoExponent(t *testing.T) {
	for fraction, want := range map[float64]string{0.00123: "0.12%", 0.058: "5.8%", 0.999: "100%", 6.5: "650%"} {
		if got := Percent(fraction); got != want {
			t.Errorf("Percent(%v) = %q, want %q", fraction, got, want)
		}
	}
}
