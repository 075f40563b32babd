//go:build browser

package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hone/hone/internal/run"
)

// remedy opens an attempt, and presses its button to drop or retry it.
func (b *tab) remedy(iteration int, button string, previewed ...string) {
	b.t.Helper()
	b.awaitNoSheet()
	b.click(fmt.Sprint("#entry-", iteration))
	b.shows("#detail", fmt.Sprint("Attempt ", iteration))
	b.click(button)
	b.shows("#confirm", previewed...)
}

// newestAmendment is the line of the page's newest amendment.
const newestAmendment = "#amendments li:first-child"

func TestBrowserDropsRetriesAndAddsAnIdea(t *testing.T) {
	p := landingProject(t, fivePartFiles)
	guard := `[ ! -e "$T/slow" ] || { ` + pause("guard") + "; }"
	s := p.run(byIteration(part("a", 90), part("a", 80), part("c", 70), part("d", 60)), 4, "--guard", guard).finishes()
	_, address := p.dashboard()
	b := newTab(t)
	b.open(address)

	b.remedy(1, "#drop", "Drop keep 1?", s.RunID, "keep 2, idea 2 (it builds on", "2 keeps (3, 4)")
	b.click("#amend-cancel")
	b.click("#drop")
	b.shows("#confirm", "Drop keep 1?")
	// Neither a key nor the end of a double click acts through the question.
	b.press("j")
	b.eval(`document.getElementById("amend").dispatchEvent(new MouseEvent("click", {detail: 2}))`)
	b.look()
	b.shows("#confirm", "Drop keep 1?")
	b.shows("#detail", "Attempt 1")
	p.leave("slow", "")
	b.click("#amend")
	p.await("guard")
	b.shows(newestAmendment, "Under way: the drop of keep 1")
	lacks(t, b.text("main"), "is waiting", "Running", "Amended.")
	p.leave("guard.go", "")
	b.shows(newestAmendment, "Amended. Dropped keeps 1 and 2.")
	b.shows(".headline", "500 → 430")
	b.shows("#tree .dropped", "idea 1", "off the branch")
	p.wantVerdicts("dropped", "dropped", "improved", "improved")

	// What was confirmed is no longer what would happen.
	b.remedy(3, "#drop", "Drop keep 3?", "1 keep (4)")
	p.amend("--drop", "4").exits(0)
	b.click("#amend")
	b.shows("#said", "Not sent", "look at it again")

	b.remedy(1, "#retry", "Retry attempt 1?", "hone resume --run "+s.RunID)
	b.click("#amend")
	b.shows(newestAmendment, "Amended. Lined up a retry of attempt 1.")
	lacks(t, b.text("#amendments"), "Dropped")
	b.awaitNoSheet()
	b.click("#idea")
	b.press("Try <b>e</b>" + kb.Enter)
	b.shows("#confirm", "Add this idea?", s.RunID, "Try <b>e</b>", "--iterations")
	b.click("#amend")
	b.shows(".ideas", "Try <b>e</b>")
	b.until(`document.getElementById("idea").value === ""`)
	p.hone("resume", "--iterations", "2", "--json").finishes()
	rows := p.log()
	equal(t, "the retry", rows[5].RetryOf, 1)
	equal(t, "the idea", rows[6].Idea, "Try <b>e</b>")

	b.open(address)
	equal(t, "old news", b.text("#amendments"), "")
}

func TestBrowserSaysWhatAnAmendmentWaitsForAndWhyItWasRefused(t *testing.T) {
	p := landingProject(t, fivePartFiles)
	driver := p.start(runArgs(byIteration(part("a", 90), pause("second")+"; "+part("b", 80), part("c", 70)), 3)...)
	p.await("second")
	_, address := p.dashboard()
	b := newTab(t)
	b.open(address)
	b.remedy(1, "#drop", "Drop keep 1?", "before its next iteration")
	b.click("#amend")
	b.shows(newestAmendment, "Waiting: the drop of keep 1", "before its next iteration")

	// A preview that comes after Back asks nothing.
	b.awaitNoSheet()
	b.click("#entry-1")
	b.shows("#detail", "Attempt 1")
	b.eval(`(real => window.fetch = async (path, how) => {
		if (!path.endsWith("/preview")) return real(path, how);
		await new Promise((back) => addEventListener("popstate", back));
		window.fetch = real;
		setTimeout(() => window.answered = true, 100);
		return Response.json({ changes: [], when: "", seal: "" });
	})(fetch)`)
	b.click("#drop")
	b.eval("history.back()")
	b.until("window.answered")
	equal(t, "the question", b.text("#confirm"), "")

	driver.signal(syscall.SIGKILL)
	driver.wait()
	b.look()
	b.shows(newestAmendment, "hone resume --run", "Waiting")
	lacks(t, b.text("main"), "before its next iteration")
	p.leave("second.go", "")
	p.Git("switch", "-q", p.status().Branch)
	p.hone("resume", "--json").finishes()
	p.wantVerdicts("improved", "improved", "improved")
	b.look()
	b.shows(newestAmendment, "Refused, and nothing was changed", "is checked out")
	equal(t, "the console", b.console.String(), "")
	b.remedy(1, "#drop", "That cannot be done", "Close")
}

func TestBrowserDrawsAnExcursionAsATree(t *testing.T) {
	p := newProject(t)
	p.run(overTheHill, 60, "--explore", "--target", "60").ends(0, run.GoalMet)
	b := newTab(t)
	for name, address := range p.pages() {
		t.Log(name)
		b.open(address)
		b.shows("#tree .joins", "Line 1a", "rewrite, from the start")
		b.shows("#tree .keep .knot", "on from 100", "40.0% better")
		equal(t, "strands and leaves", b.eval(`[".strand", ".twig .leaf", ".strand .leaf"].map((s) => document.querySelectorAll(s).length)`), "3,12,7")
		b.do(chromedp.EmulateViewport(320, 900))
		b.until("innerWidth === 320")
		equal(t, "what is clipped", b.eval(clipped), "")
		b.click("#tree .joins .leaf.keep")
		b.shows("#detail", "1a (rewrite)", "3. on from 130")
		equal(t, "a way to drop it", b.text("#drop") != "", name == "dashboard")
		equal(t, "the console", b.console.String(), "")
	}
}
