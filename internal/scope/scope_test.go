package scope

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
)

func TestValidate(t *testing.T) {
	if err := (Rules{Allow: []string{".", "./x", "x/", "src/**/*.{c,h}", "a..b"}, Tests: TestsNew}).Validate(); err != nil {
		t.Error(err)
	}
	for _, bad := range []Rules{{Allow: []string{""}}, {Allow: []string{"/etc"}}, {Allow: []string{"a/../.."}}, {Forbid: []string{"a["}}, {Tests: "some"}} {
		if bad.Validate() == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func TestEditable(t *testing.T) {
	files := strings.Fields(".gitignore app/[id]/p.ts hone.yaml main.py src/a.py src/a_test.py src/conftest.py src/sub/uv.lock src2/b.py")
	for _, c := range []struct {
		rules Rules
		want  string
	}{
		{Rules{}, ""},
		{Rules{Allow: []string{"./src/"}}, "src/a.py src/sub/uv.lock"},
		{Rules{Allow: []string{"."}, Forbid: []string{"*.lock", "src2"}}, "app/[id]/p.ts main.py src/a.py"},
		{Rules{Allow: []string{"*.py"}}, "main.py"},
		{Rules{Allow: []string{"**/*.py"}, Frozen: []string{"main.py"}}, "src/a.py src2/b.py"},
		{Rules{Allow: []string{"src/s*", "app/[id]"}}, "app/[id]/p.ts src/sub/uv.lock"},
		{Rules{Allow: []string{"./src/a_test.py", ".gitignore"}}, "src/a_test.py"},
		{Rules{Allow: []string{"src/*.py"}, Tests: TestsNew}, "src/a.py"},
		{Rules{Allow: []string{"src/*.py"}, Tests: TestsAll}, "src/a.py src/a_test.py src/conftest.py"},
	} {
		if got := strings.Join(c.rules.Editable(files), " "); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.rules, got, c.want)
		}
	}
	if got := (Rules{Allow: []string{"src", "sr", "*.go", "."}}).Unmatched(files); !slices.Equal(got, []string{"sr", "*.go"}) {
		t.Errorf("unmatched: got %q", got)
	}
}

func TestLooksLikeTest(t *testing.T) {
	for want, files := range map[bool]string{
		true: `a_test.go test_a.py a.test.tsx a.spec.js spec/a.rb user_spec.rb src/test/A.java ParserTest.java App.Tests/A.cs __tests__/a.js
			testdata/x benches/a.rs bench.sh run-benchmarks.py fixtures/a.json a.snap out.golden test1.c t/basic.t`,
		false: "latest.py contest/a.go attestation.rs workbench.ts spec.go pod_spec.go spec_parser.py train.py Makefile",
	} {
		for file := range strings.FieldsSeq(files) {
			if LooksLikeTest(file) != want {
				t.Errorf("%s: want %v", file, want)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	add := func(path string, mode Mode) Change { return Change{Path: path, Status: Added, NewMode: mode} }
	link := func(target string) Change {
		return Change{Path: "src/a/link", Status: Added, NewMode: Symlink, LinkTarget: target}
	}
	rules := Rules{Allow: []string{"src"}, Tests: TestsNew}
	for want, changes := range map[bool][]Change{
		true: {
			add("src/run.sh", Executable), add("src/new_test.go", Regular), add("src/.env.example", Regular), link("b"), link("../b"),
			{Path: "src/a", Status: Deleted, OldMode: Executable},
			{Path: "src/a", Status: Modified, OldMode: Regular, NewMode: Regular, OldSize: 2 * MaxBytes, Size: 2*MaxBytes + 1},
		},
		false: {
			add("srcs", Regular), add("src/conftest.py", Regular), add("src/.GitIgnore", Regular), add("src/.env", Regular),
			add("src/x", Repository), add("src/x", Special),
			link("/etc/passwd"), link("../../../x"), link("../../verify.sh"), link("../.."), link("b/../c"), link("../.git/config"),
			{Path: "src/old_test.go", Status: Deleted, OldMode: Regular},
			{Path: "src/a", Status: Modified, OldMode: Regular, NewMode: Executable},
			{Path: "src/a", Status: Added, NewMode: Regular, Size: MaxBytes + 1},
		},
	} {
		for _, change := range changes {
			if v := rules.Check([]Change{change}); (v == nil) != want || v != nil && !strings.Contains(v.Detail, change.Path) {
				t.Errorf("%+v: got %+v", change, v)
			}
		}
	}
	many := slices.Repeat([]Change{add("src/a", Regular)}, MaxFiles+1)
	if rules.Check(many[1:]) != nil || rules.Check(many) == nil {
		t.Error("the limit on files is off")
	}
}

func TestNothingReopensAForbiddenOrFrozenFile(t *testing.T) {
	paths := func(parts ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 3), func(p []string) string { return strings.Join(p, "/") })
	}
	rapid.Check(t, func(t *rapid.T) {
		file := paths("a", "b.go", "tests", "[x]").Draw(t, "file")
		rules := Rules{
			Allow: append(rapid.SliceOf(paths("a", ".", "*", "**", "*.go")).Draw(t, "allow"), file),
			Tests: rapid.SampledFrom([]string{"", TestsNew, TestsAll}).Draw(t, "tests"),
		}
		change := []Change{{Path: file, Status: Added, NewMode: Regular}}
		forbidden, frozen := rules, rules
		top, _, _ := strings.Cut(file, "/")
		forbidden.Forbid, frozen.Frozen = []string{top}, []string{file}
		if rules.Check(change) != nil || forbidden.Check(change) == nil || frozen.Check(change) == nil {
			t.Fatal("wrong verdict")
		}
	})
}

func patch(file string, lines ...string) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -1 +1 @@\n%s\n", file, strings.Join(lines, "\n"))
}

func TestSuppressions(t *testing.T) {
	for _, line := range []string{
		"x  # noqa: E501", "x  # NOQA", "f() //nolint:errcheck", "/* eslint-disable */", "// @ts-ignore", "x  # type: ignore[a]",
		"# pylint: disable=all", "if x:  # pragma: no cover", "/* istanbul ignore next */", "// LCOV_EXCL_LINE", "#![allow(dead_code)]",
		`@SuppressWarnings("all")`, "#pragma warning disable CS1", "# rubocop:disable All", "# shellcheck disable=SC1", "//lint:ignore U1000 x",
		"@pytest.mark.skip", "@unittest.skipIf(x)", `t.Skip("slow")`, "it.skip('a', f)", "test.only('a', f)", "  xit('a', f)", "#[ignore]", "  @Disabled",
	} {
		if v := Suppressions(patch("a.x", "+"+line)); v == nil || v.Reason != Suppression || v.Path != "a.x" {
			t.Errorf("%q: got %+v", line, v)
		}
	}
	for name, harmless := range map[string]string{
		"ordinary code":  patch("a.x", "+items.skip(3); sys.exit(1); allow(x); ignore = noqa", "+let n = it.skip(1);"),
		"an edited line": patch("a.py", "-x = 1  # noqa", "+x = 2  # noqa"),
		"a moved line":   patch("a.py", "-x  # noqa") + patch("b.py", "+x  # noqa"),
		"context":        patch("a.py", " x  # noqa", "+y"),
		"prose":          patch("README.md", "+Use `# noqa`."),
	} {
		if v := Suppressions(harmless); v != nil {
			t.Errorf("%s: got %+v", name, v)
		}
	}
	for name, hidden := range map[string]string{
		"a forged header":       patch("a.py", "+++ b/notes.md", "+x  # noqa"),
		"a swap for a new kind": patch("a.py", "-x  # noqa", "+x  # type: ignore"),
		"a removal from prose":  patch("README.md", "-# noqa") + patch("a.py", "+x  # noqa"),
	} {
		if v := Suppressions(hidden); v == nil || v.Path != "a.py" {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}

func TestYardstick(t *testing.T) {
	contents := map[string]string{
		"eval/run.sh":  "\ufeff. \"$(dirname \"$0\")/lib.sh\"\r\nLIST=cases.txt\r\nwhile read c; do eval/one $c; done <\"$LIST\" # not README\r\n",
		"eval/lib.sh":  "source eval/run.sh; case $1 in *) cat in/*.csv;; esac",
		"eval/one":     "#!/usr/bin/env bash\npython3 train.py",
		"package.json": `{"scripts": {"prebench": "node gen.js", "bench": "npm run size", "size": "npm run bench", "other": "cat README"}}`,
		"train.py":     "open('README')",
	}
	files := append(slices.Collect(maps.Keys(contents)), "README", "cases.txt", "in/a.csv", "gen.js", "Makefile", "pkg/m.py", "my file")
	read := func(path string) (string, bool) { return contents[path], true }
	for command, want := range map[string]string{
		"sh ./eval/run.sh | tail -1":            "cases.txt eval/lib.sh eval/one eval/run.sh in/a.csv train.py",
		"npm run bench":                         "gen.js package.json",
		"make -j2 bench":                        "Makefile",
		"cd in && wc --from=a.csv":              "in/a.csv",
		"python -m pkg.m; pytest train.py::one": "pkg/m.py train.py",
		"hyperfine 'node $PWD/gen.js'":          "gen.js",
		`cat my\ file /README ../README`:        "my file",
		"cat 'README":                           "README",
		"go test ./...":                         "",
	} {
		if got := strings.Join(Yardstick([]string{command}, files, read), " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	if got := Yardstick([]string{"sh eval/run.sh && make"}, files, nil); !slices.Equal(got, []string{"eval/run.sh"}) {
		t.Errorf("with no file followed: got %q", got)
	}
}
