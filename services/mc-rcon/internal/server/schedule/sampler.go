package schedule

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot/presence"
)

const (
	// sampleInterval is the time between samples. A sprinting player covers about 56 blocks in it.
	sampleInterval = 10 * time.Second
	// A player who has moved less than stillDistance blocks is recorded once in stillInterval.
	stillDistance = 4
	stillInterval = time.Minute

	expiryInterval = time.Hour
)

// sampler records where the online players are. While the monitor sees nobody, it sends nothing.
type sampler struct {
	server    game.Server
	snapshots toolbox.Snapshots
	log       *slog.Logger

	online atomic.Bool                // online is set while the monitor sees anyone.
	last   map[string]presence.Sample // last holds the last recorded sample of each online player.
}

// run samples, and deletes old samples, until ctx ends. Of several failures in a row it logs the first.
func (s *sampler) run(ctx context.Context) error {
	var expired time.Time
	failing := false
	for pause.For(ctx, sampleInterval) == nil {
		if time.Since(expired) >= expiryInterval {
			_ = s.snapshots.Positions().Expire(time.Now()) // It is tried again in an hour.
			expired = time.Now()
		}
		if !s.online.Load() {
			continue
		}
		err := s.sample(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.log.Warn("players' positions cannot be sampled", "error", err)
		}
		failing = err != nil
	}
	return nil
}

func (s *sampler) sample(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sampleInterval)
	defer cancel()
	places, err := s.server.LocateAll(ctx)
	if err != nil {
		return err
	}
	now := time.Now().Unix()
	var moved []presence.Sample
	latest := map[string]presence.Sample{}
	for name, place := range places {
		sample, last := presence.Sample{Unix: now, Player: name, Dimension: place.Dimension, Pos: place.Block()}, s.last[name]
		still := last.Dimension == sample.Dimension && last.DistanceSquared3D(sample.Pos) < stillDistance*stillDistance
		if !still || time.Duration(now-last.Unix)*time.Second >= stillInterval {
			moved, last = append(moved, sample), sample
		}
		latest[name] = last
	}
	if s.last = latest; len(moved) == 0 {
		return nil
	}
	// The store is created first, because its marker file keeps the samples out of Waygate's backups.
	if err := s.snapshots.Create(); err != nil {
		return err
	}
	return s.snapshots.Positions().Add(moved)
}
