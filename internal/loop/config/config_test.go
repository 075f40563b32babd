package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/run"
)

const required = "goal: Go faster\nmetric: wall\ndirection: lower\nverify: make bench\nscope: src\nseed: 1\n"

func load(t *testing.T, name, content string, flags ...string) (contract.Contract, *Settings, error) {
	t.Helper()
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	s := New()
	if err := s.All().Parse(flags); err != nil {
		t.Fatal(err)
	}
	if err := s.Load(root, ""); err != nil {
		return contract.Contract{}, s, err
	}
	c, err := s.Contract()
	return c, s, err
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	want, _, err := load(t, "hone.yaml", required)
	if err != nil {
		t.Fatal(err)
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(required)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, content := range map[string]string{
		"CRLF":        strings.ReplaceAll(required, "\n", "\r\n"),
		"BOM":         "\uFEFF" + required,
		"UTF-16":      string(wide),
		"letter case": strings.Replace(required, "direction: lower", "Direction: Lower", 1),
		"a list":      strings.Replace(required, "src", "\n  - src", 1),
		"empty keys":  required + "guard:\ntarget: ~\n",
	} {
		if got, _, err := load(t, "hone.yaml", content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestFlagsWinAndOriginsAreKept(t *testing.T) {
	c, s, err := load(t, "hone.yaml", required+"agent_cmd: ./x\nguard: true\nmax-tokens: 2M\nok_exit: [0, 1]\nplan: yes\nduration: 1d2h\n",
		"--scope", "lib", "--agent", "codex")
	if err != nil {
		t.Fatal(err)
	}
	got := []any{c.Scope.Allow, c.Agent.Name, c.Agent.Command, c.Guard, c.Caps.Tokens, c.Measuring.OKExit, c.Plan, c.Caps.Duration, c.Iterations, c.MaxPivots}
	want := []any{[]string{"lib"}, "codex", "", "true", int64(2e6), []int{0, 1}, true, 26 * time.Hour, 0, 0}
	if !reflect.DeepEqual(got, want) || !s.FromFile("guard") || s.FromFile("scope") {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAutoresearchConfig(t *testing.T) {
	c, s, err := load(t, AutoresearchConfig, `{"goal":"g","metric":"m","verify":"v","mode":"background","max_iterations":7,"iterations":9,"owner":"x"}`)
	if err != nil || c.Iterations != 7 || c.Direction != run.Lower || c.Background || !s.File.WholeRepository || len(s.File.Ignored) != 1 {
		t.Errorf("%+v, %+v, %v", c, s.File, err)
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	for extra, want := range map[string]string{
		"iterations: many":           `line 7: iterations cannot be "many": want a whole number`,
		"guard: [ -f x ]":            "line 7: guard wants plain text here; put quotes",
		"max_cost: 1\nMax-Cost: 2":   "are the same setting",
		"flavour: mint":              "the keys are the flags",
		"progress_every: often":      "such as 5 or 1h",
		"min_gain: -1%":              "cannot be negative",
		"model: --dangerous":         "cannot start with a dash",
		strings.Repeat("#", 300<<10): "too large",
	} {
		if _, _, err := load(t, "hone.yaml", required+extra); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: %v, want %q", extra, err, want)
		}
	}
}
