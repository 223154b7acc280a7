// Package portal is the web site where owners direct and watch their avatars.
//
// routes.go lists every route, and admits each request: it checks the session, the form and the rate limit. A
// handler then reads the store or calls the fleet, within the viewer's store.Scope, and renders a page from
// templates. Sessions, CSRF checks, rate limits and headers come from internal/web.
package portal

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/fleet"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	// answerTimeout leaves time for an avatar to stop, or for a browser to load the game.
	answerTimeout   = 2 * time.Minute
	shutdownTimeout = 5 * time.Second
	maxFormBytes    = 128 << 10
	// pageSources is what a page may load: its own files, its video, and a chart as a data URL.
	pageSources = "script-src 'self'; style-src 'self'; img-src 'self' data:; media-src 'self' blob:"
)

// Config is what a portal needs.
type Config struct {
	Settings setup.PortalSettings
	Fleet    *fleet.Fleet
	// Ready is closed once the database can be used. Until then every request gets a 503, so that no visitor hangs.
	Ready  <-chan struct{}
	Logger *slog.Logger
}

// Portal is the web site, as an http.Handler. Any number of portals may share one database.
type Portal struct {
	settings setup.PortalSettings
	url      *url.URL
	fleet    *fleet.Fleet
	store    *store.Store
	logger   *slog.Logger
	ready    <-chan struct{}

	mux      *http.ServeMux
	forms    web.Forms
	sessions web.Sessions[store.Session]
	// discord is nil unless it is set up.
	discord *discordClient
	// listApplied is true once every owner has been checked against the allow-list. Only enforceAllowList uses it.
	listApplied bool
	repeats     repeats

	limits       limits
	proxies      web.TrustedProxies
	proxyWarning sync.Once
	// recheck is how often owners' access is checked, and how often an idle feed looks at its avatar.
	recheck time.Duration
}

// New returns a portal, or what is wrong with its settings.
func New(config Config) (*Portal, error) {
	if err := config.Settings.Check(); err != nil {
		return nil, err
	}
	p := &Portal{
		settings: config.Settings, fleet: config.Fleet, store: config.Fleet.Store, logger: config.Logger, ready: config.Ready,
		mux: http.NewServeMux(), forms: web.Forms{MaxBytes: maxFormBytes}, limits: newLimits(), recheck: 2 * time.Second,
	}
	// These cannot fail, because Settings.Check has already called both.
	p.url, _ = config.Settings.URL()
	p.proxies, _ = config.Settings.Proxies()
	if err := p.forms.Origins.AddTrustedOrigin(p.url.String()); err != nil {
		return nil, err
	}
	p.sessions = web.Sessions[store.Session]{Store: p.store, Cookie: p.cookie("waygate_portal")}
	if app := config.Settings.Discord; app.Enabled() {
		p.discord = newDiscordClient(app, p.url.String()+discordReturnPath)
	}
	for _, route := range p.routes() {
		p.mux.Handle(route.pattern, p.wrap(route))
	}
	return p, nil
}

// ServeHTTP implements http.Handler.
func (p *Portal) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	web.SetHeaders(w.Header())
	web.SetPageHeaders(w.Header(), pageSources)
	if p.url.Scheme == "https" {
		w.Header().Set("Strict-Transport-Security", "max-age=31536000")
	}
	if !p.knowsHost(r.Host) && r.URL.Path != healthPath {
		http.Error(w, "The portal does not answer to this host name. If it should, set RSBOT_PUBLIC_URL.", http.StatusMisdirectedRequest)
		return
	}
	select {
	case <-p.ready:
		p.mux.ServeHTTP(w, r)
	default:
		w.Header().Set("Retry-After", "5")
		http.Error(w, "The avatars' database is not ready. Try again shortly.", http.StatusServiceUnavailable)
	}
}

// Run serves on the listener until ctx ends, which also ends the open feeds.
// Meanwhile it shuts out whoever has lost their access.
func (p *Portal) Run(ctx context.Context, listener net.Listener) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := &http.Server{
		Handler:           p,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(p.logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      answerTimeout + 30*time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
	}
	background.Go(func() {
		select {
		case <-p.ready:
			p.runChores(ctx)
		case <-ctx.Done():
		}
	})
	background.Go(func() {
		<-ctx.Done()
		web.Shutdown(server, shutdownTimeout)
	})
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// knowsHost reports whether a Host header names this portal, which defeats DNS rebinding. Loopback names pass,
// since some proxies put their target there.
func (p *Portal) knowsHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, p.url.Hostname()) || config.IsLoopback(name)
}
