package scope

import (
	"strings"

	"github.com/hone/hone/internal/text"
)

// Weakening is how many more assertions and tests a change removes than it adds.
type Weakening struct {
	Assertions int `json:"assertions,omitempty"`
	Tests      int `json:"tests,omitempty"`
}

// String reads like "332 assertions and 4 tests". It is "" when nothing was lost.
func (w Weakening) String() string {
	var lost []string
	if w.Assertions > 0 {
		lost = append(lost, text.Count(w.Assertions, "assertion"))
	}
	if w.Tests > 0 {
		lost = append(lost, text.Count(w.Tests, "test"))
	}
	return strings.Join(lost, " and ")
}

// A sign is how an assertion or a test is written. Some forms mean that in any
// file. Others do only among tests: an assert in the code itself is no test, and
// removing it may be an honest gain.
type sign struct{ anywhere, amongTests marker }

const (
	frameworkAssertions = `\bself\.assert[A-Z]\w*\(|\bpytest\.(raises|warns)\(|\b(t|b|tb)\.(Error|Fatal|Fail)(f|Now)?\(` +
		`|\b(EXPECT|ASSERT)_(EQ|NE|LT|LE|GT|GE|TRUE|FALSE|THAT|NEAR|THROW|STREQ)\(|\bXCTAssert\w*\(|\$this->assert\w+\(`
	frameworkTests = `#\[(\w+::)?(test|rstest|test_case)\b|^\s*@(Test|ParameterizedTest)\b|^\s*\[(Fact|Theory|Test|TestMethod|TestCase)[\](]` +
		`|^\s*(TEST(_F|_P|_CASE)?|BOOST_AUTO_TEST_CASE)\(|^\s*@test\s|^test\s+".*"\s*\{`
)

var (
	assertions = sign{
		newMarker("assert expect_ pytest. .error .fatal .fail", frameworkAssertions),
		newMarker("assert expect refute require check should must pytest. .error .fatal .fail t. is ok like", frameworkAssertions+
			`|(^|[:;])\s*(assert|refute)\w*\s+[^\s=]|(?i:\b\w*assert\w*((\.|::)\w+)*!?(<.*?>)?\()|\brequire\.[A-Z]\w*\(`+
			`|\b[eE]xpect(_\w+|Equal\w*)?\s*[({]|\bis_expected\b|\.[sS]hould(\b|[A-Z_])|\sshould(Be|Equal)?\s+[\w"]+[("]|\b(must|wont)_\w+`+
			`|\b(EXPECT|ASSERT|REQUIRE|CHECK|BOOST_(CHECK|REQUIRE|TEST))(_\w+)?\(|\bt\.(is|not|ok|true|false|equal|deepEqual|throws)\(`+
			`|^\s*(ok|is|isnt|like|is_deeply)(\(|\s+\$)|\(is\s+\(`),
	}
	tests = sign{
		newMarker("test fact theory", frameworkTests),
		newMarker("test fact theory it fuzz specify t.run", frameworkTests+
			`|^\s*(async\s+)?def\s+test|^func\s+(\(.*\)\s*)?(Test|Fuzz)|\bt\.Run\(|\b(func|function|void)\s+test\w*\s*\(|^\s*test_\w+\s*\(\)`+
			`|^\s*(it|It|test|specify|test_that|testWidgets|subtest|Deno\.test)((\.\w+)+\s*[(\x60]|\s*\(?\s*["'\x60])|\(deftest\s`),
	}

	// testSection is what opens the tests in a file that also holds code.
	testSection = text.LazyRegexp(`^(pub\s+)?mod\s+\w*tests?\b|^(async\s+)?def\s+test|^class\s+(Test|\w+Tests?\b)|^test\s+"|^unittest\b`)
	// idle is a line that checks nothing: a comment, or an assertion that cannot fail.
	idle = text.LazyRegexp(`^\s*(//|/\*|\*\s|--\s|;|#($|[^\[e])|(self\.)?(?i:assert(_?true|\.ok)?!?[\s(]+(true|1)[\s);]*$))`)
)

func (s sign) count(line string, amongTests bool) int {
	m := s.anywhere
	if amongTests {
		m = s.amongTests
	}
	if !m.hinted(strings.ToLower(line)) || idle().MatchString(line) {
		return 0
	}
	return len(m.pattern().FindAllStringIndex(line, -1))
}

// Weakened counts what a unified diff from git takes from the tests. It sums over
// all files, so moving a test or rewording an assertion counts for nothing. It goes
// by the look of each line, so its result is a doubt and never a proof.
func Weakened(patch string) (w Weakening) {
	var file, within string
	var amongTests bool
	for line := range changedLines(patch) {
		if line.file != file || line.within != within {
			file, within = line.file, line.within
			amongTests = LooksLikeTest(file) || strings.Contains(strings.ToLower(within), "test") && testSection().MatchString(within)
		}
		w.Assertions -= line.sign * assertions.count(line.text, amongTests)
		w.Tests -= line.sign * tests.count(line.text, amongTests)
	}
	return Weakening{max(w.Assertions, 0), max(w.Tests, 0)}
}
