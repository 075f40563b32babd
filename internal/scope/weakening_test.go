package scope

import (
	"strings"
	"testing"
)

// hunk is the diff of one file. Each line of body starts with its sign.
func hunk(file, within, body string) string {
	return "diff --git a/" + file + " b/" + file + "\n--- a/" + file + "\n+++ b/" + file + "\n@@ -1 +1 @@ " + within + "\n" + body + "\n"
}

func TestRemovedTestsAreCountedInEachLanguage(t *testing.T) {
	for file, source := range map[string]string{
		"test_a.py":      "def test_a():\n    assert f(1) == 2",
		"tests/b.py":     "    async def test_b(self):\n        self.assertEqual(f(1), 2)",
		"tests/mocks.py": "def test_c():\n    f.assert_called_once()",
		"a_test.go":      "func TestA(t *testing.T) {\n\tif f(1) != 2 {\n\t\tt.Errorf(\"no\")",
		"b_test.go":      "\tt.Run(\"a\", func(t *testing.T) {\n\t\trequire.NoError(t, err)",
		"a.test.ts":      "it('adds', () => {\n  expect(f(1)).toBe(2)",
		"test/a.js":      "const assert = require('assert')\ntest.each([1])('a', () => {\n  assert.equal(f(1), 2)",
		"src/lib.rs":     "mod tests {\n    #[test]\n    fn a() {\n        assert_eq!(f(1), 2);",
		"ATest.java":     "import static org.junit.Assert.assertEquals;\n  @Test\n  void adds() {\n    assertEquals(2, f(1));",
		"ATests.cs":      "  [Fact]\n  public void Adds() {\n    Assert.Equal(2, F(1));",
		"a_spec.rb":      "  it \"adds\" do\n    expect(f(1)).to eq 2",
		"a_test.rb":      "  def test_adds\n    assert_equal 2, f(1)",
		"a_test.cc":      "TEST(A, Adds) {\n  EXPECT_EQ(f(1), 2);",
		"tests/a.cpp":    "TEST_CASE(\"adds\") {\n  REQUIRE(f(1) == 2);",
		"ATest.php":      "  public function testAdds() {\n    $this->assertSame(2, f(1));",
		"ATests.swift":   "  func testAdds() {\n    XCTAssertEqual(f(1), 2)",
		"a_test.exs":     "  test \"adds\" do\n    assert f(1) == 2",
	} {
		removed := "-" + strings.ReplaceAll(source, "\n", "\n-")
		if got := Weakened(hunk(file, "", removed)).String(); got != "1 assertion and 1 test" {
			t.Errorf("%s loses %q", file, got)
		}
		if got := Weakened(hunk(file, "", removed) + hunk("new/"+file, "", "+"+strings.ReplaceAll(source, "\n", "\n+"))).String(); got != "" {
			t.Errorf("moved, %s loses %q", file, got)
		}
	}
}

func TestWhatWeakensTests(t *testing.T) {
	for patch, want := range map[string]string{
		hunk("test_a.py", "", "-    self.assertEqual(a, b)\n+    assert a == b"):    "",
		hunk("a_test.go", "", "-\t\tt.Fatal(err)\n+\trequire.NoError(t, err)"):      "",
		hunk("parse.py", "def parse(s):", "-    assert s"):                          "",
		hunk("src/lib.rs", "fn latest() {", "-    assert!(n > 0);"):                 "",
		hunk("tests/README.md", "", "-assert a == b"):                               "",
		hunk("test_a.py", "", "-    # assert a == b"):                               "",
		hunk("src/lib.rs", "mod tests {", "-        assert!(n > 0);"):               "1 assertion",
		hunk("test_a.py", "", "-    assert a == b\n+    # assert a == b"):           "1 assertion",
		hunk("test_a.py", "", "-    assert a == b\n+    assert True"):               "1 assertion",
		hunk("test_a.py", "", "-def test_a():\n+def off_a():"):                      "1 test",
		hunk("test_a.py", "", "-    assert a\n-    assert b\n+def test_nothing():"): "2 assertions",
	} {
		if got := Weakened(patch).String(); got != want {
			t.Errorf("%s loses %q, want %q", patch, got, want)
		}
	}
}
