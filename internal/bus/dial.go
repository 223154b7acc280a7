// Package bus connects a program to the hub. It parses logins, dials and reconnects, and
// limits how long a request waits for its answer. Two packages build on it: rpc finds
// and calls spokes, and hubstore reads and writes the hub's streams and buckets.
package bus

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/waygate/waygate/internal/wire"
)

var notInToken = regexp.MustCompile(`[^A-Za-z0-9-]`)

// Inbox returns the prefix of a user's reply subjects. Each user has its own,
// so that the hub can keep the others out.
func Inbox(user string) string {
	return wire.InboxRoot + notInToken.ReplaceAllString(user, "_")
}

// ErrUnreachable is wrapped by Dial when trying again later may help.
var ErrUnreachable = errors.New("cannot reach the hub")

// Dial connects to the hub at hubURL, and from then on reconnects for ever.
func Dial(hubURL string, logger *slog.Logger, extra ...nats.Option) (*nats.Conn, error) {
	login, err := ParseLogin(hubURL)
	if err != nil {
		return nil, err
	}
	servers := strings.Join(login.servers, ",")
	// A wrong pin during a reconnect is logged here, at most once an hour, because nats.go does not report
	// failed handshakes while it is reconnecting.
	var reconnecting atomic.Bool
	defer reconnecting.Store(true)
	hourly := rate.Sometimes{Interval: time.Hour}
	onWrongPin := func() {
		if reconnecting.Load() {
			hourly.Do(func() { logger.Error("cannot connect to the hub", "error", ErrWrongPin) })
		}
	}
	conn, err := nats.Connect(servers, slices.Concat(login.options(onWrongPin), reconnectOptions(logger), extra)...)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, nats.ErrAuthorization):
		return nil, fmt.Errorf("the hub refused the login in NATS_URL, which is wrong or was revoked; `waygate join` makes a new one: %w", err)
	case errors.Is(err, ErrWrongPin):
		return nil, fmt.Errorf("%s: %w", servers, ErrWrongPin)
	case untrusted:
		return nil, fmt.Errorf("%s has a certificate that this machine does not trust (%w): NATS_URL should end with its pin, as `waygate join` prints it", servers, err)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return nil, fmt.Errorf("%s does not offer TLS, so the password was not sent: turn TLS on there, "+
			"or on a network that you trust use nats://user:password@host:port/%s", servers, unencrypted)
	default:
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, servers, err)
	}
}

// DialWithRetry connects like Dial, but an unreachable hub is no error: the connection
// that it returns keeps trying. It is for a service that may start before the hub.
func DialWithRetry(hubURL string, logger *slog.Logger) (*nats.Conn, error) {
	conn, err := Dial(hubURL, logger)
	if !errors.Is(err, ErrUnreachable) {
		return conn, err
	}
	logger.Warn("waiting for the hub", "error", err)
	return Dial(hubURL, logger, nats.RetryOnFailedConnect(true))
}

// reconnectOptions make a connection notice a break quickly, log it, and reconnect for ever.
func reconnectOptions(logger *slog.Logger) []nats.Option {
	// Only a change of error is logged, because a revoked login fails twice a second.
	var lastProblem atomic.Value
	return []nats.Option{
		nats.Timeout(5 * time.Second), // This allows for a handshake with a small, busy machine.
		// The dialer resolves host names, within that timeout. The library's own lookup has no limit, and
		// would delay Close.
		nats.SkipHostLookup(),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(400 * time.Millisecond),
		nats.ReconnectJitter(200*time.Millisecond, 200*time.Millisecond),
		// Nothing is buffered while reconnecting, because such a call would run after its caller was told
		// that it had failed.
		nats.ReconnectBufSize(-1),
		// Notice a dead connection in seconds; the defaults take minutes.
		nats.PingInterval(3 * time.Second),
		nats.MaxPingsOutstanding(3),
		nats.FlusherTimeout(10 * time.Second),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				logger.Warn("lost the hub, reconnecting", "error", err)
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) {
			lastProblem.Store("")
			logger.Info("connected to the hub")
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if lastProblem.Swap(err.Error()) != err.Error() {
				logger.Warn("the hub reports a problem", "error", err)
			}
		}),
	}
}
