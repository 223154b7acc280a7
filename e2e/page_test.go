package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/testenv"
)

var screenshotDir = flag.String("screenshots", "", "save pictures of the status page in this `folder`")

// faintText lists the texts whose contrast is below WCAG's 4.5 to 1.
const faintText = `(() => {
  const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map(v => v / 255)
    .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  const ground = (e) => {
    const colour = getComputedStyle(e).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? ground(e.parentElement) : colour;
  };
  return [...document.body.querySelectorAll("*")]
    .filter(e => e.checkVisibility() && !e.children.length && e.textContent.trim())
    .filter(e => Math.abs(Math.log(luminance(getComputedStyle(e).color) / luminance(ground(e)))) < Math.log(4.5))
    .map(e => e.textContent);
})()`

// checkLooks shows the open page on a phone and a desktop, light and dark.
func (b *tab) checkLooks(name string) {
	b.T.Helper()
	grounds := map[string]bool{}
	for device, width := range map[string]int64{"phone": 360, "desktop": 1280} {
		for _, scheme := range []string{"light", "dark"} {
			look := name + "-" + device + "-" + scheme
			b.Emulate(width, 800, scheme)
			if needed := harness.Evaluate[int64](b.Tab, `document.documentElement.scrollWidth`); needed > width {
				b.T.Errorf("%s: the page is %d pixels wide on a screen of %d", look, needed, width)
			}
			if faint := harness.Evaluate[[]string](b.Tab, faintText); len(faint) > 0 {
				b.T.Errorf("%s: these are hard to read: %q", look, faint)
			}
			grounds[harness.Evaluate[string](b.Tab, `getComputedStyle(document.body).backgroundColor`)] = true
			b.photograph(look)
		}
	}
	if len(grounds) != 2 {
		b.T.Errorf("%s: the backgrounds are %v, want one for each scheme", name, grounds)
	}
}

func (b *tab) photograph(name string) {
	b.T.Helper()
	if *screenshotDir == "" {
		return
	}
	picture, err := chromedp.Run(b.Ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshotDir, name+".png"), picture, 0o644)
	}
	if err != nil {
		b.T.Fatal(err)
	}
}

func TestTheStatusPageShowsTheDemo(t *testing.T) {
	s := newSite(t)
	page := openChromium(s)
	startDemo(s)
	page.Load(http.StatusOK, chromedp.Navigate(s.URL("/")))
	harness.Contains(t, page.Text(".notice"), "This is a demo")
	page.WaitForText("h1", "Everything is ready")
	harness.Contains(t, page.Text("#spokes"), "mc-rcon", "osrs-state", "mcp-front")

	// The page follows the games by itself, and keeps open what was opened.
	page.Do(harness.Click("#tool-mc_run_command summary"))
	before := page.Text("#events .fields")
	testenv.Eventually(t, "there are new events", func() bool { return page.Text("#events .fields") != before })
	harness.Contains(t, page.Text("#tool-mc_run_command"), "console command")
	page.Do(harness.Click("#tool-mc_run_command summary"))
	if *screenshotDir != "" {
		page.WaitForText("#events", "Patch ready") // by now both games are in view
	}
	page.checkLooks("demo")

	for _, permission := range []string{"clipboard-read", "clipboard-write"} {
		grant := browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: permission}, Setting: browser.PermissionSettingGranted}
		if _, err := chromedp.CallBrowser(page.Ctx, browser.SetPermission, grant); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := page.copyConfig("claude-code"), "claude mcp add --transport http waygate "+s.URL("/mcp"); got != want {
		t.Errorf("copied %q, want %q", got, want)
	}
	sameJSON(t, page.copyConfig("vs-code"), `{"servers": {"waygate": {"type": "http", "url": %q}}}`, s.URL("/mcp"))
	sameJSON(t, page.copyConfig("cursor"), `{"mcpServers": {"waygate": {"url": %q}}}`, s.URL("/mcp"))

	// Over plain HTTP from another machine, a browser has no clipboard API.
	harness.Evaluate[chromedp.Void](page.Tab, `navigator.clipboard.writeText = undefined`)
	harness.Contains(t, desktopTools(t, page.copyConfig("claude-desktop")), "mc_run_command", "osrs_whats_next")
}

// copyConfig opens a client's tab, and returns what its button puts on the clipboard.
func (b *tab) copyConfig(client string) string {
	b.T.Helper()
	label := "label[for=" + client + "]"
	b.Do(harness.Click(label), harness.Click(label+" + .panel .copy"))
	var copied string
	testenv.Eventually(b.T, "the clipboard has what is shown", func() bool {
		copied = harness.Evaluate[string](b.Tab, `navigator.clipboard.readText()`)
		return strings.TrimSpace(copied) == b.Text("pre")
	})
	return copied
}

func sameJSON(t *testing.T, got, wantFormat string, args ...any) {
	t.Helper()
	var gotValue, wantValue any
	if err := errors.Join(json.Unmarshal([]byte(got), &gotValue), json.Unmarshal(fmt.Appendf(nil, wantFormat, args...), &wantValue)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(wantValue, gotValue); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// desktopTools does with a configuration what Claude Desktop would, on a computer of its own.
func desktopTools(t *testing.T, config string) string {
	t.Helper()
	var file struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	if err := json.Unmarshal([]byte(config), &file); err != nil {
		t.Fatal(err)
	}
	server := file.MCPServers["waygate"]
	computer := newSite(t).with(server.Env)
	client := connect(t, &mcp.CommandTransport{Command: computer.Command(server.Command, server.Args...)}, "")
	if computer.Running() {
		t.Error("the configuration started another Waygate")
	}
	return strings.Join(client.toolNames(), " ")
}

func (b *tab) signIn(token string, want int) {
	b.T.Helper()
	b.Do(chromedp.SendKeys(chromedp.CSS("#token"), token))
	b.Load(want, harness.Click("button.primary"))
}

func TestSigningInAndOutInABrowser(t *testing.T) {
	server := startMinecraft(t)
	if err := server.KeepTerrain(); err != nil {
		t.Fatal(err)
	}
	s := newSite(t).with(server.Settings())
	page := openChromium(s)
	waygate := s.Up()
	token := s.Waygate("token", "create", "phone", "--role", "read")

	page.Load(http.StatusUnauthorized, chromedp.Navigate(s.URL("/")))
	page.signIn("wg_wrong", http.StatusUnauthorized)
	harness.Contains(t, page.Text("[role=alert]"), "wrong or was revoked")
	page.checkLooks("sign-in")
	page.signIn(token, http.StatusOK)
	harness.Contains(t, page.Text("header"), "phone", "read")
	harness.Contains(t, page.Text("#spokes"), "Needs setup", "Next step", "No account has been seen yet")
	if strings.Contains(harness.Evaluate[string](page.Tab, `document.cookie + document.documentElement.outerHTML`), "wg_") {
		t.Error("the page can read a token")
	}
	if status := harness.Evaluate[int](page.Tab, `fetch("/mcp", {method: "POST"}).then(response => response.status)`); status != http.StatusUnauthorized {
		t.Errorf("the cookie got the status %d from /mcp", status)
	}

	const bearer = `"headers": {"Authorization": "Bearer YOUR_TOKEN"}`
	harness.Contains(t, page.Text("pre"), `--header "Authorization: Bearer YOUR_TOKEN"`)
	page.Do(harness.Click("label[for=cursor]"))
	sameJSON(t, page.Text("pre"), `{"mcpServers": {"waygate": {"url": %q, %s}}}`, s.URL("/mcp"), bearer)
	page.Do(harness.Click("label[for=vs-code]"))
	sameJSON(t, page.Text("pre"), `{"servers": {"waygate": {"type": "http", "url": %q, %s}}}`, s.URL("/mcp"), bearer)
	page.Do(harness.Click("label[for=claude-desktop]"))
	harness.Contains(t, desktopTools(t, strings.Replace(page.Text("pre"), "YOUR_TOKEN", token, 1)), "mc_server_status")

	const markup = `<b id="chat">hi</b> &amp; "bye"`
	joinOnceFollowed(s, server, "Alex")
	server.Chat("Alex", strings.Repeat("w", 250))
	server.Chat("Alex", markup)
	page.WaitForText("#events", markup)
	if harness.Evaluate[bool](page.Tab, `document.getElementById("chat") !== null`) {
		t.Error("a player's text became markup")
	}
	page.WaitForText("h1", "Up and running")
	server.Stop()
	page.WaitForText("#spokes", "Degraded")
	page.checkLooks("trouble")

	// An open page says when it is out of date, and a sign-in outlasts a restart.
	waygate.Stop()
	page.WaitForText("#stale", "not answering")
	s.Up()
	page.Load(http.StatusOK, chromedp.Reload())

	page.Load(http.StatusUnauthorized, harness.Click("#sign-out"))
	page.signIn(token, http.StatusOK)
	s.Waygate("token", "revoke", "phone")
	page.WaitForText("[role=alert]", "its token was revoked")
}
