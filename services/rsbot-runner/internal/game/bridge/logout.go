package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

const (
	logoutButton = 2458
	// logoutTime is how long LogOut keeps trying. It is longer than the time for which the game
	// refuses a logout after a fight.
	logoutTime = 30 * time.Second
	// pressTime is how long one press of the button is given to work.
	pressTime = 3 * time.Second
	pollTime  = 100 * time.Millisecond
)

// ErrNoClient means that no game client was there to press the logout button. The world itself
// logs such a character out, after 500 ticks.
var ErrNoClient = errors.New("the character has no game client, so it stays in the world until the game logs it out")

// LogOut presses the logout button until the character has left the world, for at most 30 seconds.
// It evicts the agent's controller. A character that has already left is no error; one that is
// there without a client is ErrNoClient.
func (b *Bridge) LogOut(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, logoutTime)
	defer cancel()
	for {
		gone, err := b.tryLogOut(ctx)
		if gone || err != nil {
			return err
		}
		if ctx.Err() != nil {
			return fmt.Errorf("the game did not let the character log out, as happens in a fight: %w", ctx.Err())
		}
	}
}

// tryLogOut presses the logout button once, and reports whether the character has left the world.
func (b *Bridge) tryLogOut(ctx context.Context) (gone bool, err error) {
	l, err := b.dial(ctx, worldapi.Control, "waygate-logout")
	if err != nil {
		return false, err
	}
	defer l.Close()
	attempt, cancel := context.WithTimeout(ctx, pressTime)
	defer cancel()

	if !pressLogout(attempt, l) {
		gone, err := b.hasLeft(ctx)
		if err == nil && !gone {
			err = ErrNoClient
		}
		return gone, err
	}
	// A lost client looks like a logout at the gateway, so the engine is asked.
	for pause.For(attempt, pollTime) == nil {
		if gone, _ := b.hasLeft(ctx); gone {
			return true, nil
		}
	}
	return false, nil
}

// pressLogout presses the logout button, and returns once that is answered or ctx ends. It reports false if there
// is no game client.
func pressLogout(ctx context.Context, l *worldapi.Conn) bool {
	const id = "waygate-logout"
	press := action{"type": "clickComponent", "componentId": logoutButton, "reason": "Waygate"}
	err := l.Send(ctx, request{Type: actionRequest, ActionID: id, Action: press})
	for err == nil {
		var raw []byte
		raw, err = l.Read(ctx)
		if f := parseFrame(raw); f.ActionID == id {
			return f.Type != "sdk_error"
		}
	}
	return true
}

// hasLeft reports whether the engine no longer lists the character.
func (b *Bridge) hasLeft(ctx context.Context) (bool, error) {
	got, err := worldapi.Get(ctx, "http://"+b.cfg.Web+"/playerpositions")
	if err != nil {
		return false, fmt.Errorf("ask the engine who is playing: %w", err)
	}
	type player struct{ Name string }
	var players []player
	if got.Code != http.StatusOK || json.Unmarshal(got.Body, &players) != nil || players == nil {
		return false, fmt.Errorf("the engine did not list its players (status %d)", got.Code)
	}
	return !slices.ContainsFunc(players, func(p player) bool { return b.isOwn(p.Name) }), nil
}
