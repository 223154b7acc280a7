package portal

import (
	"net/http"
	"time"

	"github.com/waygate/waygate/internal/web"
)

const (
	feedsPerOwner = 20
	feedsInAll    = 200
)

var errTooFast = problem{http.StatusTooManyRequests, "That is too many requests. Wait a minute, and try again."}

// limits are the portal's rate limits. They are counted by owner wherever there is one, so that no stranger can
// use up an owner's.
type limits struct {
	// reads, changes and feeds are counted by owner. The limit on reads allows for several videos
	// at once.
	reads, changes *web.RateLimiter
	feeds          *web.ConcurrencyLimiter
	// signIns and hiscores count sign-ins, and anonymous views of the hiscores, by client address.
	signIns, hiscores *web.RateLimiter
}

func newLimits() limits {
	return limits{
		reads:    web.NewRateLimiter(600, 10*time.Millisecond),
		changes:  web.NewRateLimiter(60, time.Second),
		feeds:    web.NewConcurrencyLimiter(feedsPerOwner, feedsInAll),
		signIns:  web.NewRateLimiter(10, 6*time.Second),
		hiscores: web.NewRateLimiter(60, 500*time.Millisecond),
	}
}

// limitOwner counts a request against its viewer's limit, if it has a viewer.
func (p *Portal) limitOwner(v *request) error {
	switch {
	case v.viewer == nil:
		return nil
	case v.r.Method == http.MethodPost:
		return count(v, p.limits.changes, v.viewer.Owner)
	}
	return count(v, p.limits.reads, v.viewer.Owner)
}

// limitAddress counts a request against its sender's address.
func (p *Portal) limitAddress(v *request, limiter *web.RateLimiter) error {
	if v.r.Header.Get("X-Forwarded-For") != "" && !p.proxies.Sent(v.r) {
		p.proxyWarning.Do(func() {
			p.logger.Warn("ignoring X-Forwarded-For; if this is your proxy, add it to RSBOT_TRUSTED_PROXIES, or all strangers share one rate limit", "from", v.r.RemoteAddr)
		})
	}
	return count(v, limiter, p.proxies.ClientAddress(v.r))
}

// count returns errTooFast if the key is over its limit.
func count(v *request, limiter *web.RateLimiter, key string) error {
	if limiter.Allow(key) {
		return nil
	}
	v.w.Header().Set("Retry-After", "10")
	return errTooFast
}
