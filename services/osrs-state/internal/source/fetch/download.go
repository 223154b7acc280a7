package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/waygate/waygate/internal/retry"
)

const (
	timeout = 15 * time.Second
	// maxPause keeps a garbled header from silencing a source for good.
	maxPause = 24 * time.Hour
)

// download sends one GET request and returns the body. A failure that would affect any URL pauses the whole
// source.
func (s *Source) download(ctx context.Context, address *url.URL, maxBytes int64, mayBeMissing bool) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", s.cfg.UserAgent)
	resp, err := s.cfg.Client.Do(req)
	if err != nil {
		return nil, s.unreachable(err)
	}
	defer resp.Body.Close()

	if resp.Header.Get("RateLimit-Remaining") == "0" {
		s.pauseFor(s.delay(resp.Header.Get("RateLimit-Reset")), errors.New("its rate limit is used up"))
	}
	if resp.StatusCode != http.StatusOK {
		return nil, s.refused(resp, mayBeMissing)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBytes+1))
	if err != nil {
		return nil, s.unreachable(err)
	}
	if int64(len(body)) > maxBytes {
		return nil, fmt.Errorf("its answer is larger than the limit of %d bytes", maxBytes)
	}
	return body, nil
}

// unreachable describes a failed connection, and pauses the source.
func (s *Source) unreachable(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // This drops the address, which may hold a proxy's key.
	}
	cause := fmt.Errorf("the connection failed (%s)", err.Error())
	if errors.Is(err, context.DeadlineExceeded) {
		cause = fmt.Errorf("it did not answer within %s", timeout)
	}
	s.pauseFor(retryDelay, cause)
	return cause
}

// refused describes a response other than 200, and pauses the source if the service asks for that.
func (s *Source) refused(resp *http.Response, mayBeMissing bool) error {
	if resp.StatusCode == http.StatusNotFound {
		if mayBeMissing {
			return ErrNotFound
		}
		return fmt.Errorf("it answered 404 Not Found, so check %s", s.cfg.Setting)
	}
	cause := fmt.Errorf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	if after := resp.Header.Get("Retry-After"); after != "" || resp.StatusCode == http.StatusTooManyRequests {
		s.pauseFor(s.delay(after), cause)
	}
	return cause
}

// delay reads a header that holds seconds or a date. Anything else means a
// minute, the usual window of a rate limit.
func (s *Source) delay(header string) time.Duration {
	now := s.cfg.Now()
	until := retry.ParseAfter(header, now)
	if until.IsZero() || until.Sub(now) >= math.MaxInt32*time.Second { // So large a number is a time stamp, not seconds.
		return time.Minute
	}
	return min(max(until.Sub(now), time.Second), maxPause)
}
