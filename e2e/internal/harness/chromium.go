package harness

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/waygate/waygate/internal/testenv"
)

// Tab is a page in headless Chromium.
type Tab struct {
	T   testing.TB
	Ctx context.Context

	// requests and errors need no lock: each has one writer, and is read only after the browser has
	// exited.
	requests []string
	errors   []string
}

// OpenChromium starts headless Chromium and returns its tab. The test fails if a page throws,
// breaks its content security policy, or requests anything outside the origins. It also fails if
// the tab never visits the first origin's home page.
func OpenChromium(t testing.TB, origins ...string) *Tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("hide-scrollbars", true),
		// A test's HTTPS proxy has a self-signed certificate.
		chromedp.IgnoreCertErrors,
	)
	ctx, cancel := context.WithTimeout(context.Background(), 5*Patience)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &Tab{T: t, Ctx: ctx}
	var watching sync.WaitGroup
	t.Cleanup(func() {
		// The error is ignored, because a browser that will not close is killed below.
		_ = chromedp.Cancel(ctx)
		closeTab()
		stopBrowser()
		cancel()
		watching.Wait()
		for _, problem := range b.errors {
			t.Errorf("the console says: %s", problem)
		}
		for _, address := range b.requests {
			within := func(origin string) bool { return strings.HasPrefix(strings.TrimPrefix(address, "blob:"), origin+"/") }
			if !slices.ContainsFunc(origins, within) && !strings.HasPrefix(address, "data:") {
				t.Errorf("the page asked for %s", address)
			}
		}
		if !slices.Contains(b.requests, origins[0]+"/") {
			t.Errorf("the page itself is not among the requests: %v", b.requests)
		}
	})
	b.Do()

	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	watching.Go(func() {
		for message, err := range messages {
			// Network messages are ignored, because they report the error statuses that tests
			// provoke on purpose.
			if err == nil && message.Source != "network" && (message.Type == "error" || message.Type == chromedp.ConsoleException) {
				b.errors = append(b.errors, message.Text)
			}
		}
	})
	watching.Go(func() {
		for sent, err := range requests {
			if err == nil {
				b.requests = append(b.requests, sent.Request.URL)
			}
		}
	})
	return b
}

// Do runs the steps, and fails the test if one fails.
func (b *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.T.Helper()
	if err := chromedp.Do(b.Ctx, steps...); err != nil {
		b.T.Fatal(err)
	}
}

// Load runs steps that navigate to a page, and checks the page's HTTP status.
func (b *Tab) Load(want int, steps ...chromedp.Action[chromedp.Void]) {
	b.T.Helper()
	response, err := chromedp.RunResponse(b.Ctx, steps...)
	if err != nil {
		b.T.Fatal(err)
	}
	if int(response.Status) != want {
		b.T.Fatalf("%s has the status %d, want %d", response.URL, response.Status, want)
	}
}

// Evaluate returns the value of a JavaScript expression, awaited.
func Evaluate[T any](b *Tab, expression string) T {
	b.T.Helper()
	value, err := chromedp.Run(b.Ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		b.T.Fatalf("%s: %v", expression, err)
	}
	return value
}

func visibleText(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join("\n")`, selector)
}

// Text returns what a person can read in the elements that match.
func (b *Tab) Text(selector string) string {
	b.T.Helper()
	return Evaluate[string](b, visibleText(selector))
}

// WaitForText waits until the elements that match show some text. It ignores errors, so it works
// across a reload of the page.
func (b *Tab) WaitForText(selector, want string) {
	b.T.Helper()
	testenv.Eventually(b.T, fmt.Sprintf("%s shows %q", selector, want), func() bool {
		text, _ := chromedp.Run(b.Ctx, chromedp.Evaluate[string](visibleText(selector)))
		return strings.Contains(text, want)
	})
}

// Click returns a step that clicks the element that a CSS selector matches.
func Click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

// Emulate sets the size of the screen, and the scheme "light" or "dark".
func (b *Tab) Emulate(width, height int64, scheme string) {
	b.T.Helper()
	b.Do(chromedp.EmulateViewport(width, height))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.Ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.T.Fatal(err)
	}
}
