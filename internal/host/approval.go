package host

import (
	"cmp"
	"fmt"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/run/trust"
)

// Refusal is an error that means: this is not approved, so nothing was run.
type Refusal struct{ error }

// Stated are the commands that the operator approves for one call, by their exact text.
type Stated struct{ Verify, Guard string }

// Gate combines what is stated, by a flag or else by a variable, with the stored
// approvals of the repository and of the further subjects.
func (s *Site) Gate(stated Stated, subjects ...string) (trust.Gate, error) {
	return s.Trust().Gate(map[string]string{
		"verify": cmp.Or(stated.Verify, s.Getenv("HONE_APPROVED_VERIFY")),
		"guard":  cmp.Or(stated.Guard, s.Getenv("HONE_APPROVED_GUARD")),
	}, append([]string{s.Root()}, subjects...)...)
}

// CheckRun refuses a stored run whose grants are not approved. Its journal is
// inside the repository, so it is no more trusted than hone.yaml.
func (s *Site) CheckRun(stored *store.Run, grants []run.Grant, stated Stated) error {
	gate, err := s.Gate(stated, stored.Dir)
	if err != nil {
		return err
	}
	own, err := s.Trust().Load(stored.Dir)
	if err != nil {
		return err
	}
	// hone makes no run without a grant. One that claims none would pass any gate.
	if len(grants) == 0 && own.Version == 0 {
		return Refusal{fmt.Errorf("run %s was not started on this machine, so nothing was run; read it with `hone status --run %[1]s`, then run `hone approve --run %[1]s`", stored.ID)}
	}
	if gaps := gate.Gaps(grants); len(gaps) > 0 {
		return Refusal{fmt.Errorf("run %s holds settings that are not approved on this machine, so nothing was run:\n%sRead them, then run `hone approve --run %[1]s`", stored.ID, trust.Explain(gaps))}
	}
	return nil
}
