package text

import (
	"encoding/json"
	"io"
)

// WriteJSON writes v and a line break, all on one line if indent is "". People
// read it, so <, > and & are left as they are.
func WriteJSON(w io.Writer, v any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(v)
}
