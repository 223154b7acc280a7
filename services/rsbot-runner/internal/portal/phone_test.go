package portal

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const roundTrip = 300 * time.Millisecond

// phone is Chromium at a phone's width, on a slow network that can go dead.
type phone struct {
	browser
	site *site
	url  string
	// dead makes the network swallow everything, without closing a connection.
	dead atomic.Bool
	// posts counts the forms that have reached the portal.
	posts atomic.Int32
	// holdFor keeps back the answer to a form until posts has reached it.
	holdFor atomic.Int32
}

// lossyWriter drops what is written while the phone's network is dead.
type lossyWriter struct {
	http.ResponseWriter
	dead *atomic.Bool
}

func (w lossyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w lossyWriter) Write(p []byte) (int, error) {
	if w.dead.Load() {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}

func newPhone(t *testing.T) *phone {
	p := &phone{site: newSite(t, nil)}
	proxy := httputil.NewSingleHostReverseProxy(p.site.portal.url)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // The browser has given up on the request.
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Request.Method == http.MethodPost {
			p.posts.Add(1)
		}
		for {
			if err := pause.For(r.Request.Context(), roundTrip); err != nil || !p.dead.Load() && p.posts.Load() >= p.holdFor.Load() {
				return err
			}
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { proxy.ServeHTTP(lossyWriter{w, &p.dead}, r) }))
	t.Cleanup(server.Close)
	p.url, p.browser = server.URL, openBrowser(t)
	p.do(chromedp.EmulateViewport(390, 844))
	return p
}

func (p *phone) open(path string) { p.do(chromedp.Navigate(p.url + path)) }

func (p *phone) openInvitation(owner string) {
	p.open(strings.TrimPrefix(p.site.link(owner, time.Hour), p.site.url))
}

func (p *phone) signInAsAlice() {
	p.t.Helper()
	p.openInvitation("alice")
	p.press("#invite button")
}

func (p *phone) fill(selector, text string) {
	p.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`document.querySelector(%q).value = ""`, selector)), chromedp.SendKeys(chromedp.CSS(selector), text))
}

// doubleTap presses a button again 180 ms after the portal has answered the first press, but before that answer arrives.
func (p *phone) doubleTap(selector string) {
	p.t.Helper()
	p.holdFor.Store(p.posts.Load() + 2)
	p.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`{
		window.earlierPage = true;
		const button = document.querySelector(%q);
		button.click();
		setInterval(() => { if (!window.twice) button.click(); window.twice = true; }, 180);
	}`, selector)))
	p.waitFor(`!window.earlierPage`)
	if p.count(`document.querySelectorAll("#problem").length`) > 0 {
		p.t.Fatalf("a double tap on %s ended in an error: %s", selector, p.text("#problem"))
	}
}

// outlastDoubleTap waits until a tap on the same button no longer counts as the second of two.
func (p *phone) outlastDoubleTap() { time.Sleep(500 * time.Millisecond) }

func (p *phone) text(selector string) string {
	p.t.Helper()
	text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q).textContent`, selector)))
	must(p.t, err)
	return text
}

func (p *phone) waitForDirection(text string) {
	p.t.Helper()
	p.waitFor(fmt.Sprintf(`document.querySelector("#direction").value == %q`, text))
}

func (s *site) wantColumn(query string, want ...string) {
	s.t.Helper()
	if got := s.column(query); !slices.Equal(got, want) {
		s.t.Errorf("%s gives %q, want %q", query, got, want)
	}
}

func TestADoubleTapDoesNoHarm(t *testing.T) {
	p := newPhone(t)
	p.open("/account")
	p.openInvitation("alice")
	p.doubleTap("#invite button")
	p.waitForText("#owner", "alice") // This is the page that was wanted before signing in.

	p.fill("#anthropic-secret", madeUpKey)
	p.doubleTap("#credential-anthropic button")
	p.fill("#token-name", "laptop")
	p.doubleTap("#create-token button")
	secret := p.text("#token")
	p.do(chromedp.Reload())
	if again := p.text("#token"); again != secret || !strings.HasPrefix(secret, "wg_") {
		t.Errorf("the secret was %q, and after a reload %q", secret, again)
	}
	p.open("/account")
	p.doubleTap("#revoke-laptop button")
	p.waitForText("#confirmation", "Token revoked")

	p.open("/")
	p.fill("#name", "oakley")
	p.doubleTap("#create button")
	p.waitForText("#confirmation", "Avatar created")
	p.press("#delete")
	p.fill("input[name=confirm]", "oakley")
	p.doubleTap("main form button")
	p.waitForText("#confirmation", "Avatar deleted")

	p.open("/account#anthropic")
	p.press("[form=remove-anthropic]")
	p.site.wantColumn(`SELECT provider FROM credentials`, "anthropic")
	p.doubleTap("#confirm button")
	p.waitForText("#confirmation", "Credential removed")
	p.doubleTap("#sign-out button")
	p.waitForText("#confirmation", "signed out")
}

func TestATypedDirectionIsNeverLost(t *testing.T) {
	const saved = `SELECT direction FROM avatars`
	p, ctx := newPhone(t), t.Context()
	s := p.site
	must(t, s.play("alice", "oakley").Release(ctx))
	must(t, s.store.Enable(ctx, store.Everyone, "oakley", false))
	p.signInAsAlice()
	p.open("/avatars/oakley")
	// The video and the feed last as long as the page does.
	p.do(chromedp.Evaluate[chromedp.Void](`window.samePage = true`))

	p.fill("#direction", "Chop oaks")
	p.tap("#start button")
	p.waitForText("#status", "queued")
	s.wantColumn(saved, "Chop oaks")

	must(t, s.store.Direct(ctx, store.Everyone, "oakley", "Fish"))
	p.waitForDirection("Fish")
	p.fill("#direction", "Mine")
	must(t, s.store.Direct(ctx, store.Everyone, "oakley", "Cook"))
	p.tap("#direct button")
	p.waitForText("#newer-direction", "Cook")
	p.waitForDirection("Mine")
	s.wantColumn(saved, "Cook")
	p.outlastDoubleTap()
	p.tap("#direct button")
	p.waitForText("#direct #confirmation", "Direction saved")
	s.wantColumn(saved, "Mine")
	must(t, s.store.Direct(ctx, store.Everyone, "oakley", "Rest"))
	p.waitForDirection("Rest")
	p.waitFor(`window.samePage && !document.querySelector("#confirmation")`)

	p.fill("#direction", "Smith")
	must(t, s.store.DeleteSessionsOf(ctx, "alice"))
	p.waitForText("#connection", "signed out")
	p.waitFor(`!document.querySelector("#status .state").checkVisibility({ visibilityProperty: true })`)
	p.tap("#direct button")
	p.waitForText("#direct-answer", "not saved yet")
	p.press("#connection a")
	p.signInAsAlice()
	p.waitForDirection("Smith")
	p.waitForText("#direct-answer", "not saved yet")
}

func TestNoTapOnAnAvatarsPageIsLostOrDoubled(t *testing.T) {
	const saved = `SELECT direction || ' ' || enabled FROM avatars`
	p, ctx := newPhone(t), t.Context()
	s := p.site
	must(t, s.play("alice", "oakley").Release(ctx))
	must(t, s.store.Enable(ctx, store.Everyone, "oakley", false))
	p.signInAsAlice()
	p.open("/avatars/oakley")

	// Start is pressed while the direction is on its way.
	p.fill("#direction", "Chop")
	p.holdFor.Store(p.posts.Load() + 2)
	p.tap("#direct button")
	p.tap("#start button")
	p.holdFor.Store(0)
	p.waitForText("#status", "queued")
	s.wantColumn(saved, "Chop true")

	// The owner has signed in again in another tab, so the page's token is an old one.
	p.do(chromedp.Evaluate[chromedp.Void](`document.querySelector("#direct [name=csrf]").value = "OLD"`))
	p.fill("#direction", "Fish")
	p.tap("#direct button")
	testenv.Eventually(t, "the direction is saved", func() bool { return s.column(saved)[0] == "Fish true" })
	p.waitForText("#direct #confirmation", "Direction saved")

	// A refusal stays on the page after the feed has connected again.
	s.restart(nil, func(portal *Portal) { portal.limits.changes = web.NewRateLimiter(0, time.Hour) })
	p.fill("#direction", "Mine")
	p.waitFor(`!document.querySelector("#confirmation")`)
	p.tap("#direct button")
	p.waitForText("#direct-answer", "too many requests")
	p.waitForText("#feed-state", "Live")
	p.waitForText("#direct-answer", "too many requests")
}

func TestADoubleTapOnStartDoesNotReachStop(t *testing.T) {
	s, b := newSite(t, nil), openBrowser(t)
	must(t, s.play("alice", "oakley").Release(t.Context()))
	must(t, s.store.Enable(t.Context(), store.Everyone, "oakley", false))
	b.do(chromedp.Navigate(s.link("alice", time.Hour)))
	b.press("#invite button")
	b.do(chromedp.Navigate(s.url + "/avatars/oakley"))
	// The taps are dated 180 ms apart, however long this machine takes to answer the first.
	b.do(chromedp.Evaluate[chromedp.Void](`{
		const tap = (id, timeStamp) => document.getElementById(id).dispatchEvent(
			Object.defineProperty(new Event("submit", { bubbles: true, cancelable: true }), "timeStamp", { value: timeStamp }));
		document.addEventListener("sent", () => { tap("stop", 180); window.tappedTwice = true; }, { once: true });
		tap("start", 0);
	}`))
	b.waitFor(`window.tappedTwice`)
	b.tap("#direct button") // Forms are sent in order, so a Stop would come before this one.
	b.waitForText("#confirmation", "Direction saved")
	s.wantColumn(`SELECT enabled::text FROM avatars`, "true")
}

func TestWithoutScriptsATypedDirectionIsGivenBack(t *testing.T) {
	s := newSite(t, nil)
	s.play("alice", "oakley")
	v := s.signedIn("alice")
	v.want(v.post("/avatars/oakley/direction", "direction", "Mine", "was", "another"), http.StatusConflict, "changed elsewhere", ">Mine</textarea>")
	must(t, s.store.DeleteSessionsOf(t.Context(), "alice"))
	v.want(v.post("/avatars/oakley/direction", "direction", "Smith"), http.StatusUnauthorized, ">Smith</textarea>")
}

func TestEachBannerLeadsToItsFix(t *testing.T) {
	p, ctx := newPhone(t), t.Context()
	s := p.site
	must(t, s.play("alice", "oakley").Fail(ctx, "the provider does not know the model", avatar.FixModel))
	must(t, s.play("alice", "ash").Fail(ctx, "the provider refused the credential", avatar.FixCredential))
	p.signInAsAlice()

	p.press("#avatar-oakley p a")
	p.fill("#model", "no good")
	p.press("#change-model button")
	p.waitFor(`document.querySelector("#change-model #problem") && document.querySelector("#model").value == "no good"`)
	p.open("/avatars/oakley/model") // This is the address that the refused form left in the browser.
	p.do(chromedp.SetValue(chromedp.CSS("#setup"), "claude-code/anthropic"))
	p.fill("#model", "claude-sonnet-4-5")
	p.press("#change-model button")
	p.waitForText("#status", "Claude Code · claude-sonnet-4-5")

	p.open("/avatars/ash")
	p.press("#reason a")
	p.waitForText("#anthropic[open] summary", "Refused")
	p.fill("#anthropic-secret", madeUpKey+"2")
	p.press("#credential-anthropic button")
	p.waitForText("#anthropic summary", "Saved")
	p.open("/")
	p.waitForText("#avatar-ash", "has been replaced since")

	must(t, s.store.RemoveCredential(ctx, store.Everyone, "alice", avatar.Anthropic))
	p.open("/avatars/ash")
	p.tap("#start button")
	p.waitForText("#power-answer", "no Anthropic API key")
	p.press("#power-answer a")
	p.waitFor(`document.querySelector("#anthropic[open]")`)
}

func TestAnOpenPageStaysTrue(t *testing.T) {
	p, ctx := newPhone(t), t.Context()
	s := p.site
	claim := s.play("alice", "oakley")
	s.operator("alice")
	p.signInAsAlice()
	for _, path := range []string{"/", "/operator"} {
		must(t, claim.SetStatus(ctx, avatar.Status{State: avatar.Playing}))
		p.open(path)
		must(t, claim.SetStatus(ctx, avatar.Status{State: avatar.Waiting, Reason: "the world is down"}))
		p.waitForText("[data-refresh]", "the world is down")
	}
	s.offer(claim, "chop()")
	p.waitForText("#reviews", "chop-trees")
	s.column(`ALTER TABLE scripts RENAME TO gone`)
	p.waitForText("#connection:not([hidden])", "out of date")
	s.column(`ALTER TABLE gone RENAME TO scripts`)

	p.open("/avatars/oakley")
	p.waitForText("#feed-state", "Live")
	must(t, claim.SaveFiles(ctx, 1, map[string][]byte{workspace.LabLogFile: []byte("Willows are quicker.")}))
	p.waitForText("#notes", "Willows are quicker.")

	p.dead.Store(true)
	p.waitForText("#connection:not([hidden])", "cannot be reached")
	p.dead.Store(false)
	p.waitFor(`document.querySelector("#connection").hidden`)

	must(t, claim.Release(ctx))
	must(t, s.fleet.Delete(ctx, store.Everyone, "oakley"))
	p.waitForText("#connection", "has been deleted")
}
