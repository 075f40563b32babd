package markdown

import (
	"fmt"
	"strings"
	"sync"
	"text/template"
)

// Templates returns a function that fills in the named template of source, or
// source itself for the name "". Templates may call join, fence and any of more.
// The source is parsed on first use, so that it costs other commands nothing.
func Templates(source string, more template.FuncMap) func(name string, data any) (string, error) {
	parsed := sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join, "fence": Fence}).Funcs(more).Parse(source))
	})
	return func(name string, data any) (string, error) {
		var filled strings.Builder
		if err := parsed().ExecuteTemplate(&filled, name, data); err != nil {
			return "", fmt.Errorf("write the prompt: %w", err)
		}
		return filled.String(), nil
	}
}
