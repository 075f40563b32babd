package agent

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
)

const maxInstructions = 256 << 10

// Claude Code's form of an import is @path. Code, in which that means nothing, is matched to be passed over.
var importOrCode = text.LazyRegexp("(?s)```.*?```|`[^`\n]*`|(?:^|\\s)@((?:\\\\ |\\S)+)")

// instructions returns the first of the named files that the folder holds, followed
// by the files that it imports. It gives the repository's notes back to an agent
// that drops them along with the repository's hooks. Nothing outside the folder is
// read, by an import or through a link.
func (c *call) instructions(names ...string) string {
	root := resolved(c.Dir)
	var all strings.Builder
	seen := map[string]bool{}
	var add func(path string)
	add = func(path string) {
		path = resolved(path)
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || seen[path] || !strings.HasPrefix(path, root+"/") {
			return
		}
		seen[path] = true
		notes, err := textfile.Read(path, maxInstructions)
		if err != nil || all.Len()+len(notes) > maxInstructions {
			return
		}
		if all.Len() > 0 {
			all.WriteString("\n\nContents of " + strings.TrimPrefix(path, root+"/") + ":\n\n")
		}
		all.WriteString(notes)
		for _, match := range importOrCode().FindAllStringSubmatch(notes, -1) {
			name := strings.ReplaceAll(strings.TrimRight(match[1], ".,;:)"), `\ `, " ")
			add(filepath.Join(filepath.Dir(path), name))
		}
	}
	for _, name := range names {
		if all.Len() == 0 {
			add(filepath.Join(root, name))
		}
	}
	return all.String()
}

// instructionsFile saves the instructions for the call, and returns "" if there are none.
func (c *call) instructionsFile(names ...string) (string, error) {
	notes := c.instructions(names...)
	if notes == "" {
		return "", nil
	}
	path := filepath.Join(c.scratch, "instructions.md")
	return path, os.WriteFile(path, []byte(notes), 0o600)
}
