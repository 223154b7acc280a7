package world

import (
	"net"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/waygate/waygate/services/rsbot-runner/internal/game/rssdk"
)

const loopback = "127.0.0.1"

// These are rs-sdk's usual ports, on which a supervised world listens.
const (
	webPort          = 8888
	gamePort         = 43594
	metricsPort      = 8898
	loginPort        = 43500
	loginMetricsPort = 8899
	friendPort       = 45099
	gatewayPort      = 7780
)

// Supervised is the address of the world that Run starts.
var Supervised = Address{Web: local(webPort), Gateway: local(gatewayPort)}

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
	// statusURL, if set, is asked in order to tell a working process from a hung one.
	statusURL string
	// lastSignal is what the kernel sends the server if the runner is killed. The two that save players get none,
	// because orphan.ts stops them in order.
	lastSignal syscall.Signal
}

// servers lists the processes in the order in which they stop. The engine comes first, because it hands its
// players to the login server, which writes the saves.
var servers = []server{
	{
		name: engine, dir: rssdk.EngineDir, entry: "src/app.ts", needsLogin: true,
		ports: []int{webPort, gamePort, metricsPort}, metrics: metricsPort, statusURL: Supervised.engineStatus(),
	},
	{
		name: gateway, dir: rssdk.GatewayDir, entry: "gateway.ts", needsLogin: true,
		ports: []int{gatewayPort}, statusURL: Supervised.gatewayStatus(), lastSignal: syscall.SIGKILL,
	},
	{name: friend, dir: rssdk.EngineDir, entry: "src/friend.ts", ports: []int{friendPort}, lastSignal: syscall.SIGKILL},
	{name: login, dir: rssdk.EngineDir, entry: "src/login.ts", ports: []int{loginPort, loginMetricsPort}, metrics: loginMetricsPort},
}

// environment returns all the variables that a server gets. They win over the checkout's .env and world.json,
// which still decide everything else.
func (w *World) environment(p server) []string {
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
		"GATEWAY_URL=http://" + local(gatewayPort),

		"WEB_PORT=" + strconv.Itoa(webPort),
		"NODE_PORT=" + strconv.Itoa(gamePort),
		"WEB_MANAGEMENT_PORT=" + strconv.Itoa(p.metrics),
		"LOGIN_PORT=" + strconv.Itoa(loginPort),
		"FRIEND_PORT=" + strconv.Itoa(friendPort),
		"AGENT_PORT=" + strconv.Itoa(gatewayPort),
	}
}
