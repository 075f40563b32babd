package autoresearch

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	switchNames = "json verbose dry-run fresh-start help"
	valueNames  = `repo state-path results-path launch-path memory-path goal metric verify guard scope direction mode iterations
		duration baseline run-tag stop-condition required-keep-labels required-stop-labels max-no-progress decision metric-value
		verify-status guard-status hypothesis change-summary labels note iteration limit format`
)

var shortNames = map[string]string{
	"-r": "repo", "-g": "goal", "-m": "metric", "-d": "direction", "-v": "verify", "-n": "guard", "-o": "mode",
	"-s": "scope", "-i": "iterations", "-t": "duration", "-p": "max-no-progress", "-h": "help",
}

// flags is a parsed command line. The last repeat wins, and the unknown is ignored.
type flags struct {
	values  map[string]string
	ignored []string
}

// flagIn returns the known flag that an argument names, or "".
func flagIn(arg string) string {
	arg, _, _ = strings.Cut(arg, "=")
	if name, long := strings.CutPrefix(arg, "--"); long && slices.Contains(strings.Fields(switchNames+" "+valueNames), name) {
		return name
	}
	return shortNames[arg]
}

func parse(args []string) (flags, error) {
	f := flags{values: map[string]string{}}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name := flagIn(arg)
		_, value, joined := strings.Cut(arg, "=")
		switch {
		case name == "":
			f.ignored = append(f.ignored, arg)
		case joined:
			f.values[name] = value
		case slices.Contains(strings.Fields(switchNames), name):
			f.values[name] = "true"
			if len(args) > 0 && (args[0] == "true" || args[0] == "false") {
				f.values[name], args = args[0], args[1:]
			}
		case len(args) == 0 || flagIn(args[0]) != "":
			return f, fmt.Errorf("--%s needs a value; write one that looks like a flag as --%[1]s=VALUE", name)
		default:
			f.values[name], args = args[0], args[1:]
		}
	}
	return f, nil
}

func (f flags) on(name string) bool { return f.values[name] == "true" }

// choice returns a flag's value, which must be one of the allowed.
func (f flags) choice(name, fallback string, allowed ...string) (string, error) {
	value := strings.ToLower(strings.TrimSpace(cmp.Or(f.values[name], fallback)))
	if !slices.Contains(allowed, value) {
		return "", fmt.Errorf("--%s must be one of %s, not %q", name, strings.Join(allowed, ", "), value)
	}
	return value, nil
}

// count returns a flag's value, a whole number above zero, or fallback without the flag.
func (f flags) count(name string, fallback int) (int, error) {
	if f.values[name] == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(strings.TrimSpace(f.values[name]), 10, 29)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("--%s must be a positive whole number, not %q", name, f.values[name])
	}
	return int(n), nil
}

// labels splits at white space only, and drops repeats.
func (f flags) labels(name string) []string {
	var labels []string
	for label := range strings.FieldsSeq(f.values[name]) {
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}
