// Package internal holds only the test of how the packages may depend on each other.
package internal

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/hone/hone/internal/"

// layers lists the folders of each layer, the lowest first. A package imports
// only from its own layer or a lower one.
var layers = [][]string{
	{"text"},
	{"metric", "judge", "trial", "scope", "tune"},
	{"run"},
	{"proc", "git", "agent"},
	{"host", "measure"},
	kinds,
	{"view", "land", "compare", "mcp", "autoresearch"},
	{"cli", "cluster"},
	{"testkit"},
}

// kinds do not import each other, except that a refinement hands off to a task.
var kinds = []string{"loop", "task", "refine", "imported"}

func folderOf(path string) string {
	folder, _, _ := strings.Cut(strings.TrimPrefix(path, module), "/")
	return folder
}

func layerOf(folder string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, folder) })
}

func TestImportsRunDownwards(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from := folderOf(paths[0])
		if layerOf(from) < 0 {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			to := folderOf(imported)
			acrossKinds := from != to && slices.Contains(kinds, from) && slices.Contains(kinds, to) && (from != "refine" || to != "task")
			if strings.HasPrefix(imported, module) && (layerOf(to) > layerOf(from) || acrossKinds) {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
	if n := len(slices.Concat(layers...)); n > 25 {
		t.Errorf("%d folders are too many to take in at a glance", n)
	}
}

// pure lists the packages that do no I/O, read no clock and draw no random
// numbers of their own. Whatever they import from hone must be pure too.
var pure = []string{
	"metric", "judge", "trial", "scope", "run", "measure/bench", "measure/sampling", "text/lessons", "imported",
	"loop", "loop/contract", "loop/plan", "loop/prompt", "task", "task/prompt", "refine", "refine/prompt", "refine/files",
}

func TestPurePackagesDoNoIO(t *testing.T) {
	checked := map[string]bool{}
	for queue := slices.Clone(pure); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !checked[name] {
			checked[name] = true
			queue = append(queue, checkPure(t, name)...)
		}
	}
}

// checkPure returns the packages of hone that the named one imports.
func checkPure(t *testing.T, name string) (imports []string) {
	files, _ := filepath.Glob(filepath.Join(name, "*.go"))
	if len(files) == 0 {
		t.Errorf("there is no package %s", name)
	}
	for _, path := range files {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			root, _, _ := strings.Cut(imported, "/")
			if own, ok := strings.CutPrefix(imported, module); ok {
				imports = append(imports, own)
			} else if slices.Contains([]string{"os", "net", "syscall", "log"}, root) || imported == "crypto/rand" {
				t.Errorf("%s imports %s", path, imported)
			}
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if call := qualifiedName(node); slices.Contains(impureCalls, call) {
				t.Errorf("%s uses %s", path, call)
			}
			return true
		})
	}
	return imports
}

var impureCalls = []string{
	"time.Now", "time.Since", "time.Until", "time.Sleep", "time.After", "time.NewTimer", "time.NewTicker",
	"rand.Int", "rand.IntN", "rand.Int64", "rand.Int64N", "rand.Float64", "rand.Shuffle", "rand.N",
	"fmt.Print", "fmt.Printf", "fmt.Println",
}

func qualifiedName(node ast.Node) string {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		if pkg, ok := selector.X.(*ast.Ident); ok {
			return pkg.Name + "." + selector.Sel.Name
		}
	}
	return ""
}

func TestPropertyTestsAreSeeded(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .TestImports " "}} {{join .XTestImports " "}}`, "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		if slices.Contains(paths, "pgregory.net/rapid") && !slices.Contains(paths, module+"testkit/seeded") {
			t.Errorf("the tests of %s draw other cases in each run; import testkit/seeded", paths[0])
		}
	}
}

func TestHoneLinksNoTemporalAndNoTestLibrary(t *testing.T) {
	deps, err := exec.Command("go", "list", "-deps", "../cmd/hone").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, heavy := range []string{"go.temporal.io/", "chromedp", "santhosh-tekuri", "\ntesting\n"} {
		if strings.Contains(string(deps), heavy) {
			t.Errorf("cmd/hone links %s, which slows every start", strings.TrimSpace(heavy))
		}
	}
}
