package drive

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text"
)

// scope freezes the yardstick and checks that something is left to edit.
func (p *preflight) scope(ctx context.Context) error {
	rules := &p.c.Scope
	unmatched := rules.Unmatched(p.files)
	if len(unmatched) == len(rules.Allow) {
		return fmt.Errorf("--scope %s matches no committed file; %s", text.Few(unmatched), p.scopeHint(unmatched[0]))
	}
	if len(unmatched) > 0 {
		p.Warn("--scope %s matches no committed file yet.", text.Few(unmatched))
	}
	read := p.Site.Reader(ctx, p.c.Start)
	p.freeze(read)
	if len(rules.Targets(p.files)) == 0 {
		return fmt.Errorf("every file in --scope %s is forbidden or frozen as part of the yardstick; name the file to improve itself with --scope, or see --allow-tests",
			text.Few(rules.Allow))
	}
	if used := rules.Editable(scope.Yardstick([]string{p.c.Verify}, p.files, read)); len(used) > 0 {
		p.Warn("Verify runs or reads %s, in scope. If that is part of the measuring, a change could fake the metric: --forbid it.", text.Few(used))
	}
	return nil
}

func (p *preflight) scopeHint(entry string) string {
	const fromRoot = "paths count from the repository's root, so try --scope "
	if here, err := filepath.Rel(p.Site.Root(), p.Site.Dir); err == nil && here != "." {
		return fromRoot + path.Join(filepath.ToSlash(here), entry)
	}
	for _, file := range p.files {
		if above, _, found := strings.Cut(file+"/", "/"+path.Clean(entry)+"/"); found {
			return fromRoot + path.Join(above, entry)
		}
	}
	if strings.ContainsAny(entry, ", ") {
		return "give --scope once for each path"
	}
	return "check the path with `git ls-files`, or add --include-dirty if it is not committed yet"
}

// freeze takes hone's own files and what looks like the yardstick out of the scope
// and, when the scope is the whole repository, every script that the commands run.
// A narrower scope was chosen with care, and a script in it may be the subject.
func (p *preflight) freeze(read func(string) (string, bool)) {
	rules := &p.c.Scope
	frozen := slices.Concat(scope.SettingsFiles, p.Site.NamesOf(p.Config), []string{p.c.IdeasFile}, []string{statefile.StateName, statefile.ResultsName, p.c.Log, p.c.Lessons})
	if p.FreezeNamed {
		frozen = append(frozen, scope.Yardstick(p.commands(), p.files, nil)...)
	}
	wholeRepository := slices.ContainsFunc(rules.Allow, isWholeRepository)
	for _, file := range scope.Yardstick(p.commands(), p.files, read) {
		if looksLikeYardstick(file) || (wholeRepository && isRecipe(file, read)) {
			frozen = append(frozen, file)
		}
	}
	for _, file := range rules.Editable(p.files) {
		if slices.Contains(frozen, file) && !p.namedInScope(file) {
			rules.Frozen = append(rules.Frozen, file)
		}
	}
}

func (p *preflight) namedInScope(file string) bool {
	return slices.ContainsFunc(p.c.Scope.Allow, func(entry string) bool { return path.Clean(entry) == file })
}

func isWholeRepository(entry string) bool {
	return slices.Contains([]string{".", "*", "**", "**/*"}, path.Clean(entry))
}

// isRecipe reports whether a file says how to run things, rather than being run on.
func isRecipe(file string, read func(string) (string, bool)) bool {
	if path.Ext(file) != "" {
		return slices.Contains([]string{".sh", ".bash", ".mk"}, path.Ext(file)) || path.Base(file) == "package.json"
	}
	content, _ := read(file)
	first, _, _ := strings.Cut(content, "\n")
	return strings.HasSuffix(strings.ToLower(file), "makefile") || (strings.HasPrefix(first, "#!") && strings.Contains(first, "sh"))
}

// looksLikeYardstick reports whether a file that the commands use is named like a
// measuring script or its input.
func looksLikeYardstick(file string) bool {
	names := []string{"cases", "inputs", "expected", "queries", "workload", "corpus"}
	if !slices.Contains([]string{"", ".txt", ".list", ".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml"}, path.Ext(file)) {
		names = []string{"verify", "measure", "eval", "evaluate", "score", "scorer", "check", "checker", "guard", "holdout", "harness", "perf", "size"}
	}
	words := strings.FieldsFunc(strings.ToLower(path.Base(file)), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, word) })
}
