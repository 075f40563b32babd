package config

import (
	"reflect"
	"slices"
	"testing"

	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/loop/contract"
)

func amendable(t *testing.T, more ...string) contract.Contract {
	t.Helper()
	s := New()
	if err := s.All().Parse(append([]string{"--goal=g", "--metric=m", "--direction=lower", "--verify=v", "--scope=a", "--seed=1", "--agent=claude"}, more...)); err != nil {
		t.Fatal(err)
	}
	c, err := s.Contract()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEverySettingCanGoBackToItsDefault(t *testing.T) {
	New().All().VisitAll(func(f *pflag.Flag) {
		if slices.Contains([]string{"goal", "metric", "direction", "verify", "scope", "agent", "agent-cmd", "iterations"}, f.Name) {
			return
		}
		c := amendable(t)
		if next, err := Amend(c, contract.Settings{f.Name: nil}); err != nil || len(c.ChangesTo(next)) > 0 {
			t.Errorf("--%s '': %v, %v", f.Name, c.ChangesTo(next), err)
		}
	})
}

func TestAnAmendedContractIsTheOneThatTheFlagsWouldGive(t *testing.T) {
	for _, c := range []struct {
		before  []string
		changes contract.Settings
		after   []string
	}{
		{[]string{"--forbid=x", "--ok-exit=1"}, contract.Settings{"forbid": {"y", "z"}, "ok-exit": {"2"}}, []string{"--forbid=y", "--forbid=z", "--ok-exit=2"}},
		{[]string{"--max-cost=3", "--max-pivots=9", "--guard=g"}, contract.Settings{"max-cost": nil, "max-pivots": nil, "guard": nil}, nil},
		{[]string{"--model=opus"}, contract.Settings{"agent": {"codex"}}, []string{"--agent=codex"}},
		{[]string{"--model=opus"}, contract.Settings{"agent-cmd": {"x"}}, []string{"--agent=", "--agent-cmd=x"}},
		{[]string{"--review=off"}, contract.Settings{"model": {"m"}, "tune": {"true"}}, []string{"--review=off", "--model=m", "--tune"}},
	} {
		got, err := Amend(amendable(t, c.before...), c.changes)
		if want := amendable(t, c.after...); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%v amended by %v: %v, %v", c.before, c.changes, want.ChangesTo(got), err)
		}
	}
}
