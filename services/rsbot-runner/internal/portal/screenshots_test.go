package portal

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

var screenshotDir = flag.String("screenshots", "", "save pictures of every page in this `folder`")

func TestTakeScreenshots(t *testing.T) {
	if *screenshotDir == "" {
		t.Skip("needs -screenshots")
	}
	s := newSite(t, withDiscord())
	b := openBrowser(t)
	visit := func(name, address string) {
		b.do(chromedp.Navigate(address))
		b.photograph(name)
	}
	visit("sign-in", s.url)
	visit("invite", s.link("sam", time.Hour))
	b.press("#invite button")
	b.photograph("newcomer")

	s.live(s.play("sam", "oakley"), "")
	waiting := s.play("sam", "ash")
	s.score(waiting, 5200)
	must(t, waiting.SetStatus(t.Context(), avatar.Status{State: avatar.Waiting, Reason: "plan limit", Resumes: time.Now().Add(time.Hour)}))
	s.signedInWithDiscord(listed)
	fernhill := s.play("discord-"+listed.ID, "fernhill")
	s.live(fernhill, "")
	s.operator("sam")
	s.column(`UPDATE goals SET started = started - (6 - id % 6) % 6 * interval '97 minutes' - interval '8 minutes',
		ended = ended - (5 - id % 6) * interval '97 minutes' - interval '8 minutes' RETURNING ''`)
	script, _ := s.newestScript()
	must(t, storetest.Decide(t.Context(), s.store, store.Everyone, script, store.Approved))
	_, err := fernhill.Offer(t.Context(), script.Name, script.Summary, strings.Replace(chopScript, "28", "27", 1))
	must(t, err)
	_, changed := s.newestScript()
	for name, path := range map[string]string{
		"avatars": "/", "avatar": "/avatars/oakley", "waiting": "/avatars/ash", "delete": "/avatars/ash/delete", "library": "/library",
		"script": fmt.Sprint("/library/", script.ID-1), "operator": "/operator", "hiscores": "/hiscores", "missing": "/missing", "changed": changed,
	} {
		visit(name, s.url+path)
	}
	b.do(chromedp.Navigate(s.url+"/account"), chromedp.SendKeys(chromedp.CSS("#token-name"), "laptop"))
	b.press("#create-token button")
	b.photograph("token")
	b.do(chromedp.Navigate(s.url+"/account"), chromedp.SendKeys(chromedp.CSS("#dollars"), "x"))
	b.press("#budget button")
	b.do(chromedp.Click(chromedp.CSS("#openai summary")))
	b.photograph("account")
}

func (b browser) photograph(name string) {
	b.t.Helper()
	for _, look := range []struct {
		device, scheme string
		width          int64
	}{{"phone", "dark", 390}, {"desktop", "light", 1200}} {
		b.do(chromedp.EmulateViewport(look.width, 700))
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		must(b.t, err)
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(*screenshotDir, name+"-"+look.device+".png"), picture, 0o644))
	}
}
