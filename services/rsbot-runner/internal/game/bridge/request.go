package bridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/chat"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

// These are the three requests that an SDK makes.
const (
	connectRequest    = "sdk_connect"
	actionRequest     = "sdk_action"
	screenshotRequest = "sdk_screenshot_request"
)

const (
	maxIDBytes = 128
	// maxActionTimeout, in milliseconds, bounds how long an action may hold up the game client's queue.
	maxActionTimeout = 10 * 60 * 1000
)

// request is a frame for the gateway. The sandbox's own bytes are never passed on: a frame is read
// into a request, checked, and written anew, so the gateway reads exactly what was checked.
type request struct {
	Type            string `json:"type"`
	Username        string `json:"username,omitempty"`
	ClientID        string `json:"clientId,omitempty"`
	Mode            string `json:"mode,omitempty"`
	ActionID        string `json:"actionId,omitempty"`
	Action          action `json:"action,omitempty"`
	ActionTimeoutMs int64  `json:"actionTimeoutMs,omitempty"`
	ScreenshotID    string `json:"screenshotId,omitempty"`
}

// action is a game action. It is a map because its parameters belong to rs-sdk, and change between versions.
type action map[string]any

func (a action) kind() string {
	kind, _ := a["type"].(string)
	return kind
}

func (a action) isChat() bool { return a.kind() == "say" || a.kind() == "privateMessage" }

var identifier = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]{0,63}$`)
})

// parseRequest reads a frame from the sandbox. The password in it is dropped.
func parseRequest(frame []byte) (request, error) {
	var r request
	if json.Unmarshal(frame, &r) != nil {
		return request{}, errors.New("it is not a JSON object with the fields that the SDK sends")
	}
	if len(r.ActionID) > maxIDBytes || len(r.ScreenshotID) > maxIDBytes {
		return request{}, fmt.Errorf("its id is longer than %d bytes", maxIDBytes)
	}
	switch r.Type {
	case connectRequest:
		// Other modes are refused, because the gateway would treat them as a controller that cannot
		// be evicted.
		if r.Mode != "" && r.Mode != worldapi.Control && r.Mode != worldapi.Observe {
			return request{}, errors.New(`the mode must be "control" or "observe"`)
		}
		return request{Type: r.Type, Username: r.Username, ClientID: plaintext.Clip(r.ClientID, maxIDBytes), Mode: r.Mode}, nil
	case actionRequest:
		timeout := min(max(r.ActionTimeoutMs, 0), maxActionTimeout)
		return request{Type: r.Type, ActionID: r.ActionID, Action: r.Action, ActionTimeoutMs: timeout}, nil
	case screenshotRequest:
		return request{Type: r.Type, ScreenshotID: r.ScreenshotID}, nil
	}
	return request{}, errors.New("only sdk_connect, sdk_action and sdk_screenshot_request are passed on. Use the SDK, and never start a game client")
}

// check returns why an action must not be passed on. Chat that it accepts counts as sent.
func (a action) check(guard *chat.Guard) error {
	if !identifier().MatchString(a.kind()) {
		return errors.New(`its "type" must be the name of an action`)
	}
	for key, value := range a {
		if !identifier().MatchString(key) {
			return errors.New("its parameters must have plain names")
		}
		if err := screen(key, value, guard); err != nil {
			return err
		}
	}
	// Any action with a message is checked as chat, in case a later rs-sdk adds such an action.
	message, hasMessage := a["message"]
	if !hasMessage && !a.isChat() {
		return nil
	}
	text, isText := message.(string)
	if !isText {
		return errors.New(`its "message" must be text`)
	}
	if a.kind() != "privateMessage" {
		return guard.Allow("", text)
	}
	to, _ := a["targetName"].(string)
	return allowPrivate(guard, to, text)
}

// screen returns an error if an action's parameter holds a secret. A later version of rs-sdk might show it to
// players.
func screen(key string, value any, guard *chat.Guard) error {
	switch value.(type) {
	case float64, bool, nil:
		return nil
	}
	if key == "type" || key == "reason" {
		return nil
	}
	return guard.Screen(fmt.Sprint(value))
}

func allowPrivate(guard *chat.Guard, to, text string) error {
	if chat.Account(to) == "" || len(to) > 12 {
		return errors.New("a private message needs a player's name, of 1 to 12 characters")
	}
	return guard.Allow(to, text)
}
