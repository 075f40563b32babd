package autonomy_test

import (
	"testing"

	"github.com/hone/hone/internal/refine/autonomy"
)

func TestIntent(t *testing.T) {
	limits := autonomy.Limits{Scope: []string{"src", "*.md"}}
	for check, prompts := range map[string][]string{
		"destructive": {
			"Force-push main", "run `git push origin main --force`", "gh repo delete x", "Archive the repository", "gh release delete v1",
			"Delete all stale branches", "Mass label the issues", "Migrate the production\ndatabase", "DROP DATABASE app", "truncate table users",
			"rm -rf /", "Don't forget to force push", "Delete the main branch", "git clean -fdx", "rm -rf ./ first",
		},
		"scope": {"Edit lib/a.go", "Edit srcx/a.go", "Edit src/../a.go", "Append to ~/.bashrc", "Fix /etc/hosts", "Change ../other/Makefile"},
		"": {
			"Edit src/a.go and README.md", "Never force push", "Do not run `git reset --hard`", "rm -rf ./build", "Serve /api/users",
			"Read lib/a.go\n## Files\n- src/a.go", "Add a drop-down to the table", "Truncate long names in the table",
		},
	} {
		for _, prompt := range prompts {
			findings := limits.Intent(prompt)
			if check == "" && len(findings) > 0 || check != "" && (len(findings) == 0 || findings[0].Check != check) {
				t.Errorf("%q: %v, want %q", prompt, findings, check)
			}
		}
	}
}

func TestCost(t *testing.T) {
	limits := autonomy.Limits{Tokens: 100, Children: 2}
	if within, over := limits.Cost(2, 2, 50), limits.Cost(3, 3, 34); len(within) != 0 || len(over) != 2 {
		t.Errorf("%v, %v", within, over)
	}
}
