package rsworld

import (
	"maps"
	"slices"
)

const recordLimit = 10_000

// Record is what the world really received. Each list holds its latest 10,000 entries.
type Record struct {
	Logins []Login
	// Actions are those that reached a game client.
	Actions []Action
	// Chat is what listeners received.
	Chat []Chat
	// Logouts names each character that left by the logout button.
	Logouts []string
	// Frames are all WebSocket messages, as they came.
	Frames []string
	// Requests are the method and target of each HTTP request, on either port.
	Requests []string
	// MostClients is how many game clients each name has had at once. A takeover makes it 2.
	MostClients map[string]int
	// SaveError is the last failure to write a save.
	SaveError error
}

// Login is one use of a password.
type Login struct {
	Name, Password, ClientID string
	// Role is "client", "control", "observe" or "http".
	Role     string
	Accepted bool
}

// Action is a game action. Message is set for chat.
type Action struct{ Name, Type, Message, JSON string }

// Chat is a delivered line. To is empty for public chat.
type Chat struct{ From, To, Text string }

func keep[T any](list []T, entry T) []T {
	list = append(list, entry)
	return list[max(0, len(list)-recordLimit):]
}

// Record returns a copy of the record so far.
func (w *World) Record() Record {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.record
	r.Logins, r.Actions, r.Chat = slices.Clone(r.Logins), slices.Clone(r.Actions), slices.Clone(r.Chat)
	r.Logouts, r.Frames, r.Requests = slices.Clone(r.Logouts), slices.Clone(r.Frames), slices.Clone(r.Requests)
	r.MostClients = maps.Clone(r.MostClients)
	return r
}

// Presence is the current state of one name's character and connections.
type Presence struct {
	// InWorld stays true for 500 ticks after a client is lost without logging out.
	InWorld bool
	// ClientID is that of the client that plays, or empty.
	ClientID                        string
	Clients, Controllers, Observers int
	WoodcuttingXP                   int
}

// Presence returns the current state of a name's character and connections.
func (w *World) Presence(name string) Presence {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := Presence{Clients: w.clients(name), Controllers: len(w.sessionsOf(name, "control")), Observers: len(w.sessionsOf(name, "observe"))}
	if c := w.characters[fold(name)]; c != nil {
		p.InWorld, p.WoodcuttingXP = c.inWorld, c.xp[woodcutting]
	}
	if b := w.online(name); b != nil {
		p.ClientID = b.client.clientID
	}
	return p
}
