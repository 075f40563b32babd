package trust

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/textfile"
)

const subject = "/home/user/project"

// frozen returns a store that holds a released approval, under its released name.
func frozen(t *testing.T, edit *strings.Replacer) Store {
	t.Helper()
	content, err := os.ReadFile("testdata/approval-v1.json")
	s := Store{Home: t.TempDir()}
	if err == nil {
		err = textfile.Write(filepath.Join(s.Home, "approvals", "9dad1e4e08b0b11c.json"), []byte(edit.Replace(string(content))))
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFrozenApprovalLetsOnlyItsExactTextThrough(t *testing.T) {
	gate, err := frozen(t, strings.NewReplacer()).Gate(nil, subject)
	if err != nil {
		t.Fatal(err)
	}
	approved := run.Grant{Setting: "verify", Value: "make bench"}
	changed := run.Grant{Setting: "guard", Value: "make test "}
	moved := run.Grant{Setting: "setup", Value: "make bench"}
	want := []Gap{{changed, "make test"}, {moved, ""}}
	if gaps := gate.Gaps([]run.Grant{approved, changed, moved}); !reflect.DeepEqual(gaps, want) {
		t.Errorf("gaps %+v, want %+v", gaps, want)
	}

	gate.Stated = map[string]string{"verify": "make quick"}
	if gaps := gate.Gaps([]run.Grant{approved}); len(gaps) != 1 {
		t.Error("a stored approval overruled the stated one")
	}
}

func TestApprovalOfAnotherVersionOrSubjectApprovesNothing(t *testing.T) {
	if _, err := frozen(t, strings.NewReplacer(`"version": 1`, `"version": 2`)).Load(subject); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("another version: %v", err)
	}
	if a, err := frozen(t, strings.NewReplacer("project", "other")).Load(subject); err != nil || len(a.Grants) > 0 {
		t.Errorf("another subject: %+v, %v", a, err)
	}
}
