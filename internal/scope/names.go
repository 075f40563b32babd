package scope

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/text"
)

var (
	testWords = []string{
		"test", "tests", "testdata", "testsuite", "unittest", "unittests", "e2e",
		"bench", "benches", "benchmark", "benchmarks",
		"fixture", "fixtures", "golden", "goldens",
	}
	testFolders    = []string{"spec", "specs", "__snapshots__", "__mocks__", "cypress", "jmh"}
	testExtensions = []string{".snap", ".bats", ".feature", ".t"}

	checkConfigs = []string{
		"conftest.py", "pytest.ini", ".pytest.ini", "tox.ini", "noxfile.py", ".coveragerc",
		"sitecustomize.py", "usercustomize.py",
		".flake8", ".pylintrc", "pylintrc", "ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini", "pyrightconfig.json",
		"jest.config.*", "jest.setup.*", "vitest.config.*", "playwright.config.*", "karma.conf.*", ".mocharc*", ".nycrc*", ".c8rc*",
		".eslintrc*", ".eslintignore", "eslint.config.*", "biome.json*", ".stylelintrc*",
		".golangci.*", "staticcheck.conf", "clippy.toml", ".clippy.toml", ".clang-tidy",
		".rspec", ".rubocop*.yml", "phpunit.xml*", ".shellcheckrc",
	}
	secretFiles = []string{".env", ".env.local", ".env.*.local", ".env.production", ".netrc", "id_rsa", "id_ecdsa", "id_ed25519"}

	litterFolders = []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".ipynb_checkpoints", ".nyc_output"}
	litterFiles   = []string{".DS_Store", "Thumbs.db", "*.pyc", ".coverage", ".eslintcache", "*.tsbuildinfo", ".*.swp", "nohup.out"}
)

// LooksLikeTest reports whether a path follows a common naming convention for
// tests, benchmarks or fixtures.
func LooksLikeTest(file string) bool {
	folder, name := path.Split(file)
	for part := range strings.SplitSeq(folder, "/") {
		if slices.Contains(testFolders, strings.ToLower(part)) || hasTestWord(words(part)) {
			return true
		}
	}
	extension := path.Ext(name)
	stem := words(strings.TrimSuffix(name, extension))
	// user_spec.rb and app.spec.ts are tests; spec.go and spec_parser.go are not.
	isSpec := len(stem) > 1 && stem[len(stem)-1] == "spec" && extension != ".go"
	return isSpec || hasTestWord(stem) || hasTestWord(words(extension)) || slices.Contains(testExtensions, extension)
}

// hasTestWord looks at the ends of a name only, where conventions put the marker.
func hasTestWord(words []string) bool {
	return len(words) > 0 && (slices.Contains(testWords, words[0]) || slices.Contains(testWords, words[len(words)-1]))
}

// words splits a name at punctuation and camel-case humps, so that "latest"
// and "contest" are not tests while "ParserTest", "XMLTest" and "test1" are.
func words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for i, r := range name {
		if unicode.IsUpper(r) && (unicode.IsLower(previous) || unicode.IsUpper(previous) && strings.HasPrefix(name[i:], "Test")) {
			spaced.WriteByte(' ')
		}
		previous = r
		spaced.WriteRune(r)
	}
	fields := text.Words(spaced.String())
	for i, field := range fields {
		fields[i] = strings.TrimRight(field, "0123456789")
	}
	return fields
}

// Litter reports whether an untracked path is a cache or dropping that tools
// leave behind. Litter is no part of an attempt and does not void one.
func Litter(file string) bool {
	return nameMatches(litterFiles, file) || slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool {
		return slices.Contains(litterFolders, part)
	})
}

// steersGit ignores case, as the file systems of macOS do.
func steersGit(file string) bool {
	for part := range strings.SplitSeq(strings.ToLower(file), "/") {
		switch part {
		case ".git", ".gitignore", ".gitattributes", ".gitmodules", ".lfsconfig":
			return true
		}
	}
	return false
}

// SettingsFiles are those that hone reads at a repository's root without being told to.
var SettingsFiles = []string{"hone.yaml", "hone.yml", "autoresearch-config.json", "refine_config.yaml"}

func configuresChecks(file string) bool { return nameMatches(checkConfigs, file) }

// HoldsSecrets reports whether a file is named like one that holds credentials.
func HoldsSecrets(file string) bool { return nameMatches(secretFiles, file) }

func nameMatches(patterns []string, file string) bool {
	name := path.Base(file)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are constants
		return matched
	})
}
