package host_test

import (
	"testing"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/scope"
)

func TestInstallsOutsideTheTree(t *testing.T) {
	const never, whenActive, always = 0, 1, 2
	for command, refused := range map[string]int{
		"pip install -e .":                                     always,
		"python3 -m pip install -q '.[dev]'":                   always,
		"python -m venv .venv && pip install -e .":             always,
		". ~/env/bin/activate; pip install -e lib":             always,
		"/opt/env/bin/pip install .":                           always,
		"conda run -n work pip install -e .":                   always,
		"conda develop .":                                      always,
		"python setup.py develop":                              always,
		"uv pip install --system -e .":                         always,
		"npm ci && npm link":                                   always,
		"npm install -g .":                                     always,
		"uv venv && uv pip install -e .":                       whenActive,
		"uv sync --active":                                     whenActive,
		"poetry install":                                       whenActive,
		"maturin develop --release":                            whenActive,
		"pip install -r ./requirements.txt":                    never,
		"pip install --target vendor .":                        never,
		"python3 -m venv v && v/bin/pip install -e .":          never,
		". .venv/bin/activate && pip install -e .":             never,
		`export PATH="$PWD/.venv/bin:$PATH"; pip install -e .`: never,
		"uv venv && uv pip install --python .venv -e .":        never,
		"uv sync":                                  never,
		"env -u VIRTUAL_ENV poetry install":        never,
		"conda run -p ./env pip install -e .":      never,
		"docker run image sh -c 'pip install .'":   never,
		"npm link left-pad && npm install -g pnpm": never,
	} {
		for level, environ := range map[int][]string{always: {"PATH=/bin"}, whenActive: {"PATH=/bin", "VIRTUAL_ENV=/env"}} {
			err := (&host.Site{Environ: environ}).CheckInstalls(scope.Calls(command, nil, nil))
			if (err != nil) != (refused >= level) {
				t.Errorf("%s with %v: %v", command, environ, err)
			}
		}
	}
}
