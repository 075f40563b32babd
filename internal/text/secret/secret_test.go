package secret

import (
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
)

func TestMasked(t *testing.T) {
	for _, c := range []struct{ entry, text, want string }{
		{"API_KEY=sk-12345678\n", "a sk-12345678 b", "a [masked API_KEY] b"},
		{"npm_config__authToken=abcdefgh", "abcdefgh", "[masked npm_config__authToken]"},
		{"PGPASSWORD=hunter2", "hunter2", "[masked PGPASSWORD]"},
		{"SECRET=/k7MDENG/bPxRfiCY", `/k7MDENG/bPxRfiCY \/k7MDENG\/bPxRfiCY`, "[masked SECRET] [masked SECRET]"},
		{`KEY=a"b<é>cdefg`, `a\"b<é>cdefg a\"b\u003cé\u003ecdefg a\"b<\u00e9>cdefg a\\\"b<é>cdefg`, strings.TrimSpace(strings.Repeat("[masked KEY] ", 4))},
		{"AUTH=Bearer 0123456789abcdefghij", "0123456789abcdefghij", "[masked AUTH]"},
		{"DB=pg://me:p%40ssword1@host/db", "pg://me:p%40ssword1@host p@ssword1", "pg://me:[masked DB]@host [masked DB]"},
		{"DB=pg://postgres:postgres@host", "pg://postgres:postgres@host", "pg://postgres:[masked DB]@host"},
	} {
		if got := FromEnv([]string{c.entry}).Mask(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.entry, got, c.want)
		}
	}
}

func TestHarmless(t *testing.T) {
	environ := []string{
		"MAX_TOKENS=10000000", "USE_KEY=true", "TOKEN=disabled", "KEY=", "malformed", "SSH_AUTH_SOCK=/x/agent",
		"GOOGLE_APPLICATION_CREDENTIALS=/srv/app/key.json", "GIT_AUTHOR_EMAIL=someone@example.com", "OLDPWD=/workspace",
		"GIT_CONFIG_KEY_0=core.hooksPath", "REMOTE=ssh://git@example.com:22/a@b",
	}
	text := strings.Join(environ, "\n")
	for _, m := range []*Masker{FromEnv(environ), nil} {
		var out strings.Builder
		_, _ = io.WriteString(m.Writer(&out), text)
		if m.Mask(text) != text || out.String() != text {
			t.Errorf("masked:\n%s", m.Mask(text))
		}
	}
}

func TestWriterAgreesWithMaskHoweverTheStreamIsSplit(t *testing.T) {
	values := []string{"xyxyxyxy", "xyxyxyxyzz", "yzzyzzyzz"}
	m := FromEnv([]string{"A_KEY=" + values[0], "B_KEY=" + values[1], "C_KEY=" + values[2]})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(append([]string{"x", "xy", "yzz", "\n"}, values...))).Draw(t, "text"), "")
		var out strings.Builder
		w := m.Writer(&out)
		for chunk := range slices.Chunk([]byte(text), rapid.IntRange(1, 12).Draw(t, "size")) {
			_, _ = w.Write(chunk)
			if held := w.(*writer).held; len(held) >= len(values[1]) {
				t.Fatalf("holds back %q", held)
			}
		}
		leaks := func(value string) bool { return strings.Contains(out.String(), value) }
		if err := w.Close(); err != nil || out.String() != m.Mask(text) || slices.ContainsFunc(values, leaks) {
			t.Fatalf("got %q, want %q; %v", &out, m.Mask(text), err)
		}
	})
}
