//go:build browser

package e2e

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// These tests force the orders of events that a quick hand meets only now and then.

// settle returns after two frames, by when a scroll has moved what is under the mouse.
func (b *tab) settle() {
	b.t.Helper()
	b.eval("(window.settled = false, requestAnimationFrame(() => requestAnimationFrame(() => window.settled = true)))")
	b.until("window.settled")
}

func TestBrowserKeepsTheReadersPlace(t *testing.T) {
	p := newProject(t)
	p.run(byIteration(set(90), set(95), set(80)), 3).finishes()
	b := newTab(t)
	b.do(chromedp.EmulateViewport(1280, 500))
	pages := p.pages()
	for _, name := range []string{"dashboard", "report"} {
		b.open(pages[name])
		b.click("#entry-2")
		b.shows("#detail", "Attempt 2")
		// The reader scrolls before the browser has gone back from the sheet.
		b.eval(`(document.getElementById("close").click(), scrollTo(0, 100))`)
		b.awaitNoSheet()
		b.settle()
		equal(t, "the place in the "+name+" after a sheet", b.eval("scrollY"), "100")
	}

	b.do(chromedp.Reload())
	b.until(`"ready" in document.documentElement.dataset`)
	b.until("scrollY === 100")
}

func TestBrowserLeavesTheChartsCursorToWhatMovedIt(t *testing.T) {
	p := newProject(t)
	p.start(runArgs(byIteration(set(90), pause("second")+"; "+set(80), pause("third")), 3)...)
	p.await("second")
	_, address := p.dashboard()
	b := newTab(t)
	b.do(chromedp.EmulateViewport(1280, 400))
	b.open(address)
	hover := func() {
		b.eval(`document.getElementById("plot").scrollIntoView({ block: "center" })`)
		b.settle()
		b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 700, 200))
		b.shows(".tip", "Attempt")
	}

	hover()
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 5, 5))
	b.until(`document.querySelector(".tip").hidden`)

	hover()
	b.do(chromedp.Focus(chromedp.CSS("#plot")))
	b.press(kb.Home + kb.ArrowRight)
	b.eval("scrollTo(0, document.body.scrollHeight)")
	b.until(`!document.querySelector("#progress:hover")`)
	contains(t, "after scrolling: "+b.text(".tip"), "Attempt 1")

	b.press(kb.Home + kb.ArrowRight)
	p.leave("second.go", "")
	p.await("third")
	b.look()
	b.shows("#entries", "idea 2")
	contains(t, "after a redraw: "+b.text(".tip"), "Attempt 1")

	b.press("/")
	b.until(`document.querySelector(".tip").hidden`)
}

func TestBrowserLeavesAClosedSheetClosed(t *testing.T) {
	p := newProject(t)
	p.run(byIteration(set(90), set(80)), 2).finishes()
	_, address := p.dashboard()
	b := newTab(t)
	b.open(address)
	b.click("#entry-1")
	b.shows("#detail", "Attempt 1")
	b.eval(`(real => window.fetch = async (path, how) => {
		if (!path.endsWith("/details/2")) return real(path, how);
		const late = await (await real(path, how)).json();
		await new Promise((go) => window.answer = go);
		return { ok: true, json: async () => late };
	})(fetch)`)
	b.press("j")
	b.until(`"answer" in window`)
	b.press(kb.Escape)
	b.eval("answer()")
	b.settle()
	equal(t, "the sheet", b.text("#sheet"), "")
}

func TestBrowserKeepsTheFocusClearOfTheControls(t *testing.T) {
	p := landingProject(t, fivePartFiles)
	p.run(byIteration(part("a", 90), part("b", 80)), 2).finishes()
	_, address := p.dashboard()
	b := newTab(t)
	b.open(address)
	// The run is over, so the bar holds this news alone.
	p.amend("--drop", "2").exits(0)
	b.look()
	b.shows(newestAmendment, "Dropped keep 2")
	b.settle()

	const row, bar = `document.getElementById("entry-2")`, `document.querySelector(".controls")`
	const hidden = row + ".getBoundingClientRect().bottom > " + bar + ".getBoundingClientRect().top"
	b.eval("scrollBy(0, " + row + ".getBoundingClientRect().bottom - innerHeight + 1)")
	b.until(hidden)
	b.eval(row + ".focus()")
	equal(t, "the focused row is behind the bar", b.eval(hidden), "false")
}
