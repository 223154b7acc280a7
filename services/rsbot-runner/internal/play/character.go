package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/bridge"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/gameclient"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/video"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/relay"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/report"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	// logoutTimeout is how long a logout is tried. It is longer than the ten seconds for which the
	// game refuses a logout after combat.
	logoutTimeout = 12 * time.Second
	sightEvery    = 15 * time.Second
)

// character is the avatar's presence in the world: its game client, its bridge and its video.
type character struct {
	bridge *bridge.Bridge
	client *gameclient.Client
	stream *video.Stream
	// noVideo is set if Chromium or ffmpeg is missing, so that there can be no stream.
	noVideo error
	// dropped is true while the game client has lost the world, or cannot log in.
	dropped atomic.Bool

	mu sync.Mutex
	// recorded is the last sighting in the database.
	recorded avatar.Sighting
}

// logIn logs the character in, and keeps it in the game until leave is called. It calls fail if that becomes
// impossible.
func (p *Player) logIn(ctx context.Context, clientCache string, fail func(error)) (leave func(), err error) {
	if err := p.checkLogin(ctx); err != nil {
		return nil, err
	}
	c, err := p.newCharacter(clientCache)
	if err != nil {
		return nil, err
	}
	p.character.Store(c)

	// The parts outlive ctx, because logging out needs them.
	var parts sync.WaitGroup
	presence, endParts := context.WithCancel(p.held)
	for _, part := range []func(context.Context) error{c.bridge.Run, c.client.Run, c.stream.Run} {
		parts.Go(func() {
			if err := part(presence); err != nil && presence.Err() == nil {
				fail(err)
			}
		})
	}
	parts.Go(func() {
		for pause.For(presence, statusInterval) == nil {
			p.refreshStatus()
		}
	})
	parts.Go(func() {
		for pause.For(presence, sightEvery) == nil {
			p.recordSighting(presence)
		}
	})
	return func() {
		c.client.StopReconnecting()
		if presence.Err() == nil {
			p.logOut(presence, c)
		}
		endParts()
		parts.Wait()
		p.character.Store(nil)
	}, nil
}

// checkLogin waits until the world accepts logins, and checks that nobody else has the avatar's name there.
func (p *Player) checkLogin(ctx context.Context) error {
	return retry.Policy{First: 2 * time.Second, OnRetry: func(err error, _ time.Duration) {
		p.Logger.Debug("cannot log in yet", "error", err)
		p.setStatus(avatar.Status{State: avatar.Waiting, Reason: "the world does not accept logins yet"})
	}}.Do(ctx, func() error {
		err := worldapi.CheckLogin(ctx, p.World.Gateway, p.avatar.Name, p.secrets.Load().Password)
		if errors.Is(err, worldapi.ErrWrongPassword) {
			return retry.Permanent(failedError{error: fmt.Errorf("%w: delete this avatar, and create one with another name", worldapi.ErrWrongPassword)})
		}
		return cmp.Or(ctx.Err(), err)
	})
}

func (p *Player) newCharacter(clientCache string) (*character, error) {
	programs, err := p.Setup.Programs("bun", "bwrap")
	if err != nil {
		return nil, err
	}
	chromium, chromiumErr := p.Setup.Program("chromium")
	ffmpeg, ffmpegErr := p.Setup.Program("ffmpeg")
	name, password := p.avatar.Name, p.secrets.Load().Password

	c := &character{noVideo: errors.Join(chromiumErr, ffmpegErr)}
	c.bridge = bridge.New(bridge.Config{
		Name: name, Password: password, Web: p.World.Web, Gateway: p.World.Gateway,
		Secrets: p.secretValues, IsAvatar: p.IsAvatar, Logger: p.Logger,
		OnHeard: p.heard,
		OnSaid:  func(to, text string) { p.feed.add(avatar.Entry{Kind: avatar.ChatSaid, Subject: to, Text: text}) },
		OnRefused: func(reason string) {
			p.Report.Refused(report.Bridge)
			p.notice("%s", reason)
		},
	})
	c.client = gameclient.New(gameclient.Config{
		Checkout: p.Setup.Checkout, Bun: programs["bun"], Bwrap: programs["bwrap"], Chromium: chromium, CacheDir: clientCache,
		Name: name, Password: password, Web: p.World.Web, Gateway: p.World.Gateway, BrowserLimit: p.BrowserLimit, Logger: p.Logger,
		OnChange: func(online bool, reason string) {
			c.dropped.Store(!online)
			if online {
				p.notice("Logged in.")
			} else {
				p.Logger.Info("an avatar is not in the game", "reason", reason)
				p.notice("Not in the game. It will log in again when it can.")
			}
		},
	})
	c.stream = video.New(video.Config{FFmpeg: ffmpeg, Watch: c.client.Watch, Logger: p.Logger})
	return c, nil
}

// privateMark follows the sender's name in the feed's entry for a private message.
const privateMark = " (private)"

// recallChat refills the inbox from the feed, with what the avatar heard in an earlier run and its agent has not seen.
func (p *Player) recallChat(ctx context.Context) error {
	const mostLines = 200
	state, err := p.claim.AgentState(ctx)
	if err != nil {
		return err
	}
	entries, err := p.Store.Feed(ctx, store.Of(p.avatar.Owner), p.avatar.Name, store.FeedQuery{Kind: avatar.ChatHeard, Limit: mostLines})
	for _, entry := range entries {
		if entry.At.After(state.HeardUntil) {
			from, private := strings.CutSuffix(entry.Subject, privateMark)
			p.inbox.Add(avatar.ChatLine{From: from, Text: entry.Text, Private: private})
		}
	}
	return err
}

// heard keeps another player's line for the next prompt, and adds it to the feed.
func (p *Player) heard(line avatar.ChatLine) {
	p.inbox.Add(line)
	if line.Private {
		line.From += privateMark
	}
	p.feed.add(avatar.Entry{Kind: avatar.ChatHeard, Subject: line.From, Text: line.Text})
}

func (p *Player) logOut(ctx context.Context, c *character) {
	p.recordSighting(ctx)
	ctx, cancel := context.WithTimeout(ctx, logoutTimeout)
	defer cancel()
	if err := c.bridge.LogOut(ctx); err != nil {
		p.notice("It could not log out, so the game will do that within a few minutes.")
		p.Logger.Info("cannot log an avatar out", "error", err)
	}
}

// recordSighting stores the character's latest state, and reports any XP that it has gained. After a failure, the
// next call catches up.
func (p *Player) recordSighting(ctx context.Context) {
	c := p.character.Load()
	c.mu.Lock()
	defer c.mu.Unlock()
	seen := c.bridge.Sighting()
	if seen == nil || seen.At.Equal(c.recorded.At) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	// The skills at login are stored first, so that the chart includes what was gained before this call.
	if c.recorded.At.IsZero() {
		first := *c.bridge.FirstSighting()
		if p.claim.SaveSighting(ctx, first) != nil {
			return
		}
		c.recorded = first
	}
	if p.claim.SaveSighting(ctx, *seen) != nil {
		return
	}
	p.Report.Progress(p.avatar, c.recorded.Skills, seen.Skills)
	c.recorded = *seen
}

// Answer returns the character's present state, a screenshot, or a file of its video stream.
func (p *Player) Answer(ctx context.Context, request relay.Request) (relay.Reply, error) {
	switch c := p.character.Load(); {
	case c == nil:
	case request.Method == relay.Screenshot:
		png, err := c.client.Screenshot(ctx)
		return relay.Reply{Data: png}, err
	case request.Method == relay.Video && c.noVideo != nil:
		return relay.Reply{}, proto.Errorf(proto.NotConfigured, "There is no video, because the operator has not installed Chromium and ffmpeg.")
	case request.Method == relay.Video:
		file, err := c.stream.File(ctx, request.File)
		return relay.Reply{ContentType: file.ContentType, Data: file.Data}, err
	default:
		if seen := c.bridge.Sighting(); seen != nil {
			return relay.Reply{Sighting: *seen}, nil
		}
	}
	return relay.Reply{}, proto.Errorf(proto.Unavailable, "%s is not in the world yet: try again shortly", p.claim.Name())
}
