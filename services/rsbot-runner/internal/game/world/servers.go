package world

import (
	"cmp"
	"context"
	"net"
	"path/filepath"
	"strconv"

	"github.com/waygate/waygate/services/rsbot-runner/internal/game/rssdk"
)

const loopback = "127.0.0.1"

// Ports are where a supervised world listens. Zero means rs-sdk's default.
type Ports struct {
	Web, Game, Metrics  int
	Login, LoginMetrics int
	Friend              int
	// Gateway must keep its default for live video: the engine relays the botclient to that port.
	Gateway int
}

func (p Ports) orDefaults() Ports {
	return Ports{
		Web: cmp.Or(p.Web, 8888), Game: cmp.Or(p.Game, 43594), Metrics: cmp.Or(p.Metrics, 8898),
		Login: cmp.Or(p.Login, 43500), LoginMetrics: cmp.Or(p.LoginMetrics, 8899),
		Friend: cmp.Or(p.Friend, 45099), Gateway: cmp.Or(p.Gateway, 7780),
	}
}

func local(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// These are the servers' names. The preloaded scripts depend on the first two.
const (
	engine  = "engine"
	login   = "login"
	gateway = "gateway"
	friend  = "friend"
)

// server describes one of the world's processes.
type server struct {
	name, dir, entry string
	// ports are all the ports that the server listens on. It is ready only once it listens on the
	// first.
	ports []int
	// metrics is the port to give it for its metrics, if it has any.
	metrics int
	// needsLogin holds it back until the login server listens.
	needsLogin bool
	// probe, if set, tells a working process from a hung one.
	probe func(context.Context) error
}

// servers lists the processes in the order in which they stop. The engine comes first, because it hands its
// players to the login server, which writes the saves.
func (w *World) servers() []server {
	ports, address := w.config.Ports, w.Address()
	return []server{
		{
			name: engine, dir: rssdk.EngineDir, entry: "src/app.ts", needsLogin: true,
			ports: []int{ports.Web, ports.Game, ports.Metrics}, metrics: ports.Metrics,
			probe: func(ctx context.Context) error { return probeEngine(ctx, address.Web) },
		},
		{
			name: gateway, dir: rssdk.GatewayDir, entry: "gateway.ts", needsLogin: true,
			ports: []int{ports.Gateway},
			probe: func(ctx context.Context) error { return probeGateway(ctx, address.Gateway) },
		},
		{name: friend, dir: rssdk.EngineDir, entry: "src/friend.ts", ports: []int{ports.Friend}},
		{
			name: login, dir: rssdk.EngineDir, entry: "src/login.ts",
			ports: []int{ports.Login, ports.LoginMetrics}, metrics: ports.LoginMetrics,
		},
	}
}

// environment returns all the variables that a server gets. They win over the checkout's .env and world.json,
// which still decide everything else.
func (w *World) environment(p server) []string {
	ports := w.config.Ports
	return []string{
		"PATH=" + filepath.Dir(w.config.Bun) + ":/usr/bin:/bin",
		"HOME=" + w.config.StateDir,
		"DO_NOT_TRACK=1",
		"TELEMETRY=false",
		"NO_COLOR=1",

		"WAYGATE_PART=" + p.name,
		"WAYGATE_STOP_MS=" + strconv.FormatInt(w.timing.stop.Milliseconds(), 10),

		"LOGIN_SERVER=true",
		"WEBSITE_REGISTRATION=false", // With this off, the first login registers the account.
		"BANNED_USERNAME_WORDS=" + reservedName + "," + w.config.Checkout.BannedWords(),
		"FRIEND_SERVER=true",
		"LOGGER_SERVER=false",
		// Easy startup is off, because its worker threads would run without the preload script.
		"EASY_STARTUP=false",
		// The web port's worker thread is off for the same reason.
		"WEB_TRANSPORT_WORKER=false",
		"BUILD_LIVE_RELOAD=false", // An update must not change a running world.
		// Verbose mode would print password hashes.
		"KYSELY_VERBOSE=false",

		"LOGIN_HOST=" + loopback,
		"FRIEND_HOST=" + loopback,
		"LOGGER_HOST=" + loopback,
		"GATEWAY_HOSTNAME=" + loopback,
		"GATEWAY_URL=http://" + local(ports.Gateway),

		"WEB_PORT=" + strconv.Itoa(ports.Web),
		"NODE_PORT=" + strconv.Itoa(ports.Game),
		"WEB_MANAGEMENT_PORT=" + strconv.Itoa(p.metrics),
		"LOGIN_PORT=" + strconv.Itoa(ports.Login),
		"FRIEND_PORT=" + strconv.Itoa(ports.Friend),
		"AGENT_PORT=" + strconv.Itoa(ports.Gateway),
	}
}
