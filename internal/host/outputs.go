package host

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/hone/hone/internal/git"
)

// output is a variable that sends a tool's output for every project to one folder.
type output struct {
	variable string
	// own is the folder that a tree has instead. It lies inside the tree, where
	// an agent's own sandbox lets it write.
	own string
	// cargoKey is the same setting in the build table of cargo's config.
	cargoKey string
}

var outputs = []output{
	{"CARGO_TARGET_DIR", ".hone-cargo-target", "target-dir"},
	{"CARGO_BUILD_TARGET_DIR", ".hone-cargo-target", ""},
	{"CARGO_BUILD_BUILD_DIR", ".hone-cargo-build", "build-dir"},
	{"CARGO_LLVM_COV_TARGET_DIR", ".hone-cargo-coverage", ""},
	{"UV_PROJECT_ENVIRONMENT", ".hone-uv", ""},
	{"MIX_BUILD_ROOT", ".hone-mix-root", ""},
	{"MIX_BUILD_PATH", ".hone-mix", ""},
	{"DUNE_BUILD_DIR", ".hone-dune", ""},
	{"SWIFTPM_BUILD_DIR", ".hone-swift", ""},
}

// sharedOutput is an output that the user's settings have put outside the project.
type sharedOutput struct {
	output
	setting, folder string
}

// ownFolders lists the caches that a tree may be given in place of shared folders.
func ownFolders() (folders []string) {
	for _, o := range outputs {
		folders = append(folders, o.own)
	}
	return folders
}

// ownOutputs returns the variables that keep the builds of a tree to itself, and
// none for a folder of the user's.
func (s *Site) ownOutputs(dir string) (env []string) {
	if !git.IsTree(dir) {
		return nil
	}
	for _, shared := range s.sharedOutputs(dir) {
		env = append(env, shared.variable+"="+filepath.Join(dir, shared.own))
	}
	return env
}

// sharedOutputs returns the settings by which a command in dir would build where one in another tree does.
func (s *Site) sharedOutputs(dir string) (shared []sharedOutput) {
	for _, o := range outputs {
		setting, folder := o.variable, s.Getenv(o.variable)
		if folder == "" && o.cargoKey != "" {
			setting, folder = "Cargo's build."+o.cargoKey, s.cargoFolder(dir, o.cargoKey)
		}
		// Cargo fills in {workspace-root} and {workspace-path-hash}, which differ from tree to tree.
		if (filepath.IsAbs(folder) || strings.HasPrefix(folder, "{cargo-cache-home}")) && !strings.Contains(folder, "{workspace-") {
			shared = append(shared, sharedOutput{o, setting, folder})
		}
	}
	return shared
}

// cargoFolder looks a folder up as cargo does. It is relative only if dir's own config says so.
func (s *Site) cargoFolder(dir, key string) string {
	var homes []string
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		homes = append(homes, filepath.Join(above, ".cargo"))
	}
	homes = append(homes, cmp.Or(s.Getenv("CARGO_HOME"), filepath.Join(s.Getenv("HOME"), ".cargo")))
	for i, home := range homes {
		for _, name := range []string{"config", "config.toml"} {
			var config struct{ Build map[string]any }
			_, _ = toml.DecodeFile(filepath.Join(home, name), &config) // a broken file is for cargo to report
			switch folder, _ := config.Build[key].(string); {
			case folder == "":
			case i == 0 || filepath.IsAbs(folder) || strings.HasPrefix(folder, "{"):
				return folder
			default:
				return filepath.Join(filepath.Dir(home), folder)
			}
		}
	}
	return ""
}
