package skills

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"strings"

	"github.com/hone/hone/internal/text/markdown"
)

// Names are the skills, one for each loop, under the commands that people already type.
var Names = []string{"autoresearch", "refine-iteratively", "autospec-refine"}

//go:embed skills.tmpl
var source string

var render = markdown.Templates(source, nil)

// The seal is a skill's last line. Its form is fixed, because later versions
// must know the files that this one wrote.
const (
	sealStart = "<!-- Installed by hone, and left alone once edited. sha256:"
	sealEnd   = " -->"
)

// Text returns the SKILL.md of one of Names.
func Text(name string) string {
	body, err := render(name, nil)
	if err != nil {
		panic(err)
	}
	return seal(body)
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
