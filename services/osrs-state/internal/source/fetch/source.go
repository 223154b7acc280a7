// Package fetch reads from public web services politely: only on demand, only
// with GET, through a cache, and not at all while a service has asked for a
// pause. When a service is down, callers get the last copy and its age.
package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/proto"
)

// Errors from [Get] match one of these, or are the context's own. They carry a
// code, and are fit to be returned from a tool's handler.
var (
	// ErrOff means that the operator disabled the source.
	ErrOff = errors.New("switched off")
	// ErrNotFound means 404, for a request that set MayBeMissing.
	ErrNotFound = proto.Errorf(proto.NotFound, "not found")
	// ErrUnavailable means that there is neither an answer nor an older copy.
	ErrUnavailable = errors.New("unavailable")
)

// Config describes one outside service.
type Config struct {
	Name      string // It is worded for use in a sentence: "the OSRS Wiki price service".
	Setting   string // It is the setting that URL came from.
	URL       string // It is an http or https address, or "off".
	UserAgent string
	PerMinute int              // It caps the requests sent in any minute. Zero means 60.
	Serial    bool             // If it is true, each request waits for the last to end.
	Dir       string           // It is the folder for copies on disk. Empty keeps none.
	Logger    *slog.Logger     // Nil discards the log.
	Client    *http.Client     // Nil means http.DefaultClient.
	Now       func() time.Time // Nil means time.Now.
}

// A Source is one outside service and its cache. It is safe for concurrent use.
type Source struct {
	cfg     Config
	base    *url.URL // It is nil if the source is switched off.
	limiter *rate.Limiter
	flights singleflight.Group
	turn    sync.Mutex // It is held during a request, if the source is serial.

	mu      sync.Mutex
	entries map[string]*entry // The key is the URL.
	uses    uint64            // It counts uses, to order the entries for eviction.
	pause   failure           // It holds back requests for every URL.
}

// failure is an error and the time until which the request is not tried again.
type failure struct {
	until time.Time
	cause error
}

// NewSource checks the address. It makes no request.
func NewSource(cfg Config) (*Source, error) {
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	cfg.Client = cmp.Or(cfg.Client, http.DefaultClient)
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	// A full burst plus a minute's refill stays within the limit.
	half := max(cmp.Or(cfg.PerMinute, 60)/2, 1)
	s := &Source{
		cfg:     cfg,
		limiter: rate.NewLimiter(rate.Every(time.Minute/time.Duration(half)), half),
		entries: map[string]*entry{},
	}
	address := strings.TrimSpace(cfg.URL)
	if strings.EqualFold(address, "off") {
		return s, nil
	}
	base, ok := config.ParseWebURL(address)
	if !ok || base.Hostname() == "" {
		return nil, fmt.Errorf("setting %s is not valid: use an address that starts with https:// or http://, or the word off", cfg.Setting)
	}
	s.base = base
	return s, nil
}

// address returns the URL of a request.
func (s *Source) address(path string, query url.Values) *url.URL {
	address := *s.base
	if path != "" {
		address.Path = strings.TrimRight(address.Path, "/") + path
		address.RawPath = ""
	}
	if len(query) > 0 {
		merged := address.Query()
		maps.Copy(merged, query)
		address.RawQuery = merged.Encode()
	}
	return &address
}

// admit returns why no request may be sent now, or nil.
func (s *Source) admit() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.cfg.Now()
	if now.Before(s.pause.until) {
		return s.unavailable(s.pause)
	}
	if !s.limiter.AllowN(now, 1) {
		refill := time.Duration(float64(time.Second) / float64(s.limiter.Limit()))
		return s.unavailable(failure{now.Add(refill), errors.New("Waygate has sent it as many requests as it should for now")})
	}
	return nil
}

// pauseFor stops all requests for a while. It never shortens a pause.
func (s *Source) pauseFor(d time.Duration, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if until := s.cfg.Now().Add(d); until.After(s.pause.until) {
		s.pause = failure{until, cause}
	}
}

// unavailable returns the error that a caller sees for a failure, with the time to wait.
func (s *Source) unavailable(b failure) error {
	if errors.Is(b.cause, ErrNotFound) {
		return b.cause
	}
	wait := max(b.until.Sub(s.cfg.Now()).Round(time.Second), time.Second)
	return proto.Errorf(proto.Unavailable, "%s is %w: %w; try again in %s", s.cfg.Name, ErrUnavailable, b.cause, wait)
}
