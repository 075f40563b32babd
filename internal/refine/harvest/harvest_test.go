package harvest_test

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/refine/harvest"
)

func TestRead(t *testing.T) {
	next := func(tier, text string) harvest.Result {
		return harvest.Result{Verdict: harvest.Next, Text: text, Tier: tier}
	}
	stop := func(tier, text string) harvest.Result {
		return harvest.Result{Verdict: harvest.Stop, Text: text, Tier: tier}
	}
	done := func(tier string) harvest.Result { return harvest.Result{Verdict: harvest.Converged, Tier: tier} }
	// In the reports, ' stands for a backtick.
	for _, c := range []struct {
		name, report string
		want         harvest.Result
	}{
		{"none, converged", "## Next steps\n- (none — converged)", done("section")},
		{"a task's none", "## Next steps\n\n- None.\n\n## Deliverables\n- a", done("section")},
		{"none with a remark", "## Next steps\n**None** — all tests pass.", done("section")},
		{"no further work", "## Remaining work\nNo further work is needed.", done("section")},
		{"none taken back", "## Next steps\nNone, but the docs are stale", next("section", "None, but the docs are stale")},
		{"none, then work", "## Next steps\nNo blockers. Write the parser", next("section", "No blockers. Write the parser")},
		{"every bullet", "## Next steps\n- one\n  more\n- two\n\n## Other\n- no", next("section", "- one\n  more\n- two")},
		{"a stop beside a section", "## Next steps\n- one\n\nSTOP: no gain out of sample", stop("marker", "no gain out of sample")},
		{"a stop as a bullet", "## Next steps\n- **STOP:** enough", stop("marker", "enough")},
		{"a stop in quoted output", "'''\nSTOP: server\n'''\nNext: go on", next("prefix", "go on")},
		{"no space, no stop", "STOP:reason", done("nothing")},
		{"lower case, no stop", "stop: reason", done("nothing")},
		{"a prefix", "Next best slice: text", next("prefix", "text")},
		{"no bullet", "## Next steps\n\n1. first", next("section", "1. first")},
		{"a numbered list", "## Next steps\n1. first\n2) second", next("section", "1. first\n2) second")},
		{"a checkbox", "## Next steps\n- [ ] task", next("section", "[ ] task")},
		{"the line done", "## Next steps\ndone", done("section")},
		{"the bullet done", "## Next steps\n- done", next("section", "done")},
		{"converged beside work", "## Next steps\n- Check that the solver converged", next("section", "Check that the solver converged")},
		{"no further work beside work", "## Next steps\n- No further work on A\n- Fix B", next("section", "- No further work on A\n- Fix B")},
		{"a bullet that starts with none", "## Next steps\n- None of the tests cover B", next("section", "None of the tests cover B")},
		{"none in one section of two", "## Open blockers\n- none\n## Next steps\n- Fix B", next("section", "Fix B")},
		{"work in two sections", "## Remaining work\n- A\n## What to do next\n- B", next("section", "A\n\nB")},
		{"a blank section, then a fence", "## Next steps\n\n## Plan\n'''next-prompt\nDo A\n'''", next("fence", "Do A")},
		{"a blank section, then a prefix", "## Next steps\n\n## Plan\nUp next: A", next("prefix", "A")},
		{"a blank section alone", "## Next steps\n<!-- none -->\n---", done("nothing")},
		{"title case", "## Next Steps\n- A", next("section", "A")},
		{"a decorated title", "## 5. **NEXT STEPS** (optional) ##\n- A", next("section", "A")},
		{"a third-level heading", "## Result\n### Next steps\n- A\n### Notes\n- B", next("section", "A")},
		{"subsections", "## Next steps\n### Soon\n- A\n## Notes", next("section", "### Soon\n- A")},
		{"an underlined heading", "Next steps\n----------\n- A\n---\n", next("section", "A")},
		{"a heading in a fence", "'''md\n## Next steps\n- A\n'''", done("nothing")},
		{"a fence in a section", "## Next steps\nRun:\n~~~\n# comment\ndone\n~~~\n# End", next("section", "Run:\n~~~\n# comment\ndone\n~~~")},
		{"a prefix in mid-line", "We saw it. Next: nothing to see", done("nothing")},
		{"a whole fence", "'''autospec-next\nDo A\n\nand B\n'''", next("fence", "Do A\n\nand B")},
		{"a section before a fence", "'''next-prompt\nB\n'''\n## Next steps\nA", next("section", "A")},
		{"a fence before a prefix", "Next: B\n\n'''next-prompt\nA\n'''", next("fence", "A")},
		{"a whole paragraph", "Continue with: A\nand B\n\nNot this", next("prefix", "A\nand B")},
		{"a paragraph up to a heading", "Then: A\n## Notes", next("prefix", "A")},
		{"an upper-case prefix", "NEXT STEP: x", next("prefix", "x")},
		{"a bare prefix", "Next:\n\n- A\n- B", next("prefix", "- A\n- B")},
		{"a bold prefix", "- **Next step:** x", next("prefix", "x")},
		{"the stronger prefix", "Then: it passed\n\nNext slice: x", next("prefix", "x")},
		{"a prefix with nothing", "Next: none", done("prefix")},
		{"a stop condition", "## Stop condition\nMet, so we\nstop here.", stop("stop_section", "Met, so we stop here.")},
		{"out of sample", "## Out-of-sample results\nNo gain: stop.", stop("stop_section", "No gain: stop.")},
		{"an evidence-backed stop", "## Evidence-backed stop\nSTOP", stop("stop_section", "STOP")},
		{"a stop that is denied", "## Stop condition\nThe stop condition is not met. Do not stop.", done("nothing")},
		{"a prefix before a stop section", "## Stop condition\nstop at 5\n\nNext: A", next("prefix", "A")},
		{"a stop that is only a rule", "## Stop condition\nWe stop when it reaches 90%. It is at 80%.", done("nothing")},
		{"stopping", "## Stop condition\nRecommend stopping.", stop("stop_section", "Recommend stopping.")},
		{"a stop as a heading", "### STOP: no gain", stop("marker", "no gain")},
		{"a stop in a list's code", "1. Ran:\n    '''\n    STOP: server\n    '''\n## Next steps\n- A", next("section", "A")},
		{"no blockers, and a fence", "## Open blockers\nNone.\n## Plan\n'''next-prompt\nA\n'''", next("fence", "A")},
		{"no blockers alone", "## Open blockers\nNone known.", done("nothing")},
		{"none, then an order", "## Next steps\nNo blockers. Complete the parser", next("section", "No blockers. Complete the parser")},
		{"none, a remark, then work", "## Next steps\nNone: tests pass. Add docs", next("section", "None: tests pass. Add docs")},
		{"none, then a denial", "## Next steps\nNo blockers; the port is not done", next("section", "No blockers; the port is not done")},
		{"none, then a paragraph that agrees", "## Next steps\nNone.\n\nAll criteria are met.", done("section")},
		{"nothing in a sentence", "## Next steps\n> There is nothing left to do ✅", done("section")},
		{"done with a remark", "## Next steps\nDone — nothing left.", done("section")},
		{"only ticked boxes", "## Next steps\n- [x] A\n- [X] B", done("section")},
		{"a box left", "## Next steps\n- [x] A\n- [ ] B", next("section", "- [x] A\n- [ ] B")},
		{"a template's comment", "## Next steps\n<!--\nList them.\n-->\nNone.", done("section")},
		{"recommended steps", "## Recommended next steps\n- A", next("section", "A")},
		{"a bold title", "**Next steps**\n- A\n- B\n\nThanks", next("prefix", "- A\n- B")},
		{"a label and a loose list", "Next steps:\n\n1. A\n\n   more\n\n2. B\n\nThanks", next("prefix", "1. A\n\n   more\n\n2. B")},
		{"a prefix as a heading", "## Next step\nA\n## Notes", next("prefix", "A")},
		{"a step in its heading", "## Next steps: A", next("prefix", "A")},
		{"nothing", "# Summary\nAll merged.", done("nothing")},
	} {
		report := strings.ReplaceAll(c.report, "'", "`")
		for _, saved := range []string{report, "\ufeff" + strings.ReplaceAll(report, "\n", "\r\n") + "\r\n"} {
			if got := harvest.Read(saved); got != c.want {
				t.Errorf("%s: %q gave %+v, want %+v", c.name, saved, got, c.want)
			}
		}
	}
}

func TestEveryPrefix(t *testing.T) {
	const all = "Next best slice,Next best step,Next slice,Next step,Next,Continue with,Proceed with,Move on to,Move to,Then,Up next,Up next is,Suggested next"
	for prefix := range strings.SplitSeq(all, ",") {
		if got := harvest.Read("Merged.\n" + prefix + ": the parser"); got.Text != "the parser" {
			t.Errorf("%s: %+v", prefix, got)
		}
	}
}

func BenchmarkHostileReport(b *testing.B) {
	for name, unit := range map[string]string{"quotes": "> ", "brackets": "[", "headings": "## Next steps\n- a\n", "fences": "```\n", "labels": "Next:\n\n"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				harvest.Read(strings.Repeat(unit, 1<<20/len(unit)))
			}
		})
	}
}
