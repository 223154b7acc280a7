// Package scheduler decides which avatars this runner plays.
//
// Runners share one queue in the database. Each second a scheduler renews its lease there, stops the avatars that
// it should not be playing, and claims queued ones while it has memory for them. It hands each to a play.Player.
// If it cannot renew the lease, it ends its avatars before another runner may take them.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/gameclient"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/relay"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/memory"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	reconcileEvery   = time.Second
	reconcileTimeout = 4 * time.Second
	// browserBytes is what Chromium and ffmpeg take for one avatar's video.
	browserBytes = 800 * memory.MB
)

// Config is what a Scheduler needs, beside what it passes on to its players.
type Config struct {
	play.Config
	// ID is this runner's id, from LockDataDir.
	ID string
	// CheckHealth returns why no avatar can start here now, in words for owners. It must not block.
	CheckHealth func() error
	// OnReconcile is called after each round with the database, with that round's error.
	OnReconcile func(playing, capacity int, err error)
}

// Scheduler runs this runner's share of the avatars. It is safe for concurrent use.
type Scheduler struct {
	Config
	host     memory.Host
	capacity capacity
	// avatars holds the latest result of store.Generations.
	avatars atomic.Pointer[map[string]string]

	mu      sync.Mutex
	playing map[string]*runningAvatar
	// ended signals that a player has ended, so that its place is filled at once.
	ended chan struct{}
}

// runningAvatar is one avatar that is being played.
type runningAvatar struct {
	*play.Player
	stop context.CancelFunc
	// direction is the owner's direction as the scheduler last saw it.
	direction string
}

// New returns a scheduler that plays nothing until Run is called.
func New(cfg Config) (*Scheduler, error) {
	host, err := memory.ReadHost(os.DirFS("/"))
	s := &Scheduler{Config: cfg, host: host, capacity: capacityOf(host.Total, cfg.Setup), playing: map[string]*runningAvatar{}, ended: make(chan struct{}, 1)}
	s.SpendQueue, s.Memory = new(play.SpendQueue), memory.NewPool(host.Available)
	s.BrowserLimit = gameclient.NewBrowserLimit(cfg.Setup.MaxStreams)
	s.BrowserLimit.HasMemory = func() bool { return s.Memory.HasRoom(browserBytes) }
	s.avatars.Store(new(map[string]string))
	s.IsAvatar = func(name string) bool { return (*s.avatars.Load())[name] != "" }
	return s, err
}

// Run plays avatars until ctx ends, and then logs them all out. They stay enabled, for the next runner.
func (s *Scheduler) Run(ctx context.Context) error {
	// The lease must be renewed, and the relay's requests answered, until the last avatar has left.
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	wakes, err := s.Relay.Wakes(lifetime)
	if err := errors.Join(err, s.Relay.Serve(lifetime, s.ID, s.answer)); err != nil {
		return err
	}
	var chores sync.WaitGroup
	defer chores.Wait()
	chores.Go(func() { s.runMaintenance(ctx) })

	fence := time.AfterFunc(s.Setup.Lease, s.abandonAll)
	defer fence.Stop()
	for stopping := ctx.Done(); ctx.Err() == nil || len(s.names()) > 0; {
		err := s.reconcile(lifetime, ctx, fence)
		s.OnReconcile(len(s.names()), s.capacity.avatars, err)
		select {
		case <-stopping:
			stopping = nil
		case <-wakes:
		case <-s.ended:
		case <-time.After(reconcileEvery):
		}
	}
	last, cancel := context.WithTimeout(lifetime, reconcileTimeout)
	defer cancel()
	if err := s.SpendQueue.Flush(last); err != nil {
		s.Logger.Warn("some spend will not be counted, because the database cannot record it", "error", err)
	}
	_ = s.Store.Unregister(last, s.ID) // If this fails, the lease runs out by itself.
	s.Relay.Wake()
	return nil
}

// reconcile renews the lease, and then starts and stops players to match the database. The players
// that it starts run until playing ends. It resets the fence, a timer that ends every player if the
// lease is about to run out.
func (s *Scheduler) reconcile(ctx, playing context.Context, fence *time.Timer) error {
	ctx, cancel := context.WithTimeout(ctx, reconcileTimeout)
	defer cancel()
	// Another runner may take the avatars once the lease ends, so the fence ends them well before that.
	giveUp := time.Now().Add(s.Setup.Lease * 2 / 3)
	held, err := s.Store.RenewLease(ctx, s.ID, s.Setup.Lease)
	if err != nil {
		return err
	}
	fence.Reset(time.Until(giveUp))
	if strays := s.syncPlayers(held); strays {
		if err := s.Store.ReleaseUnplayed(ctx, s.ID, s.names()); err != nil {
			return err
		}
	}
	if playing.Err() != nil {
		return nil
	}
	for {
		if reason := cmp.Or(s.CheckHealth(), s.capacity.check(len(s.names()), s.host.Available())); reason != nil {
			return s.Store.SetQueueReason(ctx, reason.Error())
		}
		claim, claimed, err := s.Store.Claim(ctx, s.ID, s.names())
		if !claimed {
			return err
		}
		s.start(playing, claim)
	}
}

// syncPlayers stops or updates players to match held, the avatars that the database says are this runner's. It
// reports whether any of those has no player.
func (s *Scheduler) syncPlayers(held []store.Avatar) (strays bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lost, states := maps.Clone(s.playing), map[avatar.State]int{}
	for _, a := range held {
		r := s.playing[a.Name]
		if r == nil {
			strays = true
			continue
		}
		delete(lost, a.Name)
		states[a.State]++
		if !a.Wanted() {
			r.stop()
		} else if a.Direction != r.direction {
			r.direction = a.Direction
			r.Changed()
		}
	}
	for _, r := range lost {
		r.Abandon()
		r.stop()
	}
	s.Report.Avatars(states)
	s.Report.SandboxMemory.Set(float64(s.Memory.Used()))
	s.Report.Capacity.Set(float64(s.capacity.avatars))
	return strays
}

// abandonAll ends every player without logging out, because the lease could not be renewed.
func (s *Scheduler) abandonAll() {
	if names := s.names(); len(names) > 0 {
		s.Logger.Warn("ending this runner's avatars, because it cannot renew its lease in the database", "avatars", names)
	}
	s.syncPlayers(nil)
}

// start plays a newly claimed avatar in the background.
func (s *Scheduler) start(ctx context.Context, claim store.Claim) {
	ctx, stop := context.WithCancel(ctx)
	r := &runningAvatar{Player: play.New(s.Config.Config, claim), stop: stop}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.playing[claim.Name()] = r
	go func() {
		r.Run(ctx)
		stop()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.playing, claim.Name())
		pause.Wake(s.ended)
	}()
}

// names returns the avatars that are being played.
func (s *Scheduler) names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.playing))
}

// answer passes a request for live data to the avatar's player.
func (s *Scheduler) answer(ctx context.Context, request relay.Request) (relay.Reply, error) {
	s.mu.Lock()
	r := s.playing[request.Avatar]
	s.mu.Unlock()
	if r == nil {
		return relay.Reply{}, proto.Errorf(proto.Unavailable, "%.12s is not running just now: try again shortly", request.Avatar)
	}
	return r.Answer(ctx, request)
}
