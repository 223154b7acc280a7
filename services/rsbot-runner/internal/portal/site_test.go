package portal

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/sim/discord"
	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/video"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/fleet"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/relay"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a portal on a real database and a real hub, beside a Discord stand-in.
type site struct {
	t       *testing.T
	url     string
	portal  *Portal
	store   *store.Store
	fleet   *fleet.Fleet
	db      *pgx.Conn
	discord *discord.Server
	log     logBuffer

	listener   *net.TCPListener
	discordURL string
	stop       func()
}

func newSite(t *testing.T, settings config.Settings) *site {
	t.Helper()
	database, hub := storetest.Database(t), hubtest.Start(t)
	s := &site{t: t, store: storetest.Open(t, database, storetest.Ring(t)), db: storetest.Connect(t, database), stop: func() {}}
	s.fleet = &fleet.Fleet{Store: s.store, Relay: relay.Relay{Conn: hub.Connect(bus.Identity{Service: "rsbot-runner"})}, AvatarsPerOwner: 5}
	serveTokens(t, hub)

	var err error
	s.listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { s.listener.Close() })
	s.url = "http://" + s.listener.Addr().String()

	app := withDiscord()
	s.discord = discord.New(discord.App{ClientID: app["DISCORD_CLIENT_ID"], ClientSecret: app["DISCORD_CLIENT_SECRET"], RedirectURI: s.url + discordReturnPath})
	server := httptest.NewServer(s.discord)
	t.Cleanup(server.Close)
	s.discordURL = server.URL

	s.restart(settings)
	return s
}

// restart runs a new portal at the same address, with any adjustments made first.
func (s *site) restart(settings config.Settings, adjust ...func(*Portal)) {
	s.t.Helper()
	s.stop()
	all := config.Settings{"RSBOT_ADDR": s.listener.Addr().String(), "DISCORD_URL": s.discordURL}
	maps.Copy(all, settings)
	ready := make(chan struct{})
	close(ready)
	portal, err := New(Config{Ready: ready, Settings: parseSettings(s.t, all), Fleet: s.fleet, Logger: slog.New(slog.NewTextHandler(&s.log, nil))})
	must(s.t, err)
	portal.recheck = 100 * time.Millisecond
	for _, change := range adjust {
		change(portal)
	}
	// Run closes its listener, so it gets a copy and the port stays ours.
	socket, err := s.listener.File()
	must(s.t, err)
	defer socket.Close()
	listener, err := net.FileListener(socket)
	must(s.t, err)
	s.portal = portal
	s.stop = hubtest.Go(s.t, func(ctx context.Context) error { return portal.Run(ctx, listener) })
}

const tightBurst = 3

// tightLimits do not recover while a test runs.
func tightLimits(p *Portal) {
	p.limits.changes = web.NewRateLimiter(tightBurst, time.Hour)
	p.limits.signIns = web.NewRateLimiter(tightBurst, time.Hour)
	p.limits.hiscores = web.NewRateLimiter(tightBurst, time.Hour)
	p.limits.feeds = web.NewConcurrencyLimiter(tightBurst, 2*tightBurst)
}

func (s *site) link(owner string, valid time.Duration) string {
	s.t.Helper()
	must(s.t, s.store.AddOwner(s.t.Context(), owner))
	secret, err := s.store.Invite(s.t.Context(), owner, valid)
	must(s.t, err)
	return setup.InviteURL(s.portal.url, secret)
}

func (s *site) operator(owner string) *visitor {
	s.t.Helper()
	v := s.signedIn(owner)
	must(s.t, s.store.SetOperator(s.t.Context(), store.Everyone, owner, true))
	return v
}

// serveTokens answers for the front, which a runner's tests may not import.
func serveTokens(t *testing.T, hub *hubtest.Hub) {
	conn := hub.Connect(bus.Identity{Service: wire.FrontService})
	var mu sync.Mutex
	tokensOf := map[string][]admin.Token{}
	must(t, admin.CreateOwnerToken.Serve(t.Context(), conn, func(_ context.Context, token admin.Token) (admin.NewToken, error) {
		mu.Lock()
		defer mu.Unlock()
		if slices.ContainsFunc(tokensOf[token.Owner], func(other admin.Token) bool { return other.Name == token.Name }) {
			return admin.NewToken{}, proto.Errorf(proto.Conflict, "you have a token of that name")
		}
		token.Created = time.Now()
		tokensOf[token.Owner] = append(tokensOf[token.Owner], token)
		return admin.NewToken{Secret: "wg_" + rand.Text()}, nil
	}))
	must(t, admin.ListOwnerTokens.Serve(t.Context(), conn, func(_ context.Context, asked admin.Token) (admin.Tokens, error) {
		mu.Lock()
		defer mu.Unlock()
		return admin.Tokens{Tokens: slices.Clone(tokensOf[asked.Owner])}, nil
	}))
	must(t, admin.RevokeOwnerToken.Serve(t.Context(), conn, func(_ context.Context, asked admin.Token) (admin.None, error) {
		mu.Lock()
		defer mu.Unlock()
		i := slices.IndexFunc(tokensOf[asked.Owner], func(token admin.Token) bool { return token.Name == asked.Name })
		if i < 0 {
			return admin.None{}, proto.Errorf(proto.NotFound, "you have no such token")
		}
		tokensOf[asked.Owner] = slices.Delete(tokensOf[asked.Owner], i, i+1)
		return admin.None{}, nil
	}))
	must(t, admin.RevokeOwner.Serve(t.Context(), conn, func(_ context.Context, asked admin.Token) (admin.None, error) {
		mu.Lock()
		defer mu.Unlock()
		delete(tokensOf, asked.Owner)
		return admin.None{}, nil
	}))
}

// camera answers as a runner whose pictures are a text. With none, its video is still starting.
func camera(picture string) relay.Handler {
	return func(_ context.Context, r relay.Request) (relay.Reply, error) {
		switch {
		case r.Method == relay.Sighting:
			return relay.Reply{}, proto.Errorf(proto.Unavailable, "not in the world")
		case r.Method == relay.Video && picture == "":
			return relay.Reply{}, video.ErrStarting
		}
		return relay.Reply{ContentType: "application/vnd.apple.mpegurl", Data: []byte(picture)}, nil
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func parseSettings(t *testing.T, values config.Settings) setup.PortalSettings {
	t.Helper()
	var settings setup.PortalSettings
	if err := values.Parse(&settings); err != nil {
		t.Fatal(err)
	}
	return settings
}
