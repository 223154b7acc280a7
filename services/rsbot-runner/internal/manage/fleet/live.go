package fleet

import (
	"context"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/video"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/relay"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	sightingTimeout = time.Second
	videoTimeout    = 10 * time.Second
)

// Avatar returns an avatar with a live sighting if its runner gives one, and otherwise the last that was stored.
func (f *Fleet) Avatar(ctx context.Context, sc store.Scope, name string) (store.Avatar, error) {
	a, err := f.Store.Avatar(ctx, sc, name)
	if err == nil && a.Runner != "" {
		ctx, cancel := context.WithTimeout(ctx, sightingTimeout)
		defer cancel()
		if reply, err := f.Relay.Ask(ctx, a.Runner, relay.Request{Method: relay.Sighting, Avatar: name}); err == nil {
			a.Sighting = &reply.Sighting
		}
	}
	return a, err
}

// News signals whenever an avatar's feed or state may have changed, until ctx ends. Signals stop
// while the hub is down, so the caller must also poll.
func (f *Fleet) News(ctx context.Context, sc store.Scope, name string) (<-chan struct{}, error) {
	if _, err := f.Store.Avatar(ctx, sc, name); err != nil {
		return nil, err
	}
	return f.Relay.News(ctx, name)
}

// Screenshot returns what the avatar's viewers see, as a PNG.
func (f *Fleet) Screenshot(ctx context.Context, sc store.Scope, name string) ([]byte, error) {
	runner, err := f.runnerOf(ctx, sc, name)
	if err != nil {
		return nil, err
	}
	reply, err := f.Relay.Ask(ctx, runner, relay.Request{Method: relay.Screenshot, Avatar: name})
	return reply.Data, err
}

// Video returns a file of the avatar's live stream. After an error with the code Unavailable or Busy, a viewer
// should show the message and ask again.
func (f *Fleet) Video(ctx context.Context, sc store.Scope, name, file string) (video.File, error) {
	runner, err := f.runnerOf(ctx, sc, name)
	if err != nil {
		return video.File{}, err
	}
	return f.videos.Get(ctx, name, file, func(ctx context.Context) (video.File, error) {
		ctx, cancel := context.WithTimeout(ctx, videoTimeout)
		defer cancel()
		reply, err := f.Relay.Ask(ctx, runner, relay.Request{Method: relay.Video, Avatar: name, File: file})
		return video.File{ContentType: reply.ContentType, Data: reply.Data}, err
	})
}

// runnerOf returns the id of the runner that is playing an avatar.
func (f *Fleet) runnerOf(ctx context.Context, sc store.Scope, name string) (string, error) {
	a, err := f.Store.Avatar(ctx, sc, name)
	if err == nil && a.Runner == "" {
		err = proto.Errorf(proto.Unavailable, "%s is %s, so there is nothing to see", name, a.State)
	}
	return a.Runner, err
}
