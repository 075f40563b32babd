//go:build browser

package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hone/hone/internal/run"
)

// pages returns the addresses of the newest run's dashboard and HTML report.
func (p *project) pages() map[string]string {
	p.t.Helper()
	_, dashboard := p.dashboard()
	page := p.hone("report").exits(0).stdout
	// Whatever else the report asked for would fail, and show on the console.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write([]byte(page))
	}))
	p.t.Cleanup(server.Close)
	return map[string]string{"dashboard": dashboard, "report": server.URL}
}

func TestBrowserReviewsARun(t *testing.T) {
	const markup = `</script></template><img src=x onerror="document.title='ran'"> & <b>bold</b>`
	const key = "k3y-0123456789abcdef"
	p := newProject(t)
	p.env = append(p.env, "SERVICE_API_KEY="+key)
	p.leave("said", markup+"\n")
	agent := `read -r said < "$T/said"; case $HONE_ITERATION in
		1) echo 80 > src/value; echo "$said $SERVICE_API_KEY" > src/notes; echo "Hypothesis: $said";;
		2) echo 95 > src/value; echo "Hypothesis: a step back";;
		3) echo 70 > src/value; : > src/broken; echo "Hypothesis: cut a corner";; esac`
	p.run(agent, 3).finishes()

	b := newTab(t)
	for name, address := range p.pages() {
		t.Log(name)
		b.prefer("light")
		b.do(chromedp.EmulateViewport(1280, 900))
		b.open(address)
		b.shows(".headline", "20.0% better", "score 100 → 80", "Measured afresh")
		b.shows(".kept", markup)
		b.shows("#entries", markup, "a step back", "guard failed")

		b.click("#keep-1")
		b.shows("#detail", markup, "+"+markup+" [masked SERVICE_API_KEY]", "-100\n+80")
		equal(t, "elements made by the run's text", b.eval(`document.querySelectorAll("img[src=x], b").length`), "0")
		lacks(t, b.eval("document.documentElement.outerHTML"), key)

		// The keyboard alone: the sheet, the search, the chart.
		equal(t, "the focus in a new sheet", b.eval("document.activeElement.id"), "close")
		b.press("j")
		b.shows("#detail", "a step back", "not better")
		b.press(kb.Escape)
		b.until(`document.activeElement.id === "keep-1"`)
		b.press("/corner")
		b.until(`document.querySelectorAll("#entries li").length === 1`)
		b.press(kb.Tab + kb.Enter)
		b.shows("#detail", "cut a corner", "Sent back first")
		b.press(kb.Escape)
		b.do(chromedp.Focus(chromedp.CSS("#plot")))
		b.press(kb.Home + kb.ArrowRight)
		b.shows(".tip", markup)
		b.press(kb.Enter)
		b.shows("#detail", "Attempt 1")
		b.press(kb.Escape)

		const paper = "getComputedStyle(document.body).backgroundColor"
		light := b.eval(paper)
		b.prefer("dark")
		b.until(paper + " !== '" + light + "'")
		b.click("#theme")
		equal(t, "the chosen theme", b.eval(paper), light)

		b.do(chromedp.EmulateViewport(360, 740))
		b.until("innerWidth === 360")
		equal(t, "sideways scrolling on a phone", b.eval("document.documentElement.scrollWidth > innerWidth"), "false")
		equal(t, "the console", b.console.String(), "")
	}
}

func TestBrowserFollowsSteersAndStops(t *testing.T) {
	p := newProject(t)
	ui, address := p.dashboard()
	b := newTab(t)
	b.do(chromedp.Navigate(strings.Split(address, "#")[0]))
	b.shows("#problem", "Open the whole address")
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
	b.shows("#empty", "No runs here yet")
	lacks(t, b.eval("location.href"), "token")

	stored := p.start(runArgs(byIteration(pause("first")+"; "+set(90), pause("second")+"; "+set(80)), 5)...)
	p.await("first")
	b.shows("#result", "iteration 1: modify", "Running", "Nothing kept")
	b.do(chromedp.EmulateViewport(1280, 400))
	b.eval(`document.getElementById("guidance").focus()`)
	b.press("Try <b>zero</b>" + kb.Enter)
	equal(t, "how far steering scrolls the page", b.eval("scrollY"), "0")
	b.do(chromedp.EmulateViewport(1280, 900))
	b.shows("#steering", "Try <b>zero</b>")
	eventually(t, "the guidance is journalled", func() bool {
		return strings.Contains(p.Read(".git/hone/runs/"+p.status().RunID+"/journal.jsonl"), "zero")
	})

	b.press("half typed")
	p.leave("first.go", "")
	p.await("second")
	contains(t, p.note("prompt.2.modify"), "Try <b>zero</b>")
	b.shows("#entries", "idea 1", "kept")
	b.shows(".headline", "About 10% better", "Not measured afresh")
	equal(t, "the text being typed", b.eval("document.activeElement.value"), "half typed")

	b.click("#stop")
	b.click("#stop-now")
	stored.wait().ends(0, run.UserStop)
	b.shows("#result", "stopped by the user")
	equal(t, "the controls", b.text("#controls"), "")
	b.click("#lessons")
	b.shows("#detail", "idea 1", "What the runs here remember")
	b.press(kb.Escape)

	ui.signal(syscall.SIGTERM)
	b.shows("#problem", "no longer live")
	b.shows("#entries", "idea 1")
}
