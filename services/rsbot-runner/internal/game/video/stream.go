// Package video turns an avatar's pictures into one live HLS stream, which is
// encoded once and kept in memory for any number of viewers.
package video

import (
	"cmp"
	"context"
	_ "embed"
	"log/slog"
	"regexp"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/proto"
)

// Player is player.js, which plays a Stream in a page.
//
//go:embed player.js
var Player []byte

// Playlist is the file that a viewer asks for first. It names all the others.
const Playlist = "live.m3u8"

var (
	// ErrStarting means that there is no picture yet. Ask again in a second.
	ErrStarting = proto.Errorf(proto.Unavailable, "The picture is starting. This can take a minute.")
	// ErrNoFile means that a file has left the live window, or never was in it.
	ErrNoFile = proto.Errorf(proto.NotFound, "The stream has no such file. Load its playlist again.")

	errEncoder = proto.Errorf(proto.Unavailable, "The video encoder stopped, and is being restarted. If this lasts, check that ffmpeg is installed with libx264.")
	errSource  = proto.Errorf(proto.Unavailable, "The picture was lost, and is being restarted.")
)

var fileName = regexp.MustCompile(`^(live\.m3u8|[a-z2-7]{12}-(init\.mp4|[0-9]{1,10}\.m4s))$`)

// File is a playlist or a segment, under 1 MB. Viewers share Data: do not change it.
type File struct {
	ContentType string
	Data        []byte
}

// Config says where a Stream gets its pictures, and what encodes them.
type Config struct {
	FFmpeg string
	// Watch yields JPEG pictures until ctx ends. It may block until there is
	// one. Viewers are shown its error.
	Watch  func(ctx context.Context) (<-chan []byte, error)
	Logger *slog.Logger
}

// Stream is one avatar's video. It costs nothing while nobody asks for it.
type Stream struct {
	cfg Config
	// idle is how long the encoder runs on after the last request.
	idle time.Duration
	// pause is the wait between a failure and the next try.
	pause time.Duration
	// requested tells Run that a viewer has asked for a file.
	requested chan struct{}

	mu    sync.Mutex
	asked time.Time
	// window is nil while no encoder runs.
	window *window
	// failure is why there is no window, until the next try.
	failure error
}

// New returns a Stream that serves files while Run runs.
func New(cfg Config) *Stream {
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	return &Stream{cfg: cfg, idle: 10 * time.Second, pause: 3 * time.Second, requested: make(chan struct{}, 1)}
}

// File returns the Playlist, or a file that it names. It never waits, and
// asking is what keeps the encoder running. Expect ErrStarting, ErrNoFile and
// the errors of Config.Watch.
func (s *Stream) File(_ context.Context, name string) (File, error) {
	if !fileName.MatchString(name) {
		return File{}, ErrNoFile
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = time.Now()
	pause.Wake(s.requested)
	switch {
	case s.window != nil:
		return s.window.file(name)
	case name != Playlist:
		return File{}, ErrNoFile
	case s.failure != nil:
		return File{}, s.failure
	}
	return File{}, ErrStarting
}

// Run encodes whenever there are viewers, until ctx ends.
func (s *Stream) Run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.requested:
		}
		if s.untilIdle() > 0 {
			s.serveViewers(ctx)
		}
	}
}

// serveViewers runs the encoder, and restarts it after a failure, until nobody has asked for a while.
func (s *Stream) serveViewers(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for s.untilIdle() > 0 && pause.For(ctx, s.untilIdle()) == nil {
			continue
		}
		stop()
	}()
	defer s.setWindow(nil, nil)
	for ctx.Err() == nil {
		s.setWindow(nil, nil)
		if err := s.broadcast(ctx); ctx.Err() == nil {
			s.setWindow(nil, err)
			_ = pause.For(ctx, s.pause) // The loop ends with ctx.
		}
	}
}

// broadcast is one run of the encoder. Its error is for viewers.
func (s *Stream) broadcast(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	pictures, err := s.cfg.Watch(ctx)
	if err != nil {
		return err
	}
	live := newWindow()
	s.setWindow(live, nil)
	lost, err := encode(ctx, s.cfg.FFmpeg, pictures, live.add)
	if lost || ctx.Err() != nil {
		return errSource
	}
	s.cfg.Logger.Warn("the video encoder stopped", "error", err)
	return errEncoder
}

func (s *Stream) setWindow(live *window, failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.window, s.failure = live, failure
}

// untilIdle returns how long the encoder may still run without another request.
func (s *Stream) untilIdle() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Until(s.asked.Add(s.idle))
}
