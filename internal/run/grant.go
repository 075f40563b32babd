package run

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Grant is one setting that runs a program, names a path outside the
// workspaces, or lets data leave the machine. When it comes from the repository
// it takes effect only after the user has approved this exact text.
type Grant struct {
	// Setting is the flag's name.
	Setting string `json:"setting"`
	Value   string `json:"value"`
}

// Granted returns a grant for each value of a setting that is not empty.
func Granted(setting string, values ...string) (grants []Grant) {
	for _, value := range values {
		if value != "" {
			grants = append(grants, Grant{setting, value})
		}
	}
	return grants
}

// Grants lists the settings that run a program or name a path.
func (w Workspace) Grants() []Grant {
	return slices.Concat(Granted("setup", w.Setup), Granted("build", w.Build), Granted("copy", w.Copy...), Granted("link", w.Link...))
}

// Grants lists the settings that choose a program, or change what it does.
func (a Agent) Grants() []Grant {
	// The arguments are one text, because they change meaning with their order.
	grants := slices.Concat(Granted("agent-cmd", a.Command), Granted("agent-arg", strings.Join(a.Args, "\n")))
	if strings.HasPrefix(a.Name, "acp:") {
		grants = append(grants, Grant{"agent", a.Name})
	}
	return grants
}

// CheckReadable refuses a grant that holds U+FFFD, which stands for bytes that
// were not UTF-8. What would run is then not what the user wrote.
func CheckReadable(grants []Grant) error {
	for _, g := range grants {
		if strings.ContainsRune(g.Value, utf8.RuneError) {
			return fmt.Errorf("%s is %.200q, which has characters that are not UTF-8, so hone will not use it; save the file that sets it as UTF-8", g.Setting, g.Value)
		}
	}
	return nil
}
