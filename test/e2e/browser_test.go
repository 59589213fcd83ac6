//go:build browser

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// browser is a tab of a headless Chromium.
type browser struct {
	ctx context.Context

	mu         sync.Mutex
	complaints []string
}

func findBrowser(t *testing.T) string {
	t.Helper()
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	if name := os.Getenv("TIDEWAY_TEST_BROWSER"); name != "" {
		names = []string{name}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("found no browser as %s; install Chromium, or name one in TIDEWAY_TEST_BROWSER", strings.Join(names, ", "))
	return ""
}

// startBrowser fails the test at its end if a page has thrown an exception or broken its content security policy.
func startBrowser(t *testing.T, program string) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1440, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, endBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, endTab := chromedp.NewContext(allocator)
	b := &browser{ctx: ctx}
	t.Cleanup(func() {
		endTab()
		endBrowser()
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.complaints) > 0 {
			t.Errorf("the browser's console has:\n%s", strings.Join(b.complaints, "\n"))
		}
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting %s: %v", program, err)
	}
	messages := chromedp.Console(ctx)
	go func() {
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Type == chromedp.ConsoleError && m.Source != "network") {
				b.mu.Lock()
				b.complaints = append(b.complaints, m.String())
				b.mu.Unlock()
			}
		}
	}()
	return b
}

// visit is a scope with a browser.
type visit struct {
	scope
	*browser
}

func (v visit) do(action chromedp.Action[chromedp.Void]) {
	v.Helper()
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, action); err != nil {
		v.Fatal(err)
	}
}

// press sends a key's text with its going down, as a keyboard does. chromedp.KeyEvent types it even if the page has taken the key.
func (v visit) press(keys string) {
	v.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := *events[0], *events[len(events)-1]
		down.Text = events[1].Text
		for _, event := range []input.DispatchKeyEventParams{down, up} {
			if _, err := chromedp.Call(v.ctx, input.DispatchKeyEvent, event); err != nil {
				v.Fatal(err)
			}
		}
	}
}

// finds waits for the value of a JavaScript expression.
func (v visit) finds(expression, want string) {
	v.Helper()
	v.until("in the page, "+expression, want, func() (string, error) {
		ctx, cancel := context.WithTimeout(v.ctx, patience)
		defer cancel()
		return chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
	})
}

// sees waits for the visible text of all that a selector matches, with single spaces, and " | " between the elements.
func (v visit) sees(selector, want string) {
	v.Helper()
	v.finds(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText.replace(/\s+/g, ' ').trim()).join(' | ')`, selector), want)
}

// click waits for the first element that a selector matches.
func (v visit) click(selector string) {
	v.Helper()
	v.finds(fmt.Sprintf("document.querySelector(%q) !== null", selector), "true")
	v.finds(fmt.Sprintf("document.querySelector(%q).click()", selector), "undefined")
}

// resize lasts until the test ends.
func (v visit) resize(width, height int64) {
	v.Helper()
	v.do(chromedp.EmulateViewport(width, height))
	v.Cleanup(func() { v.do(chromedp.EmulateReset()) })
}

// setZone takes effect with the next page that is opened, and lasts until the test ends.
func (v visit) setZone(name string) {
	v.Helper()
	set := func(name string) {
		_, err := chromedp.Call(v.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
		v.must(err)
	}
	set(name)
	v.Cleanup(func() { set("") })
}

// fits fails if anything in the view is wider than the window, or than its own box.
func (v visit) fits() {
	v.Helper()
	v.finds("document.documentElement.scrollWidth <= innerWidth", "true")
	v.finds(`[...document.querySelectorAll('#view *:not(svg *)')]
		.filter((e) => e.getBoundingClientRect().right > innerWidth || e.clientWidth > 0 && e.scrollWidth > e.clientWidth + 1)
		.map((e) => e.tagName + '.' + e.className + ' ' + e.textContent).join(' | ')`, "")
}

// openDashboard is startDashboard, and then shows the page.
func (v visit) openDashboard(kubeconfig string, flags ...string) (url string, stop func()) {
	v.Helper()
	url, stop = v.startDashboard(kubeconfig, flags...)
	v.do(chromedp.Navigate(url))
	return url, stop
}
