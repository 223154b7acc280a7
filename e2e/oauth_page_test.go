package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"golang.org/x/oauth2"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/testenv"
)

// tapper returns a function that taps where an element is now, whatever page is there by then. count is 2 for a double tap's second.
func (b *tab) tapper(selector string) func(count int) {
	b.T.Helper()
	at := harness.Evaluate[[2]float64](b.Tab, fmt.Sprintf(`(() => {
	  const element = document.querySelector(%q);
	  element.scrollIntoView({block: "center"});
	  const box = element.getBoundingClientRect();
	  return [box.x + box.width / 2, box.y + box.height / 2];
	})()`, selector))
	return func(count int) { b.Do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(count))) }
}

func (b *tab) doubleTap(selector string) {
	b.T.Helper()
	tap := b.tapper(selector)
	tap(1)
	tap(2)
}

func TestAPhoneSignsInAndConnectsAnAppInABrowser(t *testing.T) {
	// The app's callback waits to be released, and then goes on to a third origin, as Claude's does.
	last := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html><h1>Back in the app</h1>") }))
	t.Cleanup(last.Close)
	answers, release := make(chan url.Values, 10), make(chan struct{}, 10)
	callback := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("the callback got a %s", r.Method)
		}
		answers <- r.URL.Query()
		select {
		case <-release:
			http.Redirect(w, r, last.URL+"/done", http.StatusFound)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(callback.Close)

	s := newPublicSite(t).with(startMinecraft(t).Settings())
	phone := &tab{harness.OpenChromium(t, s.URL(""), callback.URL, last.URL)}
	look := func(name string) {
		phone.checkLooks(name)
		phone.Emulate(360, 740, "light")
	}
	s.Up()
	app, verifier := s.registerApp("<b>Claude</b> "+strings.Repeat("W", 60), callback.URL+"/callback"), oauth2.GenerateVerifier()
	authorize := chromedp.Navigate(app.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)))

	phone.Load(http.StatusUnauthorized, authorize)
	harness.Contains(t, phone.Text("main"), "waygate login")
	phone.Load(http.StatusOK, chromedp.Navigate(s.Waygate("login", "--role", "admin")))
	look("login-link")
	phone.doubleTap("#sign-in")
	phone.WaitForText("h1", "Connect <b>Claude</b>")
	look("consent")
	harness.Contains(t, phone.Text("form"), "this device", "The app chose its own name", "Minecraft", "admin")

	decide := func(button string) url.Values {
		t.Helper()
		tap := phone.tapper(button)
		tap(1)
		answer := testenv.Receive(t, "the callback", answers)
		tap(2)
		tap(1) // This is an impatient third tap.
		release <- struct{}{}
		phone.WaitForText("h1", "Back in the app")
		if len(answers) > 0 || answer.Get("state") != "state" || answer.Get("iss") != s.URL("") {
			t.Errorf("%s gave %v, and %d more answers", button, answer, len(answers))
		}
		return answer
	}
	if answer := decide("#deny"); answer.Get("error") != "access_denied" || answer.Has("code") {
		t.Errorf("denying gave %v", answer)
	}
	phone.Load(http.StatusOK, authorize)
	phone.Do(harness.Click("[value=write]"), harness.Click("[value=osrs]"))
	token, err := app.Exchange(t.Context(), decide("#allow").Get("code"), oauth2.VerifierOption(verifier))
	check(t, err)
	s.rawClient(token.AccessToken)
	other := s.connectApp()

	phone.Load(http.StatusOK, chromedp.Navigate(s.URL("/")))
	harness.Contains(t, phone.Text("#apps"), "<b>Claude</b>", "write", "Minecraft", "Last used just now", "app@operator", s.URL("/mcp"))
	const claude = "#apps [id^=app-b-claude] "
	phone.Do(harness.Click(claude + "summary"))
	look("apps")
	harness.Evaluate[string](phone.Tab, `document.body.id = "before"`)
	phone.doubleTap(claude + "button")
	phone.WaitForText("body:not(#before) #apps", "app@operator")
	if status, _ := s.Get("/mcp", bearer(token.AccessToken)...); status != http.StatusUnauthorized {
		t.Errorf("the revoked app gets %d", status)
	}
	s.rawClient(other)

	phone.doubleTap("#sign-out")
	phone.WaitForText("h1", "Sign in")
	if list := s.Waygate("token", "list"); strings.Contains(list, "browser@operator") || strings.Contains(list, "claude") {
		t.Errorf("after revoking and signing out, the tokens are:\n%s", list)
	}
}
