package host

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/scope"
)

const (
	ownVenvCure = "Give each tree an environment of its own: --setup 'python3 -m venv .venv && .venv/bin/pip install -e .', and run .venv/bin/python in verify and the guard"
	ownUVCure   = "Give each tree an environment of its own: --setup 'uv sync', or 'uv venv && uv pip install --python .venv -e .', and run .venv/bin/python in verify and the guard"
	ownToolCure = "Deactivate the environment before you start hone, so that the tool makes one for each tree"
	ownNodeCure = "Use --setup 'npm ci', and run the tree's own files in verify and the guard"
)

var (
	pythonName = regexp.MustCompile(`^(python|pypy)[0-9.]*$`)
	pipName    = regexp.MustCompile(`^pip[0-9.]*$`)
)

// CheckInstalls refuses calls that would install a tree's copy of the project
// into an environment outside the tree. It goes by their words, because a trial
// would do the harm.
func (s *Site) CheckInstalls(calls [][]string) error {
	// A relative folder at the head of PATH is another one in each tree.
	first, _, _ := strings.Cut(s.Getenv("PATH"), ":")
	shell := installShell{own: !path.IsAbs(first), active: s.Getenv("VIRTUAL_ENV") != "" || s.Getenv("CONDA_PREFIX") != ""}
	for _, call := range calls {
		if cure := shell.run(call); cure != "" {
			return fmt.Errorf("`%s` would install a scratch copy of the project into an environment that all of hone's trees share with you. "+
				"Both sides of a comparison would run the same code, and your own install would be left broken or replaced. %s",
				strings.ReplaceAll(strings.Join(call, " "), scope.Unknown, "…"), cure)
		}
	}
	return nil
}

// installShell follows which environment a shell's installs go to.
type installShell struct {
	// own is set once the shell has entered an environment that is not the user's.
	own bool
	// active means that a variable names an environment outside the tree.
	active bool
}

// run returns the cure for a call that installs the project outside the tree, or "".
func (s *installShell) run(call []string) (cure string) {
	if len(call) == 0 {
		return ""
	}
	program, args := path.Base(call[0]), call[1:]
	name, value, assigns := strings.Cut(call[0], "=")
	switch {
	case assigns:
		if slices.Contains([]string{"PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PIP_TARGET", "PIP_PREFIX", "PYTHONUSERBASE", "UV_PYTHON", "npm_config_prefix", "NPM_CONFIG_PREFIX"}, name) {
			s.own = s.own || !isOutside(value) && !strings.HasPrefix(value, scope.Unknown+":")
		}
		return s.run(args)
	case program == "deactivate", program == "unset" && slices.Contains(args, "VIRTUAL_ENV"):
		s.active = false
	case program == "env" && len(args) > 1 && args[0] == "-u":
		s.active = s.active && args[1] != "VIRTUAL_ENV"
		return s.run(append([]string{"env"}, args[2:]...))
	case slices.Contains([]string{"env", "sudo", "time", "exec", "command", "nice"}, program):
		return s.run(args)
	case program == "." || program == "source":
		if len(args) > 0 && path.Base(args[0]) == "activate" {
			s.own, s.active = !isOutside(args[0]), true
		}
	case slices.Contains([]string{"docker", "podman", "ssh", "apptainer", "singularity", "nix", "nix-shell"}, program):
		s.own = true // what follows may run anywhere
	case slices.Contains([]string{"conda", "mamba", "micromamba"}, program):
		return s.conda(args)
	case s.own && !isOutside(call[0]), strings.Contains(call[0], "/") && !isOutside(call[0]):
	default:
		return s.install(program, args)
	}
	return ""
}

func (s *installShell) conda(args []string) string {
	switch {
	case len(args) > 1 && args[0] == "activate":
		s.own, s.active = strings.Contains(args[1], "/") && !isOutside(args[1]), true
	case len(args) > 3 && args[0] == "run" && (args[1] == "-n" || args[1] == "--name"):
		return (&installShell{active: true}).run(args[3:])
	case len(args) > 0 && args[0] == "develop" && !s.own && !hasOption(args, "-p", "--prefix"):
		return ownVenvCure
	}
	return ""
}

func (s *installShell) install(program string, args []string) string {
	has := func(words ...string) bool { return hasOption(args, words...) }
	when := func(harms bool, cure string) string {
		if harms {
			return cure
		}
		return ""
	}
	ofProject := has("install") && namesProject(args) && !has("--dry-run") && !redirected(args)
	switch {
	case pythonName.MatchString(program) && len(args) > 1 && args[0] == "-m":
		return s.install(args[1], args[2:])
	case pythonName.MatchString(program):
		return when(len(args) > 0 && args[0] == "setup.py" && has("develop", "install") && !redirected(args), ownVenvCure)
	case pipName.MatchString(program), program == "pipx":
		return when(ofProject, ownVenvCure)
	case program == "uv":
		return when(ofProject && !has("run") && (s.active || has("--system", "tool")) || s.active && has("--active"), ownUVCure)
	case program == "flit":
		return when(has("install") && !has("--only-deps") && !redirected(args), ownVenvCure)
	case program == "maturin":
		return when(s.active && has("develop"), ownVenvCure)
	case program == "poetry", program == "pdm":
		return when(s.active && has("install", "sync") && !has("--no-root", "--no-self", "--dry-run"), ownToolCure)
	case slices.Contains([]string{"npm", "yarn", "pnpm", "bun"}, program):
		// With a package's name, link only brings that package into the tree.
		operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
		links := slices.Equal(operands, []string{"link"})
		global := has("-g", "--global") && has("install", "i", "add", "link") && (len(operands) == 1 || namesProject(args))
		return when((links || global) && !redirected(args), ownNodeCure)
	}
	return ""
}

// namesProject reports whether an installer is given a folder of the tree.
func namesProject(args []string) bool {
	for i, arg := range args {
		before := ""
		if i > 0 {
			before = args[i-1]
		}
		switch {
		case slices.Contains([]string{"-r", "--requirement", "-c", "--constraint", "-f", "--find-links", "--cache-dir", "--log"}, before):
		case before == "-e" || before == "--editable":
			if !isOutside(arg) && !strings.Contains(arg, "://") && !strings.HasPrefix(arg, "..") {
				return true
			}
		case arg == ".", arg == "-e.", strings.HasPrefix(arg, ".["), strings.HasPrefix(arg, "--editable=."),
			strings.HasPrefix(arg, "./") && !strings.HasSuffix(arg, ".whl") && !strings.HasSuffix(arg, "gz"):
			return true
		}
	}
	return false
}

// redirected reports whether an option sends the install to a place in the tree.
func redirected(args []string) bool {
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if slices.Contains([]string{"-t", "--target", "--prefix", "--root", "--install-dir", "-p", "--python"}, name) && !isOutside(value) {
			return true
		}
	}
	return false
}

func hasOption(args []string, words ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
}

func isOutside(name string) bool { return strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~") }
