package agent

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// This file finds the toolchains' folders. It asks no toolchain, since one
// that starts in the repository may run or fetch what the repository names.

// caches returns the folders that the installed compilers and package managers
// write to while they build, and makes those that are missing. The sources of
// dependencies are not among them: an edit there would pass for a gain.
func (e environ) caches() []string {
	xdg := cmp.Or(e.get("XDG_CACHE_HOME"), e.home(".cache"))
	native := xdg
	if runtime.GOOS == "darwin" {
		native = e.home("Library/Caches")
	}
	ccache := under(native, "ccache")
	if e.hasFolder(".ccache") {
		ccache = e.home(".ccache")
	}
	var found []string
	for _, cache := range []struct{ program, folder string }{
		{"go", cmp.Or(e.goSetting("GOCACHE"), under(native, "go-build"))},
		{"go", e.goSetting("GOTMPDIR")},
		{"ccache", cmp.Or(e.get("CCACHE_DIR"), ccache)},
		{"ccache", cmp.Or(e.get("CCACHE_TEMPDIR"), under(e.get("XDG_RUNTIME_DIR"), "ccache-tmp"))},
		{"zig", cmp.Or(e.get("ZIG_GLOBAL_CACHE_DIR"), under(xdg, "zig"))},
		{"dune", cmp.Or(e.get("DUNE_CACHE_ROOT"), under(xdg, "dune"))},
		{"npm", cmp.Or(e.get("npm_config_cache"), e.get("NPM_CONFIG_CACHE"), e.home(".npm"))},
		{"deno", cmp.Or(e.get("DENO_DIR"), under(native, "deno"))},
		{"python3", cmp.Or(e.get("PIP_CACHE_DIR"), under(native, "pip"))},
		{"uv", cmp.Or(e.get("UV_CACHE_DIR"), under(xdg, "uv"))},
	} {
		if filepath.IsAbs(cache.folder) && e.lookPath(cache.program) != "" && os.MkdirAll(cache.folder, 0o700) == nil {
			found = append(found, cache.folder)
		}
	}
	return found
}

// sources returns where the dependencies and the standard libraries of the
// project in dir may be.
func (e environ) sources(dir string) []string {
	var found []string
	if holds(dir, "go.mod") {
		gopath, _, _ := strings.Cut(cmp.Or(e.goSetting("GOPATH"), e.home("go")), string(filepath.ListSeparator))
		found = append(found, cmp.Or(e.goSetting("GOMODCACHE"), under(gopath, "pkg/mod")), under(cmp.Or(e.get("GOROOT"), e.prefix("go")), "src"))
	}
	if holds(dir, "Cargo.toml") {
		cargo := cmp.Or(e.get("CARGO_HOME"), e.home(".cargo")) // which also holds credentials
		found = append(found, under(cargo, "registry/src"), under(cargo, "git/checkouts"))
	}
	if holds(dir, "*.py") || holds(dir, "pyproject.toml") {
		prefixes := []string{e.get("VIRTUAL_ENV"), e.get("CONDA_PREFIX"), e.home(".local"), e.prefix("python3")}
		if shim := e.lookPath("python3"); filepath.Base(filepath.Dir(shim)) == "shims" { // as pyenv installs it
			prefixes = append(prefixes, matches(filepath.Dir(filepath.Dir(shim)), "versions/*")...)
		}
		for _, prefix := range prefixes {
			found = append(found, matches(prefix, "lib/python3*")...)
		}
	}
	// A workspace may borrow these from the checkout. A link of the repository's
	// own could lead anywhere, so it must end at a folder of the same name.
	for _, name := range []string{"node_modules", ".venv", "venv", "vendor"} {
		link := filepath.Join(dir, name)
		if _, err := os.Readlink(link); err == nil && filepath.Base(resolved(link)) == name {
			found = append(found, link)
		}
	}
	return found
}

// holds reports whether a file that matches the pattern is in dir or near its top.
func holds(dir, pattern string) bool {
	return slices.ContainsFunc([]string{"", "*/", "*/*/"}, func(depth string) bool { return len(matches(dir, depth+pattern)) > 0 })
}

// matches is filepath.Glob for a folder whose own name is no pattern.
func matches(dir, pattern string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// under joins a name to a folder, and is empty if the folder is not known.
func under(folder, name string) string {
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, name)
}

func (e environ) home(name string) string { return under(e.get("HOME"), name) }

// prefix returns the folder whose bin holds a program.
func (e environ) prefix(program string) string {
	if path := resolved(e.lookPath(program)); path != "" {
		return filepath.Dir(filepath.Dir(path))
	}
	return ""
}

// goSetting returns one of Go's variables, which `go env -w` may have stored in a file.
func (e environ) goSetting(name string) string {
	config := cmp.Or(e.get("XDG_CONFIG_HOME"), e.home(".config"))
	if runtime.GOOS == "darwin" {
		config = e.home("Library/Application Support")
	}
	stored, _ := os.ReadFile(cmp.Or(e.get("GOENV"), under(config, "go/env")))
	return cmp.Or(e.get(name), strings.TrimSpace(environ(strings.Split(string(stored), "\n")).get(name)))
}
