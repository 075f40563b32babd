//go:build browser

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hone/hone/internal/run"
)

// look has the page ask for news now, as it does when its tab is shown again.
func (b *tab) look() { b.eval(`document.dispatchEvent(new Event("visibilitychange"))`) }

func (b *tab) steer(note string) {
	b.t.Helper()
	b.click("#guidance")
	b.press(note + kb.Enter)
	b.shows("#steering", note)
}

// callsPause is a script that saves the nth call's prompt as $T/asked.n, and pauses as "call<n>".
const callsPause = `c=0; [ ! -e "$T/c" ] || read -r c < "$T/c"; c=$((c + 1)); echo $c > "$T/c"; cat > "$T/asked.$c"
echo $$ > "$T/call$c"; until [ -e "$T/call$c.go" ]; do sleep 0.02; done; `

func TestBrowserSaysWhatIsSoOfEachKindOfRun(t *testing.T) {
	b := newTab(t)
	for kind, args := range map[string][]string{
		"metric run": runArgs(callsPause+countDown, 5),
		"task":       taskArgs(callsPause + gives("partial RED 10")),
		"refinement": refineArgs(callsPause+goodLens, "--rounds", "3", "--to", "task"),
	} {
		t.Log(kind)
		p := newProject(t)
		driver := p.start(args...)
		p.await("call1")
		id := p.status().RunID
		_, address := p.dashboard()
		b.open(address)
		says := func(status string, phrases ...string) {
			t.Helper()
			b.look()
			b.shows(".pill", status)
			for _, phrase := range phrases {
				b.shows(".controls", phrase)
			}
			all := b.text("main")
			for _, claim := range []string{"will stop", "Stopping", "is stopped", "next call", "Saved"} {
				if !strings.Contains(strings.Join(phrases, " "), claim) {
					lacks(t, all, claim)
				}
			}
			lacks(t, b.text("#result"), "_")
		}

		b.steer("Go left")
		says("Running", "from its next call on, in run "+id)
		b.click("#stop")
		b.shows("#confirm", id)
		b.click("#stop-after")
		says("Running", "Run "+id+" will stop after the work under way", "Stopping")
		p.leave("call1.go", "")
		driver.wait()
		says("User stop", "is stopped. hone resume --run "+id)

		driver = p.start("resume")
		p.await("call2")
		contains(t, p.note("asked.2"), "Go left")
		says("Running", "Go left", "Stop…")

		driver.signal(syscall.SIGKILL)
		driver.wait()
		says("Interrupted")
		b.steer("Go right")
		says("Interrupted", "Saved. The agent will have it if run "+id+" goes on")
		b.click("#stop")
		b.click("#stop-after")
		says("Interrupted", "is stopped")
		equal(t, "what the terminal says", strings.ReplaceAll(p.hone("stop").stderr, "`", ""), b.text("#stop-state")+"\n")

		driver = p.start("resume")
		p.await("call3")
		says("Running", "Go right", "Stop…")
		b.click("#stop")
		b.click("#stop-now")
		driver.wait()
		says("User stop", "is stopped")
		equal(t, "the console", b.console.String(), "")
	}
}

func TestBrowserSendsOnceAndToTheRunItNames(t *testing.T) {
	p := newProject(t)
	p.start(runArgs(pause("older"), 1)...)
	p.await("older")
	older := p.status().RunID
	live := p.start(runArgs(pause("newer"), 1)...)
	p.await("newer")
	newer := p.status().RunID
	_, address := p.dashboard()
	b := newTab(t)
	b.open(address)

	b.click("#guidance")
	b.press("Only once")
	b.eval(`[1, 2].forEach(() => document.getElementById("steer").click())`)
	b.shows("#said", "next call")
	equal(t, "notes", b.text("#steering"), "You said: Only once")

	b.click("#guidance")
	b.eval(`document.execCommand("insertText", false, "x".repeat(30000))`)
	b.press(kb.Enter)
	b.shows("#said", "Not sent", "2000 bytes long, not 30000")
	b.until(`document.getElementById("guidance").value.length === 30000`)

	for i := range run.MaxNotes {
		p.hone("steer", fmt.Sprint("note ", i)).exits(0)
	}
	b.look()
	b.shows("#steering", "1 earlier note is no longer passed on")
	lacks(t, b.text("#steering"), "Only once")

	b.click("#run-" + older)
	b.shows("#result", older)
	b.click("#stop")
	b.shows("#confirm", older, "Lower the score")
	b.eval("history.back()")
	b.shows("#result", newer)
	equal(t, "the dialog", b.text("#confirm"), "")
	// Even a click that was already on its way goes to the run that the dialog named.
	b.eval(`document.getElementById("stop-now").click()`)
	eventually(t, "the older run has stopped", func() bool {
		return strings.Contains(p.hone("status", "--run", older).stdout, "user stop")
	})
	equal(t, "the newer run", p.status().Status, run.Running)
	p.hone("stop", "--now").exits(0)
	live.wait()
}

func TestBrowserLeadsFromARefinementToItsTask(t *testing.T) {
	p := newProject(t)
	id := p.refine(refiner(goodLens, goodTask), "--rounds", "1", "--to", "task").refined(3, "needs_approval").RunID
	_, address := p.dashboard()
	b := newTab(t)
	b.open(address)
	b.shows(".claim", "Needs approval")
	lacks(t, b.text("body"), "_approval")

	p.hone("resume", "--yes").exits(0)
	b.look()
	b.shows("#related", "Task "+id+"--1-1", "Accepted")
	b.click("#entry-2")
	b.click("#detail a")
	b.shows("#related", "Refinement "+id)
	equal(t, "the sheet", b.text("#sheet"), "")
	b.eval("history.back()")
	b.shows("#detail", "Step 2")
	b.eval("history.back()")
	b.until(`!document.getElementById("sheet").open`)
	b.shows("#related", "Task "+id)
}

// clipped lists what reaches past the sides of the window, or of the chart's card.
const clipped = `[...document.querySelectorAll("main *, dialog[open] *")].filter((e) => {
	const box = e.getBoundingClientRect(), room = (e.closest(".card") ?? document.documentElement).getBoundingClientRect();
	return e.checkVisibility() && box.width > 0 && (box.left < Math.max(room.left, 0) - 1 || box.right > Math.min(room.right, innerWidth) + 1);
}).map((e) => e.outerHTML.slice(0, 80))`

func TestBrowserShowsAFailureFitsAPhoneAndGoesBack(t *testing.T) {
	p := newProject(t, map[string]string{
		"src/value": "9876543210\n",
		"check.sh": `oks() { i=0; while [ $i -lt 400 ]; do i=$((i + 1)); echo "ok $i parses"; done; }
oks; [ -e src/broken ] || exit 0; echo "--- FAIL: TestLastRow"; oks; exit 1`,
	})
	s := p.run(byIteration(set(8765432109), set(9999999999), set(7654321098)+"; : > src/broken"), 3).finishes()
	p.hone("show", "3").exits(0, "--- FAIL: TestLastRow")
	b := newTab(t)
	for name, address := range p.pages() {
		t.Log(name)
		b.open(address)
		b.eval(`(e => { e.value = "discard"; e.dispatchEvent(new Event("input")) })(document.getElementById("group"))`)
		equal(t, "discards listed", b.eval(`document.querySelectorAll("#entries li").length`), fmt.Sprint(s.Discards))
		for _, width := range []int64{320, 1200} {
			b.do(chromedp.EmulateViewport(width, 900))
			b.until(fmt.Sprint("innerWidth === ", width))
			equal(t, "what is clipped", b.eval(clipped), "")
			b.click("#entry-3")
			b.shows("#detail", "guard exited with code 1")
			equal(t, "the failure is beside Why", strings.Contains(b.text(".facts .output"), "--- FAIL: TestLastRow"), name == "dashboard")
			equal(t, "what is clipped in the sheet", b.eval(clipped), "")
			b.press("k")
			b.shows("#detail", "Attempt 2")
			b.eval("history.back()")
			b.until(`!document.getElementById("sheet").open`)
			b.shows("#result", "Lower the score")
		}
		// A sheet that was closed by hand leaves nothing for Back to undo.
		b.click("#entry-3")
		b.shows("#detail", "Attempt 3")
		b.press(kb.Escape)
		b.awaitNoSheet()
		equal(t, "the console", b.console.String(), "")
	}
}
