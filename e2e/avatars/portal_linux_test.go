package avatars

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/discord"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/testenv"
)

const adaID = "234567890123456789"

// publish puts the portal behind HTTPS, with a Discord where Ada is logged in.
func (s site) publish() (portalURL, discordURL string) {
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(must(url.Parse(s.portal())))
			r.SetXForwarded()
			r.Out.Host = r.In.Host
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	s.T.Cleanup(proxy.Close)
	app := discord.App{ClientID: "123456789012345678", ClientSecret: "made-up", RedirectURI: proxy.URL + "/auth/discord/callback"}
	accounts := discord.New(app)
	accounts.LogIn(discord.User{ID: adaID, Username: "ada"})
	server := httptest.NewServer(accounts)
	s.T.Cleanup(server.Close)
	s.Env["RSBOT_PUBLIC_URL"], s.Env["DISCORD_URL"], s.Env["DISCORD_OPERATORS"] = proxy.URL, server.URL, adaID
	s.Env["DISCORD_CLIENT_ID"], s.Env["DISCORD_CLIENT_SECRET"] = app.ClientID, app.ClientSecret
	return proxy.URL, server.URL
}

// secondRunner returns the settings of a runner that shares this site's hub, private database and key.
func (s site) secondRunner() site {
	data := filepath.Join(s.Env["WAYGATE_DATA"], "rsbot")
	short := must(os.MkdirTemp("", "pg")) // a socket's path is limited
	s.T.Cleanup(func() { _ = os.RemoveAll(short) })
	must(0, os.Symlink(filepath.Join(data, "live", "postgres", "cluster"), filepath.Join(short, "db")))
	return site{s.Joined("rsbot-runner").With(map[string]string{
		"DATABASE_URL": "postgres://waygate@/postgres?host=" + filepath.Join(short, "db"), "RSBOT_KEY_FILE": filepath.Join(data, "keys.json"),
		"RSBOT_ADDR": testenv.FreeAddr(s.T),
	})}
}

// The portal is on a runner that plays nothing, so the feed and the video come over the hub.
func TestAnOwnerUsesThePortalThroughHTTPS(t *testing.T) {
	t.Parallel()
	s := newSite(t, "opencode", "chromium", "ffmpeg")
	world, m := s.simulate(200*time.Millisecond), newMind(s)
	portal, discordURL := s.publish()
	s.with(map[string]string{"RSBOT_MAX_AVATARS": "0"}).up()
	player := s.secondRunner().Start("rsbot-runner")

	b := harness.OpenChromium(t, portal, discordURL)
	b.Emulate(390, 844, "light")
	b.Load(200, navigate(portal+"/"))
	b.Load(200, harness.Click("#discord"))
	b.Load(200, harness.Click("#authorize"))
	b.Load(200, harness.Click("#add-credential"))
	b.Load(200, fill("#anthropic-secret", model.Key), harness.Click("#credential-anthropic button"))
	if page := harness.Evaluate[string](b, "document.documentElement.outerHTML"); strings.Contains(page, model.Key) {
		t.Error("the key is shown again")
	}
	b.Load(200, navigate(portal+"/"))
	b.Load(200, fill("#name", "alder"), chromedp.SetValue(chromedp.CSS("#setup"), "opencode/anthropic"), harness.Click("#create button"))
	b.Do(fill("#direction", "Gather <b>wood</b>."), harness.Click("#start button"))

	m.prompted("Choose a new goal", "Gather <b>wood</b>.")
	b.WaitForText("#status .state", "laying")
	harness.Contains(t, m.execute(`return await bot.chopTree()`), "Chopped Tree")
	b.WaitForText("#feed .entry", "Chopped Tree")
	b.Do(harness.Click("#watch"))
	m.shell(`printf '// Chops a tree.\nawait bot.chopTree();\n' > bots/alder/offered-skills/chop.ts`)
	world.Say("Mallory", "nice axe")
	b.WaitForText("#feed .heard", "ice axe")
	awaitFrames(b)
	b.Do(fill("#direction", " And sell it."), harness.Click("#direct button"))
	b.WaitForText("#confirmation", "Direction saved")
	awaitFrames(b)
	pauseVideo(b, player)
	harness.Contains(t, m.execute(`return await bot.chopTree()`), "Chopped Tree")
	m.Say("GOAL: Cut <i>ten</i> logs\nSTATUS: continue")
	b.WaitForText("#goals", "Cut <i>ten</i> logs")

	reloadUntil(b, portal+"/operator", "#reviews a", "chop.ts")
	b.Load(200, harness.Click("#reviews a"))
	harness.Contains(t, b.Text("#script"), "await bot.chopTree();")
	b.Load(200, harness.Click("#approve button"))
	m.prompted("Continue")
	harness.Contains(t, m.shell(`until cat skills/library/alder-chop.ts; do sleep 0.5; done`), "// Chops a tree.")

	b.Load(200, navigate(portal+"/avatars/alder"))
	b.Do(harness.Click("#stop button"))
	b.WaitForText("#status .state", "topped")
	reloadUntil(b, portal+"/hiscores?skill=Woodcutting", "#hiscores", "1,250")
	harness.Contains(t, b.Text("#hiscores"), "alder")

	harness.Contains(t, s.await("/approve", "hub_audit_log"), "portal:discord-"+adaID)
	useOwnToken(t, s, b, portal)
}

func useOwnToken(t *testing.T, s site, b *harness.Tab, portal string) {
	s.Waygate("call", "rsbot_create_avatar", "avatar=birch")
	b.Load(200, navigate(portal+"/account"))
	if harness.Contains(t, b.Text("#tokens"), "does not use tokens yet"); b.Text("#create-token button") != "" {
		t.Error("a form is offered that cannot work")
	}
	s.Waygate("token", "create", "first", "--role", "admin")
	b.Load(200, navigate(portal+"/account"))
	b.Load(200, fill("#token-name", "laptop"), harness.Click("#create-token button"))
	ada := s.With(map[string]string{"WAYGATE_URL": s.URL(""), "WAYGATE_TOKEN": b.Text("#token"), "WAYGATE_DATA": t.TempDir()})

	if own := ada.Waygate("call", "rsbot_list_avatars"); !strings.Contains(own, "alder") || strings.Contains(own, "birch") {
		t.Errorf("Ada's token lists %s", own)
	}
	ada.Fails([]string{"not_found"}, "waygate", "call", "rsbot_avatar_status", "avatar=birch")
	b.Load(200, navigate(portal+"/account"))
	b.Load(200, harness.Click("#revoke-laptop button"))
	ada.Fails([]string{"token"}, "waygate", "call", "rsbot_list_avatars")
}

func reloadUntil(b *harness.Tab, page, selector, want string) {
	b.T.Helper()
	slowly(b.T, fmt.Sprintf("%s shows %q", page, want), func() bool {
		b.Load(200, navigate(page))
		return strings.Contains(b.Text(selector), want)
	})
}
