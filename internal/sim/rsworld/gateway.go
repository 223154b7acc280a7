package rsworld

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// frame is any message from the gateway.
type frame struct {
	Type             string          `json:"type"`
	Success          bool            `json:"success,omitempty"`
	Mode             string          `json:"mode,omitempty"`
	OtherControllers *int            `json:"otherControllers,omitempty"`
	MaxMessageLength int             `json:"maxMessageLength,omitempty"`
	Status           string          `json:"status,omitempty"`
	Reason           string          `json:"reason,omitempty"`
	ActionID         string          `json:"actionId,omitempty"`
	ScreenshotID     string          `json:"screenshotId,omitempty"`
	DataURL          string          `json:"dataUrl,omitempty"`
	Error            string          `json:"error,omitempty"`
	Result           *result         `json:"result,omitempty"`
	State            json.RawMessage `json:"state,omitempty"`
	StateReceivedAt  int64           `json:"stateReceivedAt,omitempty"`
}

// object is read as JavaScript reads one: keys match exactly, and the last of a repeated key wins.
type object map[string]json.RawMessage

func field[T any](o object, key string) (value T) {
	_ = json.Unmarshal(o[key], &value) // A missing or mistyped field reads as zero.
	return value
}

func (o object) text(key string) string { return field[string](o, key) }

// sdk is a connected controller or observer.
type sdk struct {
	peer           *peer
	id, name, mode string
}

// bot is what the gateway knows of one name's game client.
type bot struct {
	name      string
	character *character
	client    *peer
	// next is a client that waits for this one to leave.
	next   *peer
	waited int

	state   json.RawMessage
	stateAt time.Time

	// These belong to one client session.
	tick, revision int
	window         []Message
}

func (w *World) receive(p *peer, data []byte) {
	w.record.Frames = keep(w.record.Frames, string(data))
	var message object
	if err := json.Unmarshal(data, &message); err != nil || message.text("type") == "" {
		p.send(frame{Type: "error", Error: "Invalid message: malformed JSON"})
		w.dismiss(p, "")
		return
	}
	switch kind := message.text("type"); {
	case kind == "sdk_connect" && p.bot == nil:
		w.connectSDK(p, message)
	case kind == "connected" && p.bot == nil && p.sdk == nil:
		w.connectClient(p, message)
	case kind == "sdk_action" && p.sdk != nil:
		w.requestAction(p.sdk, message)
	case kind == "sdk_screenshot_request" && p.sdk != nil:
		id := message.text("screenshotId")
		if b := w.online(p.sdk.name); b != nil {
			b.client.send(frame{Type: "screenshot_request", ScreenshotID: id})
		} else {
			p.send(frame{Type: "sdk_error", ScreenshotID: id, Error: "Bot not connected"})
		}
	case kind == "screenshot_response" && p.bot != nil && message.text("dataUrl") != "":
		w.broadcast(p.bot.name, frame{Type: "sdk_screenshot_response", ScreenshotID: message.text("screenshotId"), DataURL: message.text("dataUrl")})
	}
}

// authenticate returns the gateway's refusal, or "". An unknown name becomes an account.
func (w *World) authenticate(login Login) string {
	known, exists := w.accounts[fold(login.Name)]
	valid := fold(login.Name) != "" && len(login.Name) <= 12 && login.Password != "" && len(login.Password) <= 20
	refusal := ""
	switch {
	case w.loginDown:
		refusal = "Authentication failed: Login server not available"
	case !valid, exists && known != login.Password:
		refusal = "Authentication failed: Invalid username or password"
	default:
		w.accounts[fold(login.Name)] = login.Password
		login.Accepted = true
	}
	w.record.Logins = keep(w.record.Logins, login)
	return refusal
}

func loginOf(message object, role string) Login {
	return Login{Name: message.text("username"), Password: message.text("password"), ClientID: message.text("clientId"), Role: role}
}

func (w *World) connectSDK(p *peer, message object) {
	if p.sdk != nil {
		p.send(frame{Type: "sdk_error", Error: "Already connected on this socket"})
		return
	}
	login := loginOf(message, cmp.Or(message.text("mode"), "control"))
	if refusal := w.authenticate(login); refusal != "" {
		p.send(frame{Type: "sdk_error", Error: refusal})
		w.dismiss(p, "")
		return
	}
	if login.Role == "control" {
		for _, old := range w.sessionsOf(login.Name, "control") {
			old.peer.send(frame{Type: "sdk_error", Error: "Disconnected: another controller connected"})
			w.dismiss(old.peer, "")
		}
	}
	w.sessions++
	p.clientID = login.ClientID
	p.sdk = &sdk{peer: p, id: fmt.Sprintf("sdks-%d-sim", w.sessions), name: login.Name, mode: login.Role}
	w.sdks = append(w.sdks, p.sdk)

	welcome := frame{Type: "sdk_connected", Success: true, Mode: login.Role, OtherControllers: new(0)}
	b := w.bots[login.Name]
	if b != nil {
		welcome.MaxMessageLength = maxMessageLength
	}
	p.send(welcome)
	if b != nil && b.state != nil {
		p.send(b.stateFrame())
	}
}

func (w *World) connectClient(p *peer, message object) {
	login := loginOf(message, "client")
	if refusal := w.authenticate(login); refusal != "" {
		p.send(frame{Type: "error", Error: refusal})
		w.dismiss(p, "")
		return
	}
	b := w.bots[login.Name]
	if b == nil {
		b = &bot{name: login.Name, character: w.character(login.Name)}
		w.bots[login.Name] = b
	}
	p.bot, p.clientID = b, login.ClientID
	w.record.MostClients[b.name] = max(w.record.MostClients[b.name], w.clients(b.name))

	if b.next != nil {
		w.dismiss(b.next, LoggedOut)
	}
	// A lite client leaves as soon as the engine evicts it. A browser client has to be asked to
	// leave.
	if b.client != nil && b.client.isLite() {
		w.dismiss(b.client, LoggedOut)
	}
	if b.client != nil {
		b.client.send(frame{Type: "save_and_disconnect", Reason: "New session connecting"})
		b.next, b.waited = p, 0
		return
	}
	w.attach(b, p)
}

func (p *peer) isLite() bool { return strings.Contains(p.clientID, "-lite-") }

func (w *World) attach(b *bot, p *peer) {
	b.client, b.next = p, nil
	b.tick, b.revision, b.window = 0, 0, nil
	b.character.inWorld, b.character.bot, b.character.unattended = true, b, 0
	b.show(Message{Text: "Welcome to RuneScape."})
	p.send(frame{Type: "status", Status: "Connected to gateway"})
	w.broadcast(b.name, frame{Type: "sdk_connected", Success: true, MaxMessageLength: maxMessageLength})
}

func (w *World) endSession(p *peer) {
	b := p.bot
	switch {
	case b == nil:
		w.sdks = slices.DeleteFunc(w.sdks, func(s *sdk) bool { return s.peer == p })
	case b.next == p:
		b.next = nil
	case b.next != nil:
		w.attach(b, b.next)
	default:
		b.client, b.character.bot = nil, nil
		w.broadcast(b.name, frame{Type: "sdk_error", Error: "Bot disconnected"})
	}
}

func (w *World) requestAction(s *sdk, message object) {
	id, action := message.text("actionId"), field[object](message, "action")
	kind := action.text("type")
	isChat := kind == "say" || w.cfg.Late && kind == "privateMessage"
	b := w.online(s.name)
	switch {
	case s.mode == "observe" && !isChat:
		s.peer.send(frame{Type: "sdk_error", ActionID: id, Error: fmt.Sprintf("Observe mode can only send 'say' actions (got '%s')", kind)})
	case b == nil:
		s.peer.send(frame{Type: "sdk_error", ActionID: id, Error: "Bot not connected"})
	default:
		w.broadcast(b.name, frame{Type: "sdk_action_result", ActionID: id, Result: new(w.act(b, action))})
		w.publish(b)
	}
}

// publish sends a client's state, as it does each tick and after each action.
func (w *World) publish(b *bot) {
	b.revision++
	b.state, b.stateAt = encode(b.snapshot()), time.Now()
	w.broadcast(b.name, b.stateFrame())
}

func (b *bot) stateFrame() frame {
	return frame{Type: "sdk_state", State: b.state, StateReceivedAt: b.stateAt.UnixMilli()}
}

func (w *World) broadcast(name string, f frame) {
	for _, s := range w.sdks {
		if s.name == name {
			s.peer.send(f)
		}
	}
}

func (w *World) sessionsOf(name, mode string) (found []*sdk) {
	for _, s := range w.sdks {
		if s.name == name && s.mode == mode {
			found = append(found, s)
		}
	}
	return found
}

// online returns the bot of that exact name if it has a client.
func (w *World) online(name string) *bot {
	if b := w.bots[name]; b != nil && b.client != nil {
		return b
	}
	return nil
}

func (w *World) clients(name string) (n int) {
	for p := range w.peers {
		if p.bot != nil && p.bot.name == name {
			n++
		}
	}
	return n
}
