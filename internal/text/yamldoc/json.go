package yamldoc

import (
	"encoding/json"
	"strconv"
	"strings"
)

// jsonAsYAML rewrites the valid JSON that a YAML parser stumbles on: surrogate
// pairs, \/, raw control characters, tabs, and a line break before a colon.
// Keys and values stay on their lines. Any other source is returned as it is.
func jsonAsYAML(source string) string {
	if !json.Valid([]byte(source)) {
		return source
	}
	var out strings.Builder
	for {
		start := strings.IndexByte(source, '"')
		if start < 0 {
			return out.String() + strings.ReplaceAll(source, "\t", " ")
		}
		end := start + 1
		for ; source[end] != '"'; end++ {
			if source[end] == '\\' {
				end++
			}
		}
		var value string
		_ = json.Unmarshal([]byte(source[start:end+1]), &value) // known to be valid
		out.WriteString(strings.ReplaceAll(source[:start], "\t", " "))
		out.WriteString(strconv.Quote(value)) // each of Go's escapes means the same in YAML
		source = source[end+1:]
		if gap := len(source) - len(strings.TrimLeft(source, " \t\r\n")); strings.HasPrefix(source[gap:], ":") {
			out.WriteString(": " + strings.ReplaceAll(source[:gap], "\t", " "))
			source = source[gap+1:]
		}
	}
}
