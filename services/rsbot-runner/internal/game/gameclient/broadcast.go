package gameclient

import (
	"context"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/pause"
)

// broadcast hands one browser's frames to its viewers.
type broadcast struct {
	// wakeup is woken at the first frame.
	wakeup chan<- struct{}

	// live is closed at the first frame. screenshot is set before that.
	live       chan struct{}
	screenshot func(context.Context) ([]byte, error)
	// over is closed when the broadcast ends. failure is set before that.
	over    chan struct{}
	failure error

	mu       sync.Mutex
	watchers map[chan []byte]bool
	lastLeft time.Time
	closing  bool
	newest   []byte
}

func newBroadcast(wakeup chan<- struct{}) *broadcast {
	return &broadcast{
		wakeup: wakeup, live: make(chan struct{}), over: make(chan struct{}),
		watchers: map[chan []byte]bool{}, lastLeft: time.Now(),
	}
}

func (b *broadcast) isLive() bool { return isClosed(b.live) }

// join adds a viewer until ctx ends. It reports false if the broadcast is closing.
func (b *broadcast) join(ctx context.Context) (<-chan []byte, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closing {
		return nil, false
	}
	frames := make(chan []byte, 1)
	if b.newest != nil {
		frames <- b.newest
	}
	b.watchers[frames] = true
	go func() {
		select {
		case <-ctx.Done():
		case <-b.over:
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.watchers, frames)
		close(frames)
		b.lastLeft = time.Now()
	}()
	return frames, true
}

// publish sends a frame to every viewer, in place of any that they have not taken yet.
func (b *broadcast) publish(frame []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.newest = frame
	for frames := range b.watchers {
		select {
		case <-frames:
		default:
		}
		frames <- frame
	}
	if !b.isLive() {
		close(b.live)
		pause.Wake(b.wakeup)
	}
}

// closeIfIdle starts closing if there has been no viewer for linger. It reports whether the broadcast is closing,
// which is never undone.
func (b *broadcast) closeIfIdle(linger time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closing = b.closing || len(b.watchers) == 0 && time.Since(b.lastLeft) >= linger
	return b.closing
}

func (b *broadcast) end(failure error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closing, b.failure = true, failure
	close(b.over)
}
