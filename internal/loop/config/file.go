package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
)

// AutoresearchConfig is another tool's settings file, which hone also reads.
const AutoresearchConfig = "autoresearch-config.json"

// File is a settings file that was read.
type File struct {
	// Name is empty when there is no file.
	Name string
	// Digest changes with any change to the file's text.
	Digest string
	// WholeRepository means that the scope was left to default to everything.
	WholeRepository bool
	// Ignored lists the keys of another tool's file that mean nothing to hone.
	Ignored []string
}

// Load applies the settings file to whatever no flag has set. It reads path, or
// with an empty path the first settings file in root, if there is one. The path
// /dev/null means no file.
func (s *Settings) Load(root, path string) error {
	if path == os.DevNull {
		return nil
	}
	path, source, err := option.ReadFile(path, filepath.Join(root, "hone.yaml"), filepath.Join(root, "hone.yml"), filepath.Join(root, AutoresearchConfig))
	if err != nil || path == "" {
		return err
	}
	return s.Apply(filepath.Base(path), source)
}

// Apply is Load for a file that has been read already.
func (s *Settings) Apply(name, source string) error {
	s.File = File{Name: name, Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(source)))}
	keys := map[string]string{"max_iterations": "iterations", "constraints": "constraint", "agent_args": "agent-arg"}
	s.All().VisitAll(func(f *pflag.Flag) { keys[strings.ReplaceAll(f.Name, "-", "_")] = f.Name })
	layout := option.Layout{Keys: keys, Tidy: tidy, Help: "the keys are the flags that `hone run --help` lists"}
	// An empty file is no configuration of that tool's, and gets none of its defaults.
	foreign := strings.EqualFold(name, AutoresearchConfig) && strings.TrimSpace(source) != ""
	if foreign {
		layout.Special = s.autoresearchEntry
	}
	if err := s.Settings.Apply(name, source, layout); err != nil || !foreign {
		return err
	}
	if !s.Given("direction") {
		s.c.Direction = run.Lower
	}
	if allow := s.c.Scope.Allow; len(allow) == 0 || strings.EqualFold(allow[0], "current repository") {
		s.c.Scope.Allow, s.File.WholeRepository = []string{"."}, true
	}
	return nil
}

func (s *Settings) autoresearchEntry(e option.Entry) (done bool, err error) {
	switch {
	case e.Normal == "mode":
		// That tool's mode says whether a scheduler drives the run, not whether to detach.
	case e.Setting == "":
		s.File.Ignored = append(s.File.Ignored, e.Key)
	case e.Setting != "iterations" || e.Earlier == "":
		return false, nil
	case e.Normal == "max_iterations":
		// That tool takes both keys, and this one wins.
		return true, s.Put(e, tidy)
	}
	return true, nil
}

func tidy(setting string, value *yaml.Node) (text string, keep bool) {
	text = value.Value
	switch setting {
	case "direction", "pairing", "research", "allow-tests":
		text = strings.ToLower(strings.TrimSpace(text))
	case "metric":
		text = strings.TrimSpace(text)
	case "iterations":
		text = strings.TrimSuffix(text, ".0") // as Python and spreadsheets write it
	}
	return text, value.Value != "" && !option.IsNull(value)
}
