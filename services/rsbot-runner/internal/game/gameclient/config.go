package gameclient

import (
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
)

// Config describes one avatar's client.
type Config struct {
	// Checkout is rs-sdk's top folder.
	Checkout string
	// Bun, Bwrap and Chromium are the absolute paths of programs. Without Chromium there is no picture.
	Bun, Bwrap, Chromium string
	// CacheDir keeps the lite client's game data, about 13 MB, between logins.
	// Writes to it are not atomic, so give each avatar its own. Empty keeps it in memory.
	CacheDir       string
	Name, Password string
	// Web and Gateway are the host:port of the engine's web server and of the gateway.
	Web, Gateway string
	// BrowserLimit is the runner's cap on browsers. It is required, as are OnChange and Logger.
	BrowserLimit *BrowserLimit
	// OnChange is called from Run when the character enters the game, and each
	// time that it is lost or a login fails. A swap of clients is no change.
	OnChange func(online bool, reason string)
	Logger   *slog.Logger
}

var (
	namePattern     = regexp.MustCompile(`^[a-z0-9]{1,12}$`)
	passwordPattern = regexp.MustCompile(`^[!-~]{1,20}$`)
	addressPattern  = regexp.MustCompile(`^([\w.-]+|\[[0-9a-fA-F:.]+\]):[0-9]{1,5}$`)
)

// check refuses a value that could add a line to bot.env, or point the client at rs-sdk's public demo server.
func (cfg Config) check() error {
	if !namePattern.MatchString(cfg.Name) || !passwordPattern.MatchString(cfg.Password) {
		return proto.Errorf(proto.InvalidArguments, "A character needs a name of 1 to 12 lower-case letters or digits, and a password of 1 to 20 visible characters.")
	}
	for _, address := range []string{cfg.Web, cfg.Gateway} {
		if !addressPattern.MatchString(address) || strings.Contains(strings.ToLower(address), "rs-sdk-demo.") {
			return proto.Errorf(proto.NotConfigured, "A game client cannot use %q. Give the host and port of your own world.", address)
		}
	}
	return nil
}

// timing holds the client's intervals. It is separate from Config because only tests change it.
type timing struct {
	// poll is the time between checks of the gateway.
	poll time.Duration
	// login is how long a new client has to send its first state.
	login time.Duration
	// stale is how long a client may send no state before it is replaced.
	stale time.Duration
	// load is how long the page has to get into the game.
	load time.Duration
	// linger is how long the browser stays after its last viewer.
	linger time.Duration
	// rest is the wait before a failed browser is tried again.
	rest time.Duration
	// The wait before another login doubles from firstRetry to longestRetry.
	firstRetry time.Duration
	// longestRetry is also how long a session must have played for the backoff to be reset.
	longestRetry time.Duration
}

var realTiming = timing{
	poll:         time.Second,
	login:        90 * time.Second,
	stale:        30 * time.Second,
	load:         3 * time.Minute,
	linger:       30 * time.Second,
	rest:         20 * time.Second,
	firstRetry:   time.Second,
	longestRetry: time.Minute,
}
