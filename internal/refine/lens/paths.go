package lens

import (
	"path"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// Citation is a path that a prompt names.
type Citation struct {
	Path string
	// New is set if the prompt says that the path is to be created.
	New bool
}

// extensions tell a file's name from a dotted identifier such as os.Open.
var extensions = strings.Fields(`go mod py pyi ipynb js jsx mjs cjs ts tsx vue svelte rs c h cc cpp hpp java kt scala cs swift rb php ex exs
	hs ml lua pl sh bash bats sql proto tf html css scss md rst txt json jsonl yaml yml toml ini cfg xml csv tsv tmpl gradle`)

var (
	pathWord   = text.LazyRegexp(`[\pL\pN_.~$@+*{}<>/:#-]+`)
	lineSuffix = text.LazyRegexp(`(?::\d+(?:[-:]\d+)*|#L\d+(?:-L?\d+)?|::.*)$`)
	newAfter   = text.LazyRegexp("(?i)^[`*\\s]*[(\\[—–:-]+\\s*(?:new|create|to create|to be created)\\b")
	newBefore  = text.LazyRegexp("(?i)\\b(?:new(?: \\w+)?|create(?: an?| the)?(?: \\w+)?):?[`*\\s]+$")
	// These are products and hosts, whatever they look like.
	notAPath = text.LazyRegexp(`^(?:(?i:node|next|nuxt|vue|react|express|three|chart|d3)\.js$|(?:[\w-]+\.)+(?:com|org|net|io|dev|in)/)`)
)

// Citations returns the paths in a prompt's prose, each once. A path is a word
// with a known extension, a word that ends in a slash, or a word with a slash
// that starts at a folder for which isFolder holds. Code blocks are left out.
func Citations(prompt string, isFolder func(string) bool) []Citation {
	var found []Citation
	index := map[string]int{}
	for _, line := range markdown.Parse(prompt) {
		if line.Fence > 0 {
			continue
		}
		for _, span := range pathWord().FindAllStringIndex(line.Text, -1) {
			name, ok := asPath(line.Text[span[0]:span[1]], isFolder)
			const near = 40
			before, after := line.Text[max(0, span[0]-near):span[0]], line.Text[span[1]:min(len(line.Text), span[1]+near)]
			markedNew := newAfter().MatchString(after)
			if !ok || strings.HasPrefix(after, "(") && !markedNew { // a call, such as response.json()
				continue
			}
			if _, seen := index[name]; !seen {
				index[name], found = len(found), append(found, Citation{Path: name})
			}
			if markedNew || newBefore().MatchString(before) {
				found[index[name]].New = true
			}
		}
	}
	return found
}

func asPath(word string, isFolder func(string) bool) (string, bool) {
	if strings.HasPrefix(word, "**") && !strings.Contains(word, "**/") {
		word = strings.ReplaceAll(word, "**", "") // bold, not a glob
	}
	if strings.Contains(word, "/...") { // Go's package pattern
		return "", false
	}
	word = strings.TrimPrefix(lineSuffix().ReplaceAllString(strings.TrimRight(word, ".:"), ""), "@")
	if strings.Trim(word, "./") == "" || word[0] == '-' || strings.ContainsAny(word, "*{}<>:#") || notAPath().MatchString(word) {
		return "", false
	}
	word = strings.TrimPrefix(word, "./")
	ext := path.Ext(word)
	first, _, nested := strings.Cut(word, "/")
	isFile := ext != "" && ext != path.Base(word) && slices.Contains(extensions, ext[1:])
	return word, isFile || nested && first != "" && (strings.HasSuffix(word, "/") || isFolder(first))
}

// Files returns the files that a prompt would change: those under its Files
// heading, or without one, every file that it cites.
func Files(prompt string) []string {
	listed := markdown.Parse(prompt).SectionsFunc(func(title string) bool {
		return slices.Contains([]string{"files", "files to change", "files to modify", "files to touch"}, title)
	})
	if len(listed) > 0 {
		prompt = ""
		for _, section := range listed {
			prompt += section.String() + "\n"
		}
	}
	var files []string
	for _, c := range Citations(prompt, func(string) bool { return len(listed) > 0 }) {
		if len(listed) > 0 || !strings.HasSuffix(c.Path, "/") {
			files = append(files, c.Path)
		}
	}
	return files
}
