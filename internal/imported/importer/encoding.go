package importer

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hone/hone/internal/text"
)

// decode returns the text of a file in the named encoding. hone promises to
// import UTF-16 and Windows-1252 without a name, so for none it tries those two,
// and warns that it has guessed.
func decode(file string, data []byte, name string) (source string, warnings []string, err error) {
	warn := func(line int, encoding string) {
		warnings = append(warnings, fmt.Sprintf("%s, line %d: not UTF-8, so it was read as %s; if that garbles it, name its encoding, as in --encoding windows-1251", file, line, encoding))
	}
	// Without a byte order mark, UTF-16 shows in the zero half of its first character.
	if zero := bytes.IndexByte(data, 0); name == "" && (zero == 0 || zero == 1) {
		name = []string{"utf-16be", "utf-16le"}[zero]
		warn(1, name)
	}
	if name != "" {
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return "", nil, fmt.Errorf("--encoding %q is unknown; give a name such as windows-1251, gbk, shift_jis or utf-16le", name)
		}
		// A mark overrules the name. A decoder does not fail, but puts U+FFFD for what it cannot read.
		data, _, _ = transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	}
	source, err = text.Decode(data)
	if err != nil {
		return "", nil, fmt.Errorf("%s: %w", file, err)
	}
	if before, _, lost := strings.Cut(source, "\uFFFD"); lost && name != "" {
		warnings = append(warnings, fmt.Sprintf("%s, line %d: some characters are not %s; try another --encoding", file, 1+strings.Count(before, "\n"), name))
	}
	if line := text.InvalidLine(source); line > 0 {
		warn(line, "windows-1252")
	}
	// Line by line, because several programs may have appended to one table.
	var out strings.Builder
	for line := range strings.Lines(source) {
		if !utf8.ValidString(line) {
			line, _ = charmap.Windows1252.NewDecoder().String(line)
		}
		out.WriteString(line)
	}
	return out.String(), warnings, nil
}
