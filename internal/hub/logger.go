package hub

import (
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/waygate/waygate/internal/pause"
)

var storeFailure = regexp.MustCompile(`(?i)critical write error|JetStream failed to store|JetStream out of .*resources`)

// badBlock matches the server's log line about a damaged block. The server then truncates the block at the damage.
var badBlock = regexp.MustCompile(`^Filestore \[(\S+)\] indexCacheBuf corrupt record`)

// staleIndex matches the server's log lines about rebuilding an index that is older than the blocks, which
// is normal after a crash.
var staleIndex = regexp.MustCompile(`^Filestore \[\S+\] (Stream state outdated, .* will rebuild|Recovering stream state from index errored: prior state file)$`)

// serverLogger writes the NATS server's log to Waygate's, and watches it for storage failures.
type serverLogger struct {
	log *slog.Logger
	// badLogins limits the log of failed logins. A service whose login was revoked, or pins another hub,
	// tries twice a second for ever.
	badLogins rate.Sometimes
	// badWrites limits the log of failed writes, since every write to a full disk fails.
	badWrites rate.Sometimes
	// storeFailed gets a value when the store has stopped writing. The server says so only in its log.
	storeFailed chan struct{}
	// badBlocks gets the name of each stream in which the server has met a damaged block.
	badBlocks chan string
	// fatal gets the first fatal error.
	fatal chan error
}

func newServerLogger(log *slog.Logger) *serverLogger {
	return &serverLogger{
		log: log, storeFailed: make(chan struct{}, 1), badBlocks: make(chan string, 16), fatal: make(chan error, 1),
		badLogins: rate.Sometimes{Interval: time.Minute}, badWrites: rate.Sometimes{Interval: time.Minute},
	}
}

func (l *serverLogger) Tracef(string, ...any)              {}
func (l *serverLogger) Debugf(string, ...any)              {}
func (l *serverLogger) Noticef(format string, args ...any) { l.log.Debug(fmt.Sprintf(format, args...)) }

func (l *serverLogger) Warnf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if staleIndex.MatchString(message) {
		l.log.Debug(message)
		return
	}
	l.log.Warn(message)
	if match := badBlock.FindStringSubmatch(message); match != nil {
		select {
		case l.badBlocks <- match[1]:
		default:
		}
	}
}

func (l *serverLogger) Errorf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if strings.Contains(message, "authentication error") || strings.Contains(message, "TLS handshake error") {
		l.badLogins.Do(func() { l.log.Warn(message) })
		return
	}
	if storeFailure.MatchString(message) {
		l.badWrites.Do(func() { l.log.Error(message) })
		pause.Wake(l.storeFailed)
		return
	}
	l.log.Error(message)
}

// Fatalf logs the error, and keeps it for Start to return. It must not exit the process.
func (l *serverLogger) Fatalf(format string, args ...any) {
	l.log.Error(fmt.Sprintf(format, args...))
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
