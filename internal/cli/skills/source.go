package skills

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"strings"
	"sync"
	"text/template"
)

// Names are the skills, one for each loop, under the commands that people already type.
var Names = []string{"autoresearch", "refine-iteratively", "autospec-refine"}

//go:embed skills.tmpl
var source string

var templates = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(source)) })

// The seal is a skill's last line. Its form is fixed, because later versions
// must know the files that this one wrote.
const (
	sealStart = "<!-- Installed by hone, and left alone once edited. sha256:"
	sealEnd   = " -->"
)

// Text returns the SKILL.md of one of Names.
func Text(name string) string {
	var body strings.Builder
	if err := templates().ExecuteTemplate(&body, name, nil); err != nil {
		panic(err)
	}
	return seal(body.String())
}

func seal(body string) string {
	body = strings.TrimSpace(body)
	return body + "\n\n" + sealStart + digest(body) + sealEnd + "\n"
}

// digest ignores white space, which editors and git change unasked.
func digest(body string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(body), " ")))
	return fmt.Sprintf("%x", sum[:8])
}

// unseal reports whether hone wrote text, and whether it still reads as written.
func unseal(text string) (ours, intact bool) {
	body, rest, ours := strings.Cut(text, sealStart)
	return ours, ours && strings.TrimSpace(rest) == digest(body)+sealEnd
}
