package runner

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/scope"
)

// scope freezes the yardstick and checks that something is left to edit.
func (p *preflight) scope(ctx context.Context) error {
	rules := &p.c.Scope
	unmatched := rules.Unmatched(p.files)
	if len(unmatched) == len(rules.Allow) {
		return fmt.Errorf("--scope %s matches no committed file; %s", few(unmatched), p.scopeHint(unmatched[0]))
	}
	if len(unmatched) > 0 {
		p.warn("--scope %s matches no committed file yet.", few(unmatched))
	}
	p.freeze(ctx)
	editable := rules.Editable(p.files)
	if len(editable) == 0 {
		return fmt.Errorf("every file in --scope %s is forbidden or frozen as part of the yardstick; name the file to improve itself with --scope",
			few(rules.Allow))
	}
	if named := scope.Named(p.c.Verify, editable); len(named) > 0 {
		p.warn("Verify names %s, which is in scope. If that code prints the metric, a change could fake it; a guard or --holdout can catch that.", few(named))
	}
	return nil
}

func (p *preflight) scopeHint(entry string) string {
	if here, err := filepath.Rel(p.site.Root(), p.site.Dir); err == nil && here != "." {
		return "paths count from the repository's root, so try --scope " + path.Join(filepath.ToSlash(here), entry)
	}
	if strings.ContainsAny(entry, ", ") {
		return "give --scope once for each path"
	}
	return "check the path with `git ls-files`, or add --include-dirty if it is not committed yet"
}

// freeze takes hone's own files out of the scope and, when the scope is the
// whole repository, the scripts that measure it. A narrower scope was chosen
// with care, and a script inside it may be the very thing to improve.
func (p *preflight) freeze(ctx context.Context) {
	rules := &p.c.Scope
	frozen := []string{"hone.yaml", "autoresearch-config.json", p.c.Log, p.c.Lessons}
	if p.FreezeNamed {
		frozen = append(frozen, scope.Yardstick(p.commands(), p.files, nil)...)
	}
	read := func(file string) (string, bool) {
		content, err := p.site.Repo.ReadFile(ctx, p.c.Start, file)
		return string(content), err == nil
	}
	if slices.ContainsFunc(rules.Allow, isWholeRepository) {
		for _, file := range scope.Yardstick(p.commands(), p.files, read) {
			if content, _ := read(file); isRecipe(file, content) {
				frozen = append(frozen, file)
			}
		}
	}
	for _, file := range rules.Editable(p.files) {
		namedInScope := slices.ContainsFunc(rules.Allow, func(entry string) bool { return path.Clean(entry) == file })
		if slices.Contains(frozen, file) && !namedInScope {
			rules.Frozen = append(rules.Frozen, file)
		}
	}
}

func isWholeRepository(entry string) bool {
	return slices.Contains([]string{".", "*", "**", "**/*"}, path.Clean(entry))
}

// isRecipe reports whether a file says how to run things, rather than being run on.
func isRecipe(file, content string) bool {
	first, _, _ := strings.Cut(content, "\n")
	isShell := strings.HasPrefix(first, "#!") && strings.Contains(first, "sh")
	return isShell || slices.Contains([]string{".sh", ".bash", ".mk"}, path.Ext(file)) ||
		slices.Contains([]string{"makefile", "gnumakefile", "package.json"}, strings.ToLower(path.Base(file)))
}
