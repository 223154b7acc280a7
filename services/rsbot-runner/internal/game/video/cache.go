package video

import (
	"context"
	"sync"
	"time"
)

const (
	cacheBytes   = 32 << 20
	cacheFiles   = 1024
	fetchTimeout = 10 * time.Second
	// playlistLife is how long a playlist or an error is cached.
	playlistLife = 500 * time.Millisecond
	segmentLife  = mostKept * time.Second
)

// Cache lets all viewers of an avatar on another runner share one request for
// each file. The zero value is ready. It knows no owners: check access first.
type Cache struct {
	mu    sync.Mutex
	files map[cacheKey]*cached
	bytes int
}

type cacheKey struct{ avatar, name string }

// cached is one fetch of a file. Its result is set once fetched is closed.
type cached struct {
	fetched chan struct{}
	file    File
	err     error
}

// Get returns a file of an avatar's stream, calling fetch unless another viewer
// just did. When the cache is full, every viewer fetches for itself.
func (c *Cache) Get(ctx context.Context, avatar, name string, fetch func(context.Context) (File, error)) (File, error) {
	if !fileName.MatchString(name) {
		return File{}, ErrNoFile
	}
	key := cacheKey{avatar, name}
	c.mu.Lock()
	entry := c.files[key]
	if entry == nil && len(c.files) < cacheFiles {
		if c.files == nil {
			c.files = map[cacheKey]*cached{}
		}
		entry = &cached{fetched: make(chan struct{})}
		c.files[key] = entry
		// The fetch ignores this viewer's cancellation, because other viewers may be waiting for
		// it.
		go c.fill(context.WithoutCancel(ctx), key, entry, fetch)
	}
	c.mu.Unlock()
	if entry == nil {
		return fetch(ctx)
	}
	select {
	case <-entry.fetched:
		return entry.file, entry.err
	case <-ctx.Done():
		return File{}, ctx.Err()
	}
}

// fill fetches a file for its waiting viewers, and keeps it for a short while.
func (c *Cache) fill(ctx context.Context, key cacheKey, entry *cached, fetch func(context.Context) (File, error)) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	entry.file, entry.err = fetch(ctx)
	defer close(entry.fetched)

	c.mu.Lock()
	defer c.mu.Unlock()
	size := len(entry.file.Data)
	if c.bytes+size > cacheBytes {
		delete(c.files, key)
		return
	}
	c.bytes += size
	life := segmentLife
	if key.name == Playlist || entry.err != nil {
		life = playlistLife
	}
	time.AfterFunc(life, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.files, key)
		c.bytes -= size
	})
}
