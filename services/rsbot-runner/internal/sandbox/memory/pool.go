// Package memory shares the host's memory between sandboxes by what they really use.
//
// Each sandbox has a limit, but few come near it, so the limits together may exceed the host's memory. A [Pool]
// makes that safe. It starts a sandbox only when there is room for what that is expected to use, and it ends the
// largest one when the host runs short. If sandboxes grow faster than the pool can notice, the kernel's
// out-of-memory killer steps in, and package sandbox has made them its first choice.
package memory

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// MB is one megabyte, in bytes.
const MB = 1 << 20

// Reserve is the available memory below which sandboxes are ended. It gives the
// pool time to react, and keeps the programs' own files in the kernel's cache.
const Reserve = 400 * MB

const (
	// checkInterval is how often the available memory is read while any sandbox runs or waits.
	checkInterval = 100 * time.Millisecond
	// evictionTime is the least time between evictions, since what the sandboxes use is known only with a delay.
	evictionTime = 300 * time.Millisecond
)

// Pool admits sandboxes in the order in which they ask. It is safe for concurrent use.
type Pool struct {
	available func() int64

	mu               sync.Mutex
	waiting, running []*Grant
	lastEviction     time.Time
	// timer runs the next check. It is nil while no sandbox runs or waits.
	timer *time.Timer
}

// NewPool returns a pool that learns from available how many bytes are free, as from Host.Available.
func NewPool(available func() int64) *Pool { return &Pool{available: available} }

// Request describes a sandbox that is about to start.
type Request struct {
	// Expected is the bytes that it will probably use. A sandbox that would run alone needs only Least.
	Expected, Least int64
	// OnWait is called once if it cannot start at once.
	OnWait func()
	// Evict must end it, without blocking. It is called at most once.
	Evict func()
}

// Grant is a sandbox's place in a pool.
type Grant struct {
	pool     *Pool
	request  Request
	admitted chan struct{}
	// The pool's mutex guards these.
	used, peak int64
	evicted    bool
}

// Acquire waits until there is room for a sandbox. Unless it fails, the caller must call Release.
func (p *Pool) Acquire(ctx context.Context, request Request) (*Grant, error) {
	g := &Grant{pool: p, request: request, admitted: make(chan struct{})}
	p.update(func() { p.waiting = append(p.waiting, g) })
	select {
	case <-g.admitted:
		return g, nil
	default:
		request.OnWait()
	}
	select {
	case <-g.admitted:
		return g, nil
	case <-ctx.Done():
		g.Release()
		return nil, ctx.Err()
	}
}

// SetUsed records the bytes that the sandbox uses now.
func (g *Grant) SetUsed(bytes int64) {
	g.pool.mu.Lock()
	defer g.pool.mu.Unlock()
	g.used, g.peak = bytes, max(g.peak, bytes)
}

// Release gives up the place once the sandbox has ended, and returns the most bytes that it used.
func (g *Grant) Release() (peak int64) {
	p, isThis := g.pool, func(other *Grant) bool { return other == g }
	p.update(func() {
		p.waiting, p.running, peak = slices.DeleteFunc(p.waiting, isThis), slices.DeleteFunc(p.running, isThis), g.peak
	})
	return peak
}

// HasRoom reports whether something other than a sandbox can take this many bytes, without delaying one that waits.
func (p *Pool) HasRoom(bytes int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.waiting) == 0 && p.unpromised(p.available()) >= bytes
}

// Used returns the bytes that all sandboxes use together.
func (p *Pool) Used() (total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, g := range p.running {
		total += g.used
	}
	return total
}

// update makes a change under the mutex. It then evicts or admits as the available memory requires, and plans the next check.
func (p *Pool) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	if available := p.available(); available < Reserve {
		p.evictLargest(Reserve - available)
	} else {
		p.admit(p.unpromised(available))
	}
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.timer = nil; len(p.waiting)+len(p.running) > 0 {
		p.timer = time.AfterFunc(checkInterval, func() { p.update(func() {}) })
	}
}

// unpromised returns what is left of the available memory once each running sandbox has grown to its expected size.
func (p *Pool) unpromised(available int64) int64 {
	for _, g := range p.running {
		available -= max(0, g.request.Expected-g.used)
	}
	return available - Reserve
}

// admit starts sandboxes from the head of the queue while they fit. None overtakes, so a large one cannot starve.
func (p *Pool) admit(room int64) {
	for len(p.waiting) > 0 {
		next := p.waiting[0]
		if fitsAlone := len(p.running) == 0 && room >= next.request.Least; room < next.request.Expected && !fitsAlone {
			return
		}
		room -= next.request.Expected
		p.waiting, p.running = p.waiting[1:], append(p.running, next)
		close(next.admitted)
	}
}

// evictLargest ends one sandbox, unless those that are already ending will free the missing bytes.
func (p *Pool) evictLargest(missing int64) {
	var candidates []*Grant
	for _, g := range p.running {
		if g.evicted {
			missing -= g.used
		} else {
			candidates = append(candidates, g)
		}
	}
	if missing <= 0 || len(candidates) == 0 || time.Since(p.lastEviction) < evictionTime {
		return
	}
	largest := slices.MaxFunc(candidates, func(a, b *Grant) int { return cmp.Compare(a.used, b.used) })
	largest.evicted, p.lastEviction = true, time.Now()
	largest.request.Evict()
}
