//go:build browser

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// tab is a page in a headless Chromium of its own.
type tab struct {
	t   testing.TB
	ctx context.Context
	// console collects errors, which include whatever the page's policy blocked.
	console lockedBuffer
}

func newTab(t testing.TB) *tab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("the browser tests need chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.NoInheritEnv, chromedp.Env("HOME="+t.TempDir(), "PATH=/usr/bin:/bin"), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, quit := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	b := &tab{t: t, ctx: ctx}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err == nil {
				fmt.Fprintln(&b.console, message)
			}
		}
	}()
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v\nconsole:\n%s", err, b.console.String())
	}
}

// open returns once the page's script has drawn a run.
func (b *tab) open(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
	b.until(`"ready" in document.documentElement.dataset`)
}

// eval returns an expression's value as a string.
func (b *tab) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (b *tab) until(expression string) {
	b.t.Helper()
	eventually(b.t, expression, func() bool { return b.eval(expression) == "true" })
}

// text returns what a reader sees of an element.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return b.eval(fmt.Sprintf("(e => e?.checkVisibility() ? e.innerText : '')(document.querySelector(%q))", selector))
}

func (b *tab) shows(selector string, phrases ...string) {
	b.t.Helper()
	eventually(b.t, selector+" shows "+phrases[0], func() bool { return strings.Contains(b.text(selector), phrases[0]) })
	contains(b.t, b.text(selector), phrases[1:]...)
}

// aim is a script that returns where to click an element, or nothing if it is
// absent or covered. The page may move before the click comes, so the script
// holds back the events of one that misses, and notes in window.hit one that hits.
const aim = `(selector => {
	const element = document.querySelector(selector);
	if (!element?.checkVisibility()) return "";
	const middle = () => (box => [box.left + box.width / 2, box.top + box.height / 2])(element.getClientRects()[0]);
	const exposed = () => element.contains(document.elementFromPoint(...middle()));
	if (!exposed()) element.scrollIntoView({ block: "center" });
	if (!exposed()) return "";
	window.hit = false;
	window.aiming = new AbortController();
	for (const kind of ["pointerdown", "click"]) {
		addEventListener(kind, (event) => {
			if (element.contains(event.target)) return void (window.hit = kind === "click");
			event.preventDefault();
			event.stopImmediatePropagation();
		}, { capture: true, signal: aiming.signal });
	}
	return middle().join(" ");
})(%q)`

// click presses the mouse on an element. chromedp.Click presses on whatever lies
// over it, or has taken its place in a redraw.
func (b *tab) click(selector string) {
	b.t.Helper()
	eventually(b.t, "a click reaches "+selector, func() bool {
		var x, y float64
		if _, err := fmt.Sscan(b.eval(fmt.Sprintf(aim, selector)), &x, &y); err != nil {
			return false
		}
		b.do(chromedp.MouseClickXY(x, y))
		return b.eval("(aiming.abort(), hit)") == "true"
	})
}

// awaitNoSheet returns once the sheet is closed and the browser has gone back from it.
func (b *tab) awaitNoSheet() {
	b.t.Helper()
	b.until(`!document.getElementById("sheet").open && history.state === null`)
}

// press types keys into whatever has the focus. chromedp.KeyEvent sends a key's
// character by itself, where the page cannot prevent it as it can a real key's.
func (b *tab) press(keys string) {
	b.t.Helper()
	for _, r := range keys {
		key := kb.Keys[r]
		for _, kind := range []input.DispatchKeyEventType{input.DispatchKeyEventTypeKeyDown, input.DispatchKeyEventTypeKeyUp} {
			event := input.DispatchKeyEventParams{Type: kind, Key: key.Key, Code: key.Code, Text: key.Text, WindowsVirtualKeyCode: key.Windows}
			if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

func (b *tab) prefer(scheme string) {
	b.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
}
