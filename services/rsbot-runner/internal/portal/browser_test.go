package portal

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const hostile = `</textarea></pre>"'><img class=planted src=x><script class=planted>document.title="planted"</script>`

// browser is a page in headless Chromium. The test fails if a page throws or breaks its content security policy.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Env("TZ=Asia/Tokyo"),
	)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopChromium := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := browser{t, ctx}
	t.Cleanup(cancel)
	t.Cleanup(stopChromium)
	b.do()

	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range messages {
			if err == nil && message.Source != "network" && (message.Type == "error" || message.Type == chromedp.ConsoleException) {
				t.Errorf("the console says: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx) // a browser that will not close is killed next
		closeTab()
		<-heard
	})
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

// waitFor outlasts a change of page.
func (b browser) waitFor(condition string) {
	b.t.Helper()
	testenv.Eventually(b.t, condition, func() bool {
		met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && Boolean(`+condition+")"))
		return met
	})
}

func (b browser) waitForText(selector, text string) {
	b.t.Helper()
	b.waitFor(fmt.Sprintf(`document.querySelector(%q).textContent.includes(%q)`, selector, text))
}

func (b browser) tap(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// press presses the button, and waits for the page that it leads to.
func (b browser) press(selector string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](`window.earlierPage = true`), chromedp.Click(chromedp.CSS(selector)))
	b.waitFor("!window.earlierPage")
}

func (b browser) count(expression string) int {
	b.t.Helper()
	n, err := chromedp.Run(b.ctx, chromedp.Evaluate[int](expression))
	must(b.t, err)
	return n
}

func TestMarkupStaysTextInChromium(t *testing.T) {
	s := newSite(t, withDiscord())
	b := openBrowser(t)
	user := chief
	user.GlobalName = hostile
	s.discord.LogIn(user)
	b.do(chromedp.EmulateViewport(360, 800), chromedp.Navigate(s.url))
	b.press("#discord")
	b.press("#authorize")
	b.waitForText("#viewer", hostile)

	claim := s.play("discord-"+user.ID, "oakley")
	s.live(claim, hostile+strings.Repeat("w", 200))
	_, scriptPath := s.newestScript()
	checkPage := func(path string) {
		t.Helper()
		b.waitForText("main", hostile)
		if planted := b.count(`document.querySelectorAll(".planted").length`); planted > 0 {
			t.Errorf("%s has %d planted elements", path, planted)
		}
		if width := b.count(`document.documentElement.scrollWidth`); width > 360 {
			t.Errorf("%s is %d pixels wide on a phone", path, width)
		}
	}
	for _, path := range []string{"/", "/library", scriptPath, "/operator", "/avatars/oakley"} {
		b.do(chromedp.Navigate(s.url + path))
		checkPage(path)
	}

	resumes := time.Date(2099, 3, 4, 2, 15, 0, 0, time.UTC)
	must(t, claim.SetStatus(t.Context(), avatar.Status{State: avatar.Waiting, Reason: hostile, Resumes: resumes}))
	must(t, claim.ChangeGoal(t.Context(), avatar.Done, "live goal"+hostile))
	must(t, claim.Append(t.Context(), []avatar.Entry{{At: time.Now(), Kind: avatar.ChatHeard, Subject: hostile, Text: "live chat" + hostile}}))
	b.waitForText("#feed", "live chat"+hostile)
	b.waitForText("#goals", "live goal"+hostile)
	b.waitForText("#reason time", "11:15") // in Tokyo
	checkPage("the live feed")
	if lines := b.count(`document.querySelectorAll("#feed .entry").length`); lines != 10 {
		t.Errorf("the feed has %d lines, want the 9 from the page and 1 more", lines)
	}
	must(t, s.store.Unregister(t.Context(), "oakley-runner"))
	b.waitForText("#status", "queued")
	b.tap("#stop button") // This form came as an event.
	b.waitForText("#status", "stopped")

	b.do(chromedp.Navigate(s.link("alice", -time.Hour)))
	b.press("#invite button")
	b.waitForText("#confirmation", "still signed in")
	b.press("#sign-out button")
	b.do(chromedp.Navigate(s.link("alice", -time.Hour)))
	b.press("#invite button")
	b.waitForText("#problem", "expired")
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("location.href = %q", s.link("alice", time.Hour))))
	b.waitFor(`document.querySelector("#link").value`)
	b.press("#invite button")
	b.waitForText("#viewer", "alice")
}
