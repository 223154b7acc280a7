package rsworld

import (
	"context"
	"errors"
	"fmt"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// Register makes an account, as if someone else had logged in first.
func (w *World) Register(name, password string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.accounts[fold(name)] = password
}

// Say has a player, who need not exist, speak in public. Listeners see it in their next state.
func (w *World) Say(from, text string) { w.Whisper(from, "", text) }

// Whisper has a player send a private message.
func (w *World) Whisper(from, to, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deliver(from, packet{to: to, text: alter(text).FinalText})
}

// Show puts a line in one client's window unaltered, as a world with another alphabet might.
func (w *World) Show(name string, m Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b := w.online(name); b != nil {
		b.show(m)
	}
}

// SetCombat sets whether a character is fighting, and so cannot log out.
func (w *World) SetCombat(name string, fighting bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inCombat[fold(name)] = fighting
}

// SetLoginDown sets whether the gateway has lost the login process, and so refuses everyone.
func (w *World) SetLoginDown(down bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.loginDown = down
}

// DropClient closes the socket of a name's game client. The character stays in the world.
func (w *World) DropClient(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b := w.online(name); b != nil {
		w.dismiss(b.client, "")
	}
}

// DropObservers closes the sockets of a name's observers.
func (w *World) DropObservers(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.sessionsOf(name, "observe") {
		w.dismiss(s.peer, "")
	}
}

// Attach logs a lite client in, and returns once it plays. The client stays until ctx ends or the
// world closes its socket, and then done is closed.
func (w *World) Attach(ctx context.Context, name, password string) (done <-chan struct{}, err error) {
	conn, _, err := websocket.Dial(ctx, "ws://"+w.Gateway(), nil) //nolint:bodyclose // Dial owns the body.
	if err != nil {
		return nil, fmt.Errorf("dial the gateway: %w", err)
	}
	hello := object{
		"type": encode("connected"), "username": encode(name), "password": encode(password),
		"clientId": encode(name + "-lite-go"), "maxMessageLength": encode(maxMessageLength),
	}
	var answer frame
	err = errors.Join(wsjson.Write(ctx, conn, hello), wsjson.Read(ctx, conn, &answer))
	if err == nil && answer.Type != "status" {
		err = errors.New(answer.Error)
	}
	if err != nil {
		_ = conn.CloseNow()
		return nil, fmt.Errorf("log %s in: %w", name, err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for {
			if _, _, err := conn.Read(ctx); err != nil {
				_ = conn.CloseNow()
				return
			}
		}
	}()
	return ended, nil
}
