package tune

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/hone/hone/internal/testkit/seeded"
)

// In each line «» surrounds the literal, and result is what the top of the range writes in its place.
var literals = []struct{ line, name, result string }{
	{`const blockSize = «64» // hone:tune 8..1024 log`, "blockSize", "1024"},
	{`var sha256Rounds int64 = «3» //hone:tune 1..300`, "sha256Rounds", "300"},
	{`	p95 := float32(«0.5») // hone:tune 0..1`, "p95", "1.0"},
	{`buf := make([]byte, 0, «1<<10») // hone:tune 256..4096 pow2`, "buf", "1<<12"},
	{`mask = «0x40» // hone:tune 0x10..0xff`, "mask", "0xff"},
	{`size = «64» * 1024 // hone:tune 8..512`, "size", "512"},
	{`weights[2] = «3» // hone:tune 1..5`, "weights[2]", "5"},
	{`limit = «64» // bytes, was 32; hone:tune 8..128`, "limit", "128"},
	{`lr: float = «1e-3»  # hone:tune 1e-5..1e-1 log`, "lr", "0.1"},
	{`eps = «1e-8»  # hone:tune 1e-9..1e-7 log`, "eps", "1.0e-07"},
	{`steps = «1_000»  # hone:tune 100..2_000_000`, "steps", "2_000_000"},
	{`steps = «1000»  # hone:tune 1e2..1e6`, "steps", "1000000"},
	{`BATCH = «2**10»  # hone:tune 2**8..2**12 pow2`, "BATCH", "2**12"},
	{`BATCH = «2 ** 10»  # hone:tune 256..5000`, "BATCH", "5000"},
	{`half = n // «4»  # hone:tune 2..8`, "half", "8"},
	{`drop = «.5»  # noqa: E501  # hone:tune 0..0.75 (was 0.1)`, "drop", "0.75"},
	{`scale = «1.»  # hone:tune 1..3`, "scale", "3.0"},
	{`shift = «-2»  # hone:tune -9..-1`, "shift", "-1"},
	{`opt = Adam(lr=«0.1», beta=0.2)  # hone:tune lr=0.01..0.5`, "lr", "0.5"},
	{`mode: Literal["fast", "a b"] = "«fast»"  # hone:tune fast|"a b"`, "mode", "a b"},
	{`act = F.«relu»  # hone:tune relu | relu6`, "act", "relu6"},
	{`  "maxAge": «30», // hone:tune 10..65 step 10`, "maxAge", "60"},
	{`const url = "http://h/#a", n = «2»; // hone:tune 1..4`, "n", "4"},
	{`  sha-256: «5» # hone:tune 1..300`, "sha-256", "300"},
	{`timeout: «250»ms # hone:tune 50..900`, "timeout", "900"},
	{`image: v1.2.3 «4» # hone:tune 1..9`, "image", "9"},
	{`ratio: «0.5» # hone:tune 0.25|0.5|5`, "ratio", "5"},
	{`JOBS="${1:-«4»}" # hone:tune 1..8`, "JOBS", "8"},
	{`gzip -«6» "$1" # hone:tune 1..9`, "gzip", "9"},
	{`sort --parallel «2» --key=name # hone:tune 1..9`, "parallel", "9"},
	{`FLAGS=«-O2» # hone:tune -O2|"-O3 -flto"`, "FLAGS", `"-O3 -flto"`},
	{`#define RING_SIZE «128»u /* hone:tune 16..512 */`, "RING_SIZE", "512"},
	{`#define DEPTH «4» // hone:tune 1..8`, "DEPTH", "8"},
	{`static const float kLoad = «0.5»f; // hone:tune 0.25..1`, "kLoad", "1.0"},
	{`constexpr int n = «10'000»; // hone:tune 1000..20000`, "n", "20'000"},
	{`const LANES: [u8; 4] = make(«8»_u32); // hone:tune 2..=16`, "LANES", "16"},
	{`const KIND: &'static str = "«lz4»"; // hone:tune lz4|zstd`, "KIND", "zstd"},
	{`for i in 0..«16» { // hone:tune 4..32`, "in", "32"},
	{`PRAGMA cache_size = «2000»; -- hone:tune 100..9000`, "cache_size", "9000"},
	{`<pool size="«4»"/> <!-- hone:tune 1..8 -->`, "size", "8"},
	{"; hone:tune 1..8\nworkers=«4»", "workers", "8"},
	{"\ufeff# hone:tune 1..8\r\nENV WORKERS=«4»\r", "WORKERS", "8"},
	{"size:\u00a0«4» #\u00a0hone:tune\u00a01..8", "size", "8"},
	{"caf\xe9 = «4» # hone:tune 1..8\r", "caf", "8"},
}

var unmark = strings.NewReplacer("«", "", "»", "")

func TestLiterals(t *testing.T) {
	for _, c := range literals {
		before, rest, _ := strings.Cut(c.line+"\n", "«")
		literal, after, _ := strings.Cut(rest, "»")
		files := map[string][]byte{"f": []byte(before + literal + after)}
		s, err := Scan(files)
		if err != nil || len(s.Params) != 1 {
			t.Errorf("%s: %d values, error %v", c.line, len(s.Params), err)
			continue
		}
		p := s.Params[0]
		if p.Name != c.name || s.Current()[p.Key] != literal {
			t.Errorf("%s: found %s = %s", c.line, p.Name, s.Current()[p.Key])
		}
		if got := string(s.Apply(files, s.values(s.round([]float64{1})))["f"]); got != before+c.result+after {
			t.Errorf("%s: wrote %s", c.line, got)
		}
	}
}

func TestMentionsAreNotMarkers(t *testing.T) {
	files := map[string][]byte{
		"a.go": []byte(`// Values marked hone:tune are searched.
// hone:tune marks a value.
// hone:tune 8..1024 would be a range.
//	const old = 64 // hone:tune 8..1024
fmt.Println("x = 1 // hone:tune 1..5")
const Marker = "hone:tune"
x := 1 // no hone:tune here, it must stay 1
y := 1 // hone:tuned by hand
 * z = 1 // hone:tune 1..5`),
		"a.py":      []byte("# x = 1  # hone:tune 1..5\n# hone:tune\nAdd hone:tune 1..5 to a line."),
		"README.md": []byte("# hone:tune 1..5\n\n    x = 1 // hone:tune 1..5\n```\n4 <!-- hone:tune 1..5 -->\n```\n`4 <!-- hone:tune 1..5 -->`"),
		"a.bin":     []byte("\x00 x = 1 # hone:tune"),
		"a.min.js":  []byte(strings.Repeat("x=1;", maxLine) + "// hone:tune"),
	}
	if s, err := Scan(files); err != nil || len(s.Params) > 0 {
		t.Errorf("found %+v, error %v", s.Params, err)
	}
}

func TestRefusals(t *testing.T) {
	for line, want := range map[string]string{
		`x = 1 # hone:tune`:                                 "for example, `hone:tune 8..1024 log`",
		`x = 1 # hone:tune 1-5`:                             "expected a range or choices",
		`x = 1 # hone:tune 0,5..1,5`:                        "expected a range or choices",
		`x = 1 # hone:tune 1..5 lgo`:                        `cannot read "lgo"`,
		`# hone:tune 1..5 lgo`:                              `cannot read "lgo"`,
		`x = 1 # hone:tune 5..1`:                            "from the lower value",
		`x = 1 # hone:tune 0..5 log`:                        "above zero",
		`x = 1 # hone:tune 1..5 step 0`:                     "the step",
		`x = 4 # hone:tune 3..7 pow2`:                       "two powers of two",
		`x = 4 # hone:tune 1..8 pow2 log`:                   "neither",
		`x = 1 # hone:tune 1..1e999`:                        "too large",
		`x = 1 # hone:tune 1..1e18`:                         "2**53",
		`x = 9 # hone:tune 1..5`:                            "lies outside",
		`x = 010 # hone:tune 1..50`:                         "octal",
		`x2 = y # hone:tune 1..5`:                           "no number",
		`x = f(2, 3) # hone:tune 1..5`:                      `both "2" and "3"`,
		`x = 2 # hone:tune y=1..5`:                          `follows the name "y"`,
		`x = 2 # hone:tune x=1..5 x=1..6`:                   "marked twice",
		`x = c # hone:tune a|b`:                             "list the current value",
		`x = a # hone:tune a|b|a`:                           "listed twice",
		`# hone:tune 1..5`:                                  "very next line",
		`f(1 /* hone:tune 1..2 */, 3 /* hone:tune 3..4 */)`: "one marker",
	} {
		_, err := Scan(map[string][]byte{"dir/f.c": []byte("\n" + line)})
		if err == nil || !strings.HasPrefix(err.Error(), "dir/f.c:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
	_, err := Scan(map[string][]byte{"f": []byte(strings.Repeat("x = 1 # hone:tune 1..2\n", MaxParams+1))})
	if err == nil || !strings.HasPrefix(err.Error(), "f:201: more than 200") {
		t.Errorf("too many markers: got %v", err)
	}
}

func TestOtherEncodings(t *testing.T) {
	if s := space(t, "# old Mac\ra = 1 # hone:tune 1..2\rb = 1 # hone:tune 1..2\r"); len(s.Params) != 2 || s.Params[1].Line != 3 {
		t.Errorf("with CR line ends, found %+v", s.Params)
	}
	wide := "\xff\xfe" + strings.Join(strings.Split("a = 1 # hone:tune 1..2\n", ""), "\x00") + "\x00"
	if _, err := Scan(map[string][]byte{"f": []byte(wide)}); err == nil || !strings.Contains(err.Error(), "save it as UTF-8") {
		t.Errorf("with UTF-16, got %v", err)
	}
}

func TestKeysSurviveEdits(t *testing.T) {
	before := space(t, "a = 1 # hone:tune 1..9\nf(w=2, h='x') # hone:tune w=1..9 h=x|y\n")
	after := space(t, "import os\n\nf(w = 7, h = \"y\")  # hone:tune h=x|y|z w=1..20\n\ta=5 # hone:tune 2..8 log\n")
	if got, want := before.Describe(after.Current()), "a 1 → 5, w 2 → 7, h x → y"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDescribeAndApplyOnlyWhatChanges(t *testing.T) {
	line := []byte("n = 1 # hone:tune 1..9\n")
	files := map[string][]byte{"a": line, "b": line}
	s, err := Scan(files)
	if err != nil {
		t.Fatal(err)
	}
	v := Values{s.Params[0].Key: "1", s.Params[1].Key: "2", "gone": "3"}
	if got := s.Describe(v); got != "n (b:1) 1 → 2" {
		t.Errorf("described as %q", got)
	}
	if changed := s.Apply(files, v); len(changed) != 1 || changed["b"][4] != '2' || line[4] != '1' {
		t.Errorf("changed %q, and the original is %q", changed, line)
	}
}

func TestWrittenValuesScanBack(t *testing.T) {
	lines := []string{`f(w=2, h=-0.5) # hone:tune w=1..900 h=-1..1e12`}
	for _, c := range literals {
		if !strings.HasPrefix(c.line, "\ufeff") {
			lines = append(lines, unmark.Replace(c.line))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 1, 8).Draw(t, "lines"), "\n")
		files := map[string][]byte{"f": []byte(source)}
		s, err := Scan(files)
		if err != nil {
			t.Fatal(err)
		}
		n := len(s.Params)
		want := s.values(s.round(rapid.SliceOfN(rapid.Float64Range(0, 1), n, n).Draw(t, "point")))
		var journalled Values
		if data, err := json.Marshal(want); err != nil || json.Unmarshal(data, &journalled) != nil {
			t.Fatal("values must survive JSON")
		}
		maps.Copy(files, s.Apply(files, journalled))
		if s, err = Scan(files); err != nil || !maps.Equal(s.Current(), want) {
			t.Fatalf("wrote %v, read %v (%v) from\n%s", want, s.Current(), err, files["f"])
		}
	})
}

func FuzzScan(f *testing.F) {
	for _, c := range literals {
		f.Add(unmark.Replace(c.line))
	}
	f.Fuzz(func(t *testing.T, source string) {
		files := map[string][]byte{"f": []byte(source)}
		s, err := Scan(files)
		if err != nil {
			return
		}
		if v, ok := s.Propose(nil, nil, 1); ok {
			if _, inside := s.point(v, nil); !inside || len(s.Apply(files, v)) != 1 {
				t.Errorf("proposed %v, which is outside the space or changes nothing", v)
			}
		}
	})
}

func TestEveryMarkerInTheExamplesIsFound(t *testing.T) {
	examples := os.DirFS("../../examples")
	for _, path := range []string{"go-bench/wordfreq.go", "python-train/train.py", "js-bundle/options.js", "circle-packing/pack.py"} {
		content, err := fs.ReadFile(examples, path)
		if err != nil {
			t.Fatal(err)
		}
		s, err := Scan(map[string][]byte{path: content})
		unnamed := slices.ContainsFunc(s.Params, func(p Param) bool { return p.Name == "value" })
		if want := strings.Count(string(content), Marker); err != nil || want == 0 || len(s.Params) != want || unnamed {
			t.Errorf("%s: found %+v, want %d named values; error %v", path, s.Params, want, err)
		}
	}
}
