package scope

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"
)

// Shell text beyond these limits is not followed.
const (
	maxScriptBytes = 256 << 10
	maxScriptDepth = 16
)

// Unknown stands in a word for an expansion whose value cannot be known.
const Unknown = "\x00"

var shells = []string{"sh", "bash", "dash", "zsh", "ksh"}

// Yardstick returns, sorted, the tracked files that the commands name, those
// that the named shell scripts name in turn, and the package.json or Makefile
// behind a call of npm or make. It reads text and runs nothing, so it misses
// computed names and cannot tell a script from its subject: in "python
// train.py" the named file may be the very thing to improve. Globs count in the
// commands and scripts alike. With a nil read, no file is followed.
func Yardstick(commands []string, files []string, read func(path string) (string, bool)) []string {
	return slices.Sorted(maps.Keys(trace(commands, files, read).found))
}

// Calls returns the words of each simple command that Yardstick meets on its
// way, in order. An assignment is a call of its own, with the one word NAME=value.
func Calls(command string, files []string, read func(path string) (string, bool)) [][]string {
	return trace([]string{command}, files, read).calls
}

func trace(commands []string, files []string, read func(path string) (string, bool)) *tracer {
	t := &tracer{tracked: map[string]bool{}, found: map[string]bool{}, followed: map[string]bool{}, read: read}
	for _, file := range files {
		t.tracked[file] = true
	}
	for _, command := range commands {
		t.script(command, []string{"."}, 0)
	}
	return t
}

type tracer struct {
	tracked, found, followed map[string]bool
	read                     func(path string) (string, bool)
	calls                    [][]string
}

// script notes what shell text names. A name is tried in every one of folders,
// because the working directory at a given line is not knowable in general.
func (t *tracer) script(source string, folders []string, depth int) {
	if depth > maxScriptDepth || len(source) > maxScriptBytes {
		return
	}
	program, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		for _, field := range strings.FieldsFunc(source, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"';|&<>()", r) }) {
			t.name(field, folders, false, depth)
		}
		return
	}
	syntax.Walk(program, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			t.assign(node.Assigns)
			folders = t.call(node, folders, depth)
		case *syntax.DeclClause:
			t.assign(node.Args)
		case *syntax.Word:
			t.name(spell(node.Parts), folders, false, depth)
		}
		return true
	})
}

func (t *tracer) assign(assigns []*syntax.Assign) {
	for _, a := range assigns {
		if a.Name != nil && a.Value != nil {
			t.calls = append(t.calls, []string{a.Name.Value + "=" + spell(a.Value.Parts)})
		}
	}
}

// call handles the commands whose arguments mean more than a file's name, and
// returns the folders that later names are tried in.
func (t *tracer) call(call *syntax.CallExpr, folders []string, depth int) []string {
	args := arguments(call)
	if len(args) > 0 {
		t.calls = append(t.calls, args)
	}
	inShell := false
	for i := 1; i < len(args); i++ {
		switch before, arg := path.Base(args[i-1]), args[i]; {
		case slices.Contains([]string{"cd", "pushd", "-C", "--prefix"}, before):
			folders = enter(folders, arg)
		case before == "-m":
			module := strings.ReplaceAll(arg, ".", "/")
			t.name(module+".py", folders, false, depth)
			t.name(module+"/__main__.py", folders, false, depth)
		case inShell || before == "." || before == "source" || slices.Contains(shells, before):
			inShell = strings.HasPrefix(arg, "-")
			if !inShell {
				t.name(arg, folders, true, depth)
			}
		}
		// sh -c '...', hyperfine '...' and the like take a command as one word.
		if strings.Contains(args[i], " ") && !slices.Contains([]string{"echo", "printf"}, args[0]) {
			t.script(strings.ReplaceAll(args[i], Unknown, "$x"), folders, depth+1)
		}
	}
	for i, arg := range args {
		t.runner(path.Base(arg), args[i+1:], folders, depth)
	}
	return folders
}

func enter(folders []string, folder string) []string {
	const most = 32
	for _, from := range folders {
		if to := path.Join(from, knownTail(folder)); len(folders) < most && !slices.Contains(folders, to) {
			folders = append(slices.Clip(folders), to)
		}
	}
	return folders
}

// runner notes the file in which a task runner looks up its commands.
func (t *tracer) runner(program string, args, folders []string, depth int) {
	if t.read == nil {
		return
	}
	switch program {
	case "make", "gmake":
		for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
			for _, makefile := range t.resolve(name, folders) {
				t.found[makefile] = true
				t.makeRecipes(makefile, args, depth)
			}
		}
	case "just":
		t.name("[Jj]ustfile", folders, false, depth)
	case "npm", "yarn", "pnpm", "bun":
		for _, manifest := range t.resolve("package.json", folders) {
			t.found[manifest] = true
			t.packageScripts(manifest, args, depth)
		}
	}
}

// makeRecipes follows the recipes of the named targets, but not those of their
// prerequisites, which mostly build the subject.
func (t *tracer) makeRecipes(makefile string, targets []string, depth int) {
	source, _ := t.read(makefile)
	wanted := false
	for line := range strings.Lines(source) {
		if recipe, ok := strings.CutPrefix(line, "\t"); ok {
			if key := makefile + Unknown + line; wanted && !t.followed[key] {
				t.followed[key] = true
				t.script(strings.TrimLeft(recipe, "@-+ "), []string{path.Dir(makefile)}, depth+1)
			}
		} else if names, _, isRule := strings.Cut(line, ":"); isRule {
			wanted = slices.ContainsFunc(strings.Fields(names), func(name string) bool { return slices.Contains(targets, name) })
		}
	}
}

func (t *tracer) packageScripts(manifest string, names []string, depth int) {
	source, _ := t.read(manifest)
	var parsed struct{ Scripts map[string]string }
	if json.Unmarshal([]byte(strings.TrimPrefix(source, "\ufeff")), &parsed) != nil {
		return
	}
	for _, name := range names {
		for _, script := range []string{"pre" + name, name, "post" + name} {
			if key := manifest + Unknown + script; !t.followed[key] {
				t.followed[key] = true
				t.script(parsed.Scripts[script], []string{path.Dir(manifest)}, depth+1)
			}
		}
	}
}

// name notes the files that a word stands for, and follows the shell scripts
// among them. isScript says that a shell is given the word, whatever its name.
func (t *tracer) name(word string, folders []string, isScript bool, depth int) {
	for _, file := range t.resolve(word, folders) {
		t.found[file] = true
		extension := path.Ext(file)
		known := isScript || slices.Contains(shells, strings.TrimPrefix(extension, "."))
		if t.read == nil || t.followed[file] || !known && extension != "" {
			continue
		}
		if source, ok := t.read(file); ok && (known || hasShellShebang(source)) {
			t.followed[file] = true
			source = strings.ReplaceAll(strings.TrimPrefix(source, "\ufeff"), "\r\n", "\n")
			t.script(source, append(slices.Clip(folders), path.Dir(file)), depth+1)
		}
	}
}

func (t *tracer) resolve(word string, folders []string) []string {
	_, value, _ := strings.Cut(word, "=")     // --cases=list.txt
	testFile, _, _ := strings.Cut(word, "::") // pytest's file.py::case
	var files []string
	for _, name := range slices.Compact([]string{value, word, testFile}) {
		name = knownTail(name)
		if name == "" || path.IsAbs(name) {
			continue
		}
		for _, folder := range folders {
			files = append(files, t.expand(path.Join(folder, name))...)
		}
	}
	return files
}

func (t *tracer) expand(name string) []string {
	if t.tracked[name] {
		return []string{name}
	}
	// A lone * is more often a case pattern or a product than a list of files.
	if !strings.ContainsAny(name, "*?[") || strings.Trim(name, "*?.") == "" {
		return nil
	}
	var files []string
	for file := range t.tracked {
		if matched, _ := doublestar.Match(name, file); matched { // a malformed glob names nothing
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// knownTail reads "$DIR/lib.sh" as "lib.sh": such a prefix is nearly always the
// script's own folder or the root.
func knownTail(word string) string {
	i := strings.LastIndex(word, Unknown)
	if i < 0 {
		return word
	}
	if tail, ok := strings.CutPrefix(word[i+1:], "/"); ok {
		return tail
	}
	return ""
}

func arguments(call *syntax.CallExpr) []string {
	args := make([]string, len(call.Args))
	for i, word := range call.Args {
		args[i] = spell(word.Parts)
	}
	return args
}

func spell(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(strings.ReplaceAll(part.Value, `\ `, " "))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(spell(part.Parts))
		default:
			word.WriteString(Unknown)
		}
	}
	return word.String()
}

func hasShellShebang(source string) bool {
	line, _, _ := strings.Cut(source, "\n")
	return strings.HasPrefix(line, "#!") && slices.ContainsFunc(strings.Fields(line), func(field string) bool {
		return slices.Contains(shells, path.Base(field))
	})
}
