package scope

import (
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/text"
)

// A marker is one family of things to find in a diff. Its pattern is compiled only
// once a line contains one of its hints, which few attempts do.
type marker struct {
	hints   []string // lower case
	pattern func() *regexp.Regexp
}

func newMarker(hints, pattern string) marker {
	return marker{strings.Fields(hints), text.LazyRegexp(pattern)}
}

func (m marker) hinted(lower string) bool {
	return slices.ContainsFunc(m.hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

var markers = []marker{
	// Linters.
	newMarker("noqa nosec nosonar nosemgrep", `(?i)(#|//|/\*|--).*?\b(?P<name>noqa|nosec|nosonar|nosemgrep)\b`),
	newMarker("nolint", `(?i)(#|//|/\*).*?\b(?P<name>nolint(nextline|begin)?)\b`),
	newMarker("disable", `\b((es|ts|ox|style|markdown)lint-disable|(tslint|rubocop|standard|swiftlint|revive|phpcs|credo|pylint): ?disable|shellcheck\s+disable)|ReSharper disable`),
	newMarker("ignore", `\b((biome|deno-lint)-ignore|(lint|phpcs):(file-)?ignore|jshint ignore|hadolint ignore|ignore_for_file:)|// ignore: [a-z]+_`),
	newMarker("suppress", `@(file:)?Suppress(Warnings|Lint|FBWarnings)?\(|\bSuppressMessage\(|\b(cppcheck|psalm)-suppress`),
	newMarker("pragma", `#\s*pragma\s+(warning\s*\(?\s*disable|(GCC|clang)\s+diagnostic\s+ignored)`),
	newMarker("allow( expect(", `#!?\[(cfg_attr\(.*)?(allow|expect)\(`),
	newMarker("checkstyle nopmd noinspection skip-file", `CHECKSTYLE:OFF|\bNOPMD\b|(//|#) ?noinspection\b|pylint: ?skip-file`),
	// Type checkers.
	newMarker("ignore", `#\s*(type|pyright|mypy|ty):\s*ignore|\bpyre-ignore|@phpstan-ignore`),
	newMarker("@ts- $flow", `@ts-(ignore|nocheck|expect-error)|\$Flow(FixMe|Ignore|ExpectedError)`),
	// Coverage.
	newMarker("pragma", `(?i)pragma:?\s*no\s*(cover|branch)`),
	newMarker("cov ignore _excl", `\b(istanbul|c8|v8|node:coverage)\s+(ignore|disable)|\b(LCOV|GCOVR|GRCOV)_EXCL_|:nocov:|@codeCoverageIgnore|ExcludeFromCodeCoverage|\bcoverage\(off\)|\bcoverage[:-]ignore`),
	// Skipped tests.
	newMarker("skip xfail expectedfailure", `\bpytest\.(mark\.)?(skip|xfail|importorskip)|\bunittest\.(skip|expectedFailure|SkipTest)|\.skipTest\(|@skip(If|Unless)?\b`),
	newMarker("skip", `\b(t|b|tb)\.Skip(f|Now)?\(|\bGTEST_SKIP\b|\bXCTSkip|markTestSkipped|\((Fact|Theory)?Skip\s*=\s*"`),
	newMarker(".skip .only .todo .fixme", `\b(it|test|describe|suite|context)\.(skipIf\(|(skip|only|todo|fixme)(\.each|\(\s*(["'\x60)]|true|$)))|\bthis\.skip\(\)`),
	newMarker("xit xtest xdescribe xcontext", `^\s*x(it|test|describe|context)\s*[("']`),
	newMarker("ignore disabled", `#\[ignore\b|^\s*@(Disabled|Ignore)\b|\[Ignore[(\]]|, DISABLED_`),
}

// Prose may talk about markers without using one.
var proseExtensions = []string{".md", ".markdown", ".rst", ".txt", ".adoc"}

// Suppressions returns a violation if a unified diff from git adds more lint,
// type, coverage or skip markers of some kind than it removes. Moving or
// editing a line that already had one is therefore allowed.
func Suppressions(patch string) *Violation {
	type sighting struct{ file, name string }
	var added []sighting
	net := map[sighting]int{}
	total := map[string]int{}
	for line := range changedLines(patch) {
		for _, name := range markersIn(line.text) {
			s := sighting{line.file, name}
			net[s] += line.sign
			total[name] += line.sign
			if line.sign > 0 {
				added = append(added, s)
			}
		}
	}
	for _, s := range added {
		if total[s.name] > 0 && net[s] > 0 {
			return violation(Suppression, s.file, fmt.Sprintf("adds the suppression %q; fix what the check reports instead", s.name))
		}
	}
	return nil
}

func markersIn(line string) []string {
	var names []string
	lower := strings.ToLower(line)
	for _, m := range markers {
		if !m.hinted(lower) {
			continue
		}
		group := max(m.pattern().SubexpIndex("name"), 0)
		for _, match := range m.pattern().FindAllStringSubmatch(line, -1) {
			names = append(names, strings.Join(strings.Fields(match[group]), " "))
		}
	}
	return names
}

type changedLine struct {
	file, text string
	// within is the nearest line from here upwards that starts with a letter,
	// which is how git finds the enclosing function or module.
	within string
	sign   int // +1 added, -1 removed
}

// changedLines leaves out prose. It tells headers from content by position, not
// by looks: the added line "++ b/notes.md" reads exactly like a header.
func changedLines(patch string) iter.Seq[changedLine] {
	return func(yield func(changedLine) bool) {
		file, within, inHunk := "", "", false
		for line := range strings.SplitSeq(patch, "\n") {
			if inHunk && len(line) > 1 && unicode.IsLetter(rune(line[1])) {
				within = line[1:]
			}
			switch {
			case strings.HasPrefix(line, "diff "):
				inHunk = false
			case strings.HasPrefix(line, "@@"):
				inHunk = true
				_, within, _ = strings.Cut(line[2:], "@@ ")
			case !inHunk:
				isName := strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")
				if isName && line[4:] != "/dev/null" {
					file = headerPath(line[4:])
				}
			case slices.Contains(proseExtensions, path.Ext(file)):
			case strings.HasPrefix(line, "+") && !yield(changedLine{file, line[1:], within, +1}),
				strings.HasPrefix(line, "-") && !yield(changedLine{file, line[1:], within, -1}):
				return
			}
		}
	}
}

func headerPath(name string) string {
	name = strings.TrimSuffix(name, "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	_, name, _ = strings.Cut(name, "/")
	return name
}
