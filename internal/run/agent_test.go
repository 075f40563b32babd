package run

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestParsePrices(t *testing.T) {
	for input, want := range map[string]Prices{
		"in=3,out=15,cached=0.3":     {3, 15, 0.3},
		"in=3,out=15":                {3, 15, 3},
		"Output = $15 , input=$3.0,": {3, 15, 3},
		"in=0,out=0":                 {},
	} {
		got, err := ParsePrices(input)
		if err != nil || *got != want {
			t.Errorf("ParsePrices(%q) = %v, %v; want %v", input, got, err, want)
		}
		if again, err := ParsePrices(want.String()); err != nil || *again != want {
			t.Errorf("%v does not survive printing: %v, %v", want, again, err)
		}
	}
	for _, input := range []string{"", "3,15", "in=3", "in=3,out=-1", "in=NaN,out=1", "in=inf,out=1", "in=1,in=2,out=3", "in=0,3,out=15", "in=1,out=2,tax=3"} {
		if _, err := ParsePrices(input); err == nil || !strings.Contains(err.Error(), "in=3,out=15") {
			t.Errorf("ParsePrices(%q) = %v; want a refusal with an example", input, err)
		}
	}
}

func TestJournalForm(t *testing.T) {
	got, err := json.Marshal(Agent{Name: "codex", Args: []string{"-x"}, Strong: Model{"m", "high"}, Prices: &Prices{3, 15, 1}})
	const want = `{"name":"codex","args":["-x"],"strong":{"name":"m","effort":"high"},"prices":{"input":3,"output":15,"cached":1}}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
