package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

// stallTime is how long a sandbox may leave a frame unread. Agent code can keep its process busy for a while.
const stallTime = time.Minute

// reply is a frame that the bridge itself sends to the sandbox.
type reply struct {
	Type     string        `json:"type"`
	ActionID string        `json:"actionId,omitempty"`
	Error    string        `json:"error,omitempty"`
	Result   *actionResult `json:"result,omitempty"`
}

// actionResult is the SDK's form of an action's outcome. The bridge sends one when it refuses the action.
type actionResult struct {
	Success bool   `json:"success"`
	Message string `json:"message"`
	Phase   string `json:"phase"`
	Reason  string `json:"reason"`
}

// socket is one WebSocket from an SDK in the sandbox, paired with its own connection to the gateway.
type socket struct {
	bridge   *Bridge
	sandbox  *websocket.Conn
	upstream *worldapi.Conn
	mode     string
}

// serveSocket accepts a WebSocket from the sandbox, if the avatar's limits allow another.
func (b *Bridge) serveSocket(w http.ResponseWriter, r *http.Request) {
	if !b.sockets.TryAcquire(1) {
		why := fmt.Errorf("%d are open already. Disconnect the scripts that you no longer need", maxSockets)
		writeError(w, http.StatusTooManyRequests, b.refuse("a connection", why))
		return
	}
	defer b.sockets.Release(1)
	if b.expensive.Wait(r.Context()) != nil {
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	conn.SetReadLimit(maxRequestBytes)
	s := &socket{bridge: b, sandbox: conn}
	s.serve(r.Context())
}

// serve relays frames both ways until either side closes.
func (s *socket) serve(ctx context.Context) {
	defer s.hangUp()
	if !s.connect(ctx) {
		return
	}
	relayDone := make(chan struct{})
	go func() {
		defer close(relayDone)
		s.relayToSandbox(ctx)
		s.hangUp()
	}()
	s.relayToGateway(ctx)
	s.upstream.Close()
	<-relayDone
}

// hangUp closes the sandbox's side as the gateway would. Unless an error frame came first, the SDK then connects
// again.
func (s *socket) hangUp() { _ = s.sandbox.Close(websocket.StatusNormalClosure, "") }

// connect reads the SDK's login, and repeats it at the gateway with the real password. It reports whether that
// worked.
func (s *socket) connect(ctx context.Context) bool {
	b := s.bridge
	helloCtx, cancel := context.WithTimeout(ctx, worldapi.HandshakeTimeout)
	defer cancel()
	hello, ok := s.next(helloCtx)
	switch {
	case !ok:
		return false
	case hello.Type != connectRequest:
		s.fail(ctx, "", b.refuse("a request", errors.New("sdk_connect must come first")))
		return false
	case hello.Username != "" && !b.isOwn(hello.Username):
		s.fail(ctx, "", b.refuse("a connection", b.errOtherPlayer()))
		return false
	}

	s.mode = cmp.Or(hello.Mode, worldapi.Control)
	var err error
	s.upstream, err = b.dial(ctx, s.mode, hello.ClientID)
	if errors.Is(err, worldapi.ErrWrongPassword) {
		s.fail(ctx, "", "Authentication failed: "+worldapi.ErrWrongPassword.Error()+". Only the operator can put that right.")
	}
	if err != nil {
		b.cfg.Logger.Debug("an SDK could not be connected", "error", err)
	}
	return err == nil
}

func (b *Bridge) errOtherPlayer() error {
	return fmt.Errorf("you can act only as %s. Reach other players and avatars by chat", b.cfg.Name)
}

// next returns the SDK's next request. It reports false if the read fails or the frame is not a
// valid request, and the caller must then close the socket.
func (s *socket) next(ctx context.Context) (request, bool) {
	_, frame, err := s.sandbox.Read(ctx)
	if errors.Is(err, websocket.ErrMessageTooBig) {
		s.bridge.refuse("a request", errTooLarge)
	}
	if err != nil || s.bridge.requests.Wait(ctx) != nil {
		return request{}, false
	}
	r, err := parseRequest(frame)
	if err != nil {
		s.fail(ctx, "", s.bridge.refuse("a request", err))
	}
	return r, err == nil
}

// relayToGateway passes on the SDK's requests that admit allows, always under the avatar's own name.
func (s *socket) relayToGateway(ctx context.Context) {
	for {
		r, ok := s.next(ctx)
		if !ok {
			return
		}
		if !s.admit(ctx, r) {
			continue
		}
		r.Username = s.bridge.cfg.Name
		if s.upstream.Send(ctx, r) != nil {
			return
		}
	}
}

// admit reports whether a request is to be passed on, and answers it if not.
func (s *socket) admit(ctx context.Context, r request) bool {
	b := s.bridge
	switch {
	case r.Type == connectRequest:
		s.fail(ctx, "", "Already connected on this socket")
		return false
	case r.Type == screenshotRequest:
		return b.expensive.Wait(ctx) == nil
	case s.mode == worldapi.Observe && !r.Action.isChat():
		s.fail(ctx, r.ActionID, "Observe mode can only send chat")
		return false
	}
	if err := r.Action.check(b.guard); err != nil {
		what := "an action"
		if r.Action.isChat() {
			what = "a chat message"
		}
		result := actionResult{Message: b.refuse(what, err), Phase: "validation", Reason: "refused"}
		s.reply(ctx, reply{Type: "sdk_action_result", ActionID: r.ActionID, Result: &result})
		return false
	}
	if kind := r.Action.kind(); kind != "wait" && kind != "none" {
		b.actions.Add(1)
	}
	return true
}

// relayToSandbox passes on the gateway's frames, cleaned.
func (s *socket) relayToSandbox(ctx context.Context) {
	filter := newFilter(s.bridge.cfg.Password)
	raw, err := s.upstream.Welcome, error(nil)
	for ; err == nil; raw, err = s.upstream.Read(ctx) {
		// A message that is not a frame is dropped, because it cannot be cleaned. So is the blank
		// state that comes when game clients swap, because a running script would conclude that the
		// character had lost everything.
		if f := parseFrame(raw); f.Type != "" && !f.isBlankState() && s.write(ctx, filter.clean(f)) != nil {
			return
		}
	}
}

// fail sends the SDK an error frame.
func (s *socket) fail(ctx context.Context, actionID, message string) {
	s.reply(ctx, reply{Type: "sdk_error", ActionID: actionID, Error: message})
}

func (s *socket) reply(ctx context.Context, r reply) {
	if frame, err := json.Marshal(r); err == nil {
		_ = s.write(ctx, frame) // A failed write closes the socket, which the next read sees.
	}
}

func (s *socket) write(ctx context.Context, frame []byte) error {
	ctx, cancel := context.WithTimeout(ctx, stallTime)
	defer cancel()
	return s.sandbox.Write(ctx, websocket.MessageText, frame)
}
