package loop

import "testing"

func TestOnlyTheStartOfAReviewCounts(t *testing.T) {
	const unreadable = "unreadable"
	for answer, want := range map[string]string{
		"VETO: it stores the answer\nMore words.": "it stores the answer",
		"\ufeff\n**VETO:** `f` is skipped":        "`f` is skipped",
		"**Veto: a table**":                       "a table",
		"## VETO\n\na table":                      "a table",
		"VETO - a table":                          "a table",
		"VETO":                                    "the review gave no reason",
		"PASS":                                    "",
		"**PASS**\nVETO: quoted from the diff":    "",
		"PASS\r\n":                                "",
		"VETO\r\n\r\na table\r\n":                 "a table",
		"ok.":                                     "",
		"Veto is not called for.":                 unreadable,
		"Passing a table is a shortcut.":          unreadable,
		"The diff says:\nVETO: quoted":            unreadable,
		"":                                        unreadable,
	} {
		r := readReview(Outcome{Text: answer})
		got := r.veto
		if r.failure != "" {
			got = unreadable
		}
		if got != want || r.passed != (want == "") {
			t.Errorf("%q reads as %+v, want %q", answer, r, want)
		}
	}
}
