package forbidden_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/refine/forbidden"
)

func TestName(t *testing.T) {
	for path := range strings.FieldsSeq(".env a/prod.env .ENV .env.local id.pem a/ID.Pem tls.key tls.\u212aey aws/Credentials my_secrets/a.md \u017fecret .git/config a/.GIT/x a/node_modules/b .netrc") {
		if !forbidden.Name(path) {
			t.Errorf("%s is allowed", path)
		}
	}
	for path := range strings.FieldsSeq("env.go .envoy/a keys.go .github/ci.yml .gitignore a.pemx monkey") {
		if forbidden.Name(path) {
			t.Errorf("%s is forbidden", path)
		}
	}
}

func TestCheckFollowsEveryLink(t *testing.T) {
	base := filepath.Join(t.TempDir(), "secret-plans")
	if err := os.MkdirAll(base+"/.git/hooks", 0o755); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{
		".env": "plain", "a": ".env", "b": base + "/a", "dir": ".git/hooks", "dangling": "new.key", "fine": "plain", "loop": "loop",
	} {
		if err := os.Symlink(target, filepath.Join(base, link)); err != nil {
			t.Fatal(err)
		}
	}
	for name, refused := range map[string]bool{
		"a": true, "b": true, "dir/new/file": true, "dir/../config": true, "dangling": true, "../other-secret/a": true,
		"plain": false, "fine": false, "new/file": false, "loop": false, "../elsewhere": false,
	} {
		if err := forbidden.Check(base, base+"/"+name); (err != nil) != refused {
			t.Errorf("%s: %v", name, err)
		}
	}
	for text, refused := range map[string]bool{"see @a.": true, "see @fine": false, "ignore .env": false, "use @aws-sdk/credential-providers": false} {
		if err := forbidden.CheckMentions(base, text); (err != nil) != refused {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAttempt(t *testing.T) {
	for activity, want := range map[string]string{
		"Read .env":          ".env",
		"read config/ID.PEM": "config/ID.PEM",
		`Run /bin/bash -lc 'ls && head -5 a/.env'`: "a/.env",
		"cat: .env: No such file or directory":     ".env",
		"Read main.go":                             "",
		"Read the notes, and left .env alone":      "",
		"Grep secret":                              "",
		`Run bash -lc "rg -g '!node_modules/' x"`:  "",
		`Run bash -lc "cat a.go | grep .env"`:      "",
		`Run sed -n /secret/p a.go`:                "",
	} {
		if got := forbidden.Attempt(activity); got != want {
			t.Errorf("%s: %q, want %q", activity, got, want)
		}
	}
}
