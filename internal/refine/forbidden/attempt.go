package forbidden

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CheckMentions returns an Error if text attaches, as @path, a forbidden file
// that exists. Several agents read such a file before the model sees the prompt.
func CheckMentions(base, text string) error {
	for word := range strings.FieldsSeq(text) {
		path, attached := strings.CutPrefix(word, "@")
		path = strings.TrimRight(strings.Trim(path, `"'`), ".,;:!?)")
		if !attached || path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = base + "/" + path
		}
		if _, err := os.Lstat(path); err != nil {
			continue // a package, such as @aws-sdk/credential-providers
		}
		if err := Check(base, path); err != nil {
			return err
		}
	}
	return nil
}

var (
	readTools  = []string{"Read", "read", "read_file"}
	shellTools = []string{"Run", "Bash", "bash", "run_shell_command", "terminal"}
	readers    = []string{"cat", "head", "tail", "nl", "sed", "less", "more", "base64", "od", "xxd", "strings", "source", "cp"}
)

// Attempt returns the forbidden path that a line of an agent's activity shows it
// opening, or "". It knows the agents' read tools and the usual shell commands.
// It is an alarm and not the barrier, which is that the file is not there.
func Attempt(activity string) string {
	tool, subject, _ := strings.Cut(activity, " ")
	switch {
	case slices.Contains(readTools, tool) && !strings.Contains(subject, " ") && Name(subject):
		return subject
	case slices.Contains(shellTools, tool):
		return readIn(subject)
	case slices.Contains(readers, strings.TrimSuffix(tool, ":")) && strings.HasSuffix(tool, ":"):
		// As in "cat: .env: No such file", from a program given as the agent.
		path, _, _ := strings.Cut(subject, ":")
		return readIn("cat " + path)
	}
	return ""
}

func readIn(script string) string {
	for command := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune(";|&", r) }) {
		words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(` "'<()`, r) })
		for len(words) > 0 && (strings.HasSuffix(words[0], "sh") || words[0][0] == '-') {
			words = words[1:] // bash -lc
		}
		if len(words) == 0 || !slices.Contains(readers, words[0]) {
			continue
		}
		if i := slices.IndexFunc(words, isPath); i >= 0 {
			return words[i]
		}
	}
	return ""
}

// isPath tells a forbidden path from the plain word "secret", and from a pattern.
func isPath(word string) bool {
	return Name(word) && strings.ContainsAny(word, "./") && !strings.ContainsAny(word, `!^\,`) && !strings.HasSuffix(word, "/p")
}
