package scope

import (
	"strings"
	"testing"
)

func TestTrap(t *testing.T) {
	scripts := map[string]string{
		"loose.sh":  "#!/bin/sh\ncd src\nmake\n./app\n",
		"strict.sh": "#!/bin/bash\nset -euo pipefail\nmake\n./app | tee log\n",
		"self.sh":   "sh self.sh",
	}
	read := func(file string) (string, bool) { return scripts[file], scripts[file] != "" }
	for command, want := range map[string]string{
		"make && ./app 2>&1 | tee log":         "a failure of `./app 2>&1` is lost",
		"make; ./app":                          "after `make` fails",
		"./app || exit 0":                      "The || of",
		"./loose.sh":                           "loose.sh goes on after `make` fails",
		"bash -c './app | tail'":               "The pipe",
		"sh -e loose.sh":                       "",
		"bash strict.sh":                       "",
		"bash -o pipefail -c './app | tail'":   "",
		"cd src; echo 1 | ./app":               "",
		"./app; code=$?; rm -f x; exit $code":  "",
		"grep -q bad log && exit 1; ./app":     "",
		"./server & ./app || { echo; exit 1;}": "",
		"sh self.sh":                           "",
		"if (":                                 "",
	} {
		if got := Trap(command, read); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
