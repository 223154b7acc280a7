package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/waygate/waygate/proto"
)

const (
	// maxEntries caps a source's cache. Kept copies count, but are never evicted.
	maxEntries = 64
	// maxStaleWait is how long a caller waits for a download when an older copy exists.
	maxStaleWait = 4 * time.Second
	// retryDelay follows a failure for which the service named no delay.
	retryDelay = 30 * time.Second
)

// A Request names one document. Requests for the same URL must share T.
type Request[T any] struct {
	Path     string // It is appended to the source's address, and escaped for you.
	Query    url.Values
	MaxAge   time.Duration // It is how long a copy is served without asking again.
	MaxBytes int64
	// Keep is a file name. When set, the copy survives a restart.
	Keep string
	// MayBeMissing makes 404 an answer, ErrNotFound, instead of an outage.
	MayBeMissing bool
	// Decode must refuse a body of the wrong shape, so that an error page
	// never replaces a good copy. Its result is shared: do not modify it.
	// It also returns how many unreadable entries it left out; see Entries.
	Decode func(body []byte) (value T, skipped int, err error)
}

// Freshness says how old a copy is. It appears in tool results.
type Freshness struct {
	FetchedAt  time.Time `json:"fetchedAt"`
	AgeSeconds int64     `json:"ageSeconds"`
	// Stale is set when the copy is past its lifetime.
	Stale bool `json:"stale,omitempty"`
	// Problem says why a stale copy could not be renewed.
	Problem string `json:"problem,omitempty"`
	// SkippedEntries counts the entries of the document that could not be read.
	SkippedEntries int `json:"skippedEntries,omitempty"`
}

// Oldest returns the freshness of an answer made from several copies: the age of the oldest, and the faults of all.
func Oldest(copies ...Freshness) (oldest Freshness) {
	for _, c := range copies {
		if oldest.FetchedAt.IsZero() || c.AgeSeconds > oldest.AgeSeconds {
			oldest.FetchedAt, oldest.AgeSeconds = c.FetchedAt, c.AgeSeconds
		}
		oldest.Stale, oldest.Problem = oldest.Stale || c.Stale, cmp.Or(oldest.Problem, c.Problem)
		oldest.SkippedEntries += c.SkippedEntries
	}
	return oldest
}

// entry is the cached copy of one document, and its last failure.
type entry struct {
	value     any // It is nil if there is no copy.
	skipped   int
	fetchedAt time.Time
	failure   failure
	kept      bool
	lastUse   uint64
}

// Get returns a document, from the cache if it is fresh. Concurrent callers
// share one request, which goes on when one of them gives up.
func Get[T any](ctx context.Context, s *Source, req Request[T]) (T, Freshness, error) {
	var none T
	if s.base == nil {
		return none, Freshness{}, proto.Errorf(proto.NotConfigured, "%s is %w (%s=off); the operator can remove that setting to use it", s.cfg.Name, ErrOff, s.cfg.Setting)
	}
	if value, freshness, ok := Cached(s, req); ok && !freshness.Stale {
		return value, freshness, nil
	}
	err := awaitRefresh(ctx, s, req)
	if err != nil && (errors.Is(err, ErrNotFound) || errors.Is(err, ctx.Err())) {
		return none, Freshness{}, err
	}
	value, freshness, ok := Cached(s, req)
	switch {
	case !ok && err == nil:
		return none, Freshness{}, s.unavailable(failure{cause: errors.New("too many lookups at once")})
	case !ok:
		return none, Freshness{}, err
	case err != nil:
		freshness.Problem = err.Error()
	}
	return value, freshness, nil
}

// Cached returns the copy at hand, however old. It never makes a request.
func Cached[T any](s *Source, req Request[T]) (value T, freshness Freshness, ok bool) {
	if s.base == nil {
		return value, freshness, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	e := entryFor(s, req)
	if value, ok = e.value.(T); !ok {
		return value, freshness, false
	}
	age := s.cfg.Now().Sub(e.fetchedAt)
	return value, Freshness{
		FetchedAt:  e.fetchedAt.UTC().Truncate(time.Second),
		AgeSeconds: int64(max(age, 0).Seconds()),
		Stale:      age < 0 || age >= req.MaxAge, // The age is negative if the clock was set back.

		SkippedEntries: e.skipped,
	}, true
}

// awaitRefresh starts or joins a download, and waits for it. If an older copy exists, it waits only for
// maxStaleWait.
func awaitRefresh[T any](ctx context.Context, s *Source, req Request[T]) error {
	var giveUp <-chan time.Time
	if _, _, ok := Cached(s, req); ok {
		giveUp = time.After(maxStaleWait)
	}
	flight := s.flights.DoChan(s.address(req.Path, req.Query).String(), func() (any, error) {
		return nil, refresh(context.WithoutCancel(ctx), s, req)
	})
	select {
	case result := <-flight:
		return result.Err
	case <-giveUp:
		return fmt.Errorf("%s is slow to answer", s.cfg.Name)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// refresh downloads a document into the cache, unless a recent failure or the rate limit forbids it.
func refresh[T any](ctx context.Context, s *Source, req Request[T]) error {
	if s.cfg.Serial {
		s.turn.Lock()
		defer s.turn.Unlock()
	}
	if _, freshness, ok := Cached(s, req); ok && !freshness.Stale {
		return nil // Another download finished just before this one began.
	}
	s.mu.Lock()
	e := entryFor(s, req)
	last := e.failure
	s.mu.Unlock()
	if s.cfg.Now().Before(last.until) {
		return s.unavailable(last)
	}
	if err := s.admit(); err != nil {
		return err
	}

	address := s.address(req.Path, req.Query)
	body, err := s.download(ctx, address, req.MaxBytes, req.MayBeMissing)
	var value T
	var skipped int
	if err == nil {
		if value, skipped, err = req.Decode(body); err != nil {
			err = fmt.Errorf("its answer could not be read (%w)", err)
		}
	}
	if err != nil {
		return s.recordFailure(e, err)
	}
	now := s.cfg.Now()
	s.save(req.Keep, address, now, body)
	s.mu.Lock()
	defer s.mu.Unlock()
	e = entryFor(s, req) // The first entry may have been evicted meanwhile.
	e.value, e.skipped, e.fetchedAt = value, skipped, now
	return nil
}

func (s *Source) recordFailure(e *entry, cause error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.failure = failure{s.cfg.Now().Add(retryDelay), cause}
	if errors.Is(cause, ErrNotFound) {
		e.value = nil
		return cause
	}
	if errors.Is(s.pause.cause, cause) {
		e.failure = s.pause
	}
	s.cfg.Logger.Warn("an outside service failed", "setting", s.cfg.Setting, "error", cause)
	return s.unavailable(e.failure)
}

// entryFor returns the cache entry of a request. A new entry starts from the copy on disk, if any. The caller
// holds s.mu.
func entryFor[T any](s *Source, req Request[T]) *entry {
	address := s.address(req.Path, req.Query)
	e := s.entries[address.String()]
	if e == nil {
		s.makeRoom()
		e = &entry{kept: req.Keep != ""}
		s.entries[address.String()] = e
		if body, fetchedAt, ok := s.load(req.Keep, address); ok {
			if value, skipped, err := req.Decode(body); err == nil {
				e.value, e.skipped, e.fetchedAt = value, skipped, fetchedAt
			}
		}
	}
	s.uses++
	e.lastUse = s.uses
	return e
}

// makeRoom evicts the least recently used entry if the cache is full.
func (s *Source) makeRoom() {
	if len(s.entries) < maxEntries {
		return
	}
	oldest := ""
	for key, e := range s.entries {
		if !e.kept && (oldest == "" || e.lastUse < s.entries[oldest].lastUse) {
			oldest = key
		}
	}
	delete(s.entries, oldest)
}
