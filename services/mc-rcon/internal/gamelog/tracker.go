package gamelog

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/mcname"
)

// The kinds of event that the hub carries.
const (
	EventChat        = "chat"
	EventJoin        = "join"
	EventLeave       = "leave"
	EventAdvancement = "advancement"
	EventDeath       = "death"
	EventLag         = "lag"
	EventStart       = "server_start"
	EventStop        = "server_stop"
	EventCrash       = "crash"
)

// EventKinds lists the kinds above.
var EventKinds = []string{EventChat, EventJoin, EventLeave, EventAdvancement, EventDeath, EventLag, EventStart, EventStop, EventCrash}

// The kinds of event that only history uses. A plugin can hide a join or a leave, but not a
// login or a logout.
const (
	EventCommand = "command"
	EventUUID    = "uuid"
	EventLogin   = "login"
	EventLogout  = "logout"
)

// The reasons for a crash.
const (
	CrashException = "exception"
	CrashHang      = "hang"
	CrashKilled    = "killed"
)

const (
	// maxEntry is the longest name and text, in bytes, that give an event. It is far above what
	// a player can type.
	maxEntry = 4 << 10
	// maxOnline caps the lists of players, which grow for ever if the log does not say who leaves.
	maxOnline = 10_000
	// longestLag is how long the watchdog lets a tick take by default.
	longestLag = time.Minute
	maxCause   = 300
)

// An Event is something that happened on the server. Its Kind is empty if a line reports nothing.
type Event struct {
	Kind   string
	Player string // Player is an account name, as far as the log tells.
	// Text is the message of a chat, death, command or crash, the title of an advancement, or
	// the version of a start.
	Text string
	// Detail is a lag's milliseconds, a crash's reason, a login's address or a UUID.
	Detail string
	// Report is the file name of a crash's report.
	Report string

	// Display is the name in a chat, advancement or death line.
	Display string
	// Unconfirmed marks an advancement or death whose Display matches no player that the log shows as
	// online. It may be forged, so it counts only if the server confirms the name.
	Unconfirmed bool
}

// A Phase is what the server was last seen doing.
type Phase int

// The phases.
const (
	PhaseUnknown Phase = iota
	PhaseStarting
	PhaseRunning
	PhaseFailing // An exception is ending the server, and its crash event is still to come.
	PhaseCrashed
	PhaseStopped
)

// State is what earlier lines have told. It encodes as JSON. The zero value knows nothing.
type State struct {
	Phase   Phase
	Version string
	Cause   string // Cause is the exception, in PhaseFailing.
	// Online has the display name of each account that has joined.
	Online map[string]string
	// LoggedIn has the accounts that have connected, with or without a join message.
	LoggedIn map[string]bool
	// Connecting and Disconnecting are the accounts that the server last named as arriving and
	// leaving.
	Connecting, Disconnecting string
}

// A Tracker turns lines into events. It must see each line once, in order, because what a line
// means depends on who is online and on whether the server has crashed.
type Tracker struct {
	Parser Parser
	State
	// Clock is the time of day of the last line that had a header, and Dated is set once one has.
	Clock time.Duration
	Dated bool
	// Date is that line's date, which only Forge writes, like "29Oct2024".
	Date string
}

// Read returns the event that a line reports.
func (t *Tracker) Read(line string) Event {
	r, ok := parseHeader(line)
	if !ok {
		if t.Phase == PhaseFailing && t.Cause == "" {
			t.Cause = strings.TrimSpace(Clean(line[:min(len(line), maxCause)]))
		}
		return Event{}
	}
	if clock, ok := r.timeOfDay(); ok {
		t.Clock, t.Dated, t.Date = clock, true, r.date
	}
	entry := t.Parser.parseRecord(r)
	if entry.Kind == Other || len(entry.Name)+len(entry.Text) > maxEntry {
		return Event{}
	}
	if entry.Name == "" {
		return t.serverEvent(entry)
	}
	if t.Phase == PhaseUnknown && (entry.Kind == Chat || entry.Kind == LoggedIn) {
		t.Phase = PhaseRunning
	}
	return t.playerEvent(entry)
}

// Ended returns the crash event of a server whose process is gone, unless the log has already
// reported a stop or a crash, or has not shown the server running.
func (t *Tracker) Ended() Event {
	switch t.Phase {
	case PhaseFailing:
		return t.crash(CrashException, t.Cause)
	case PhaseRunning:
		return t.crash(CrashKilled, "The server ended without logging a stop. It may have been killed, or have run out of memory or power.")
	}
	return Event{}
}

func (t *Tracker) crash(reason, message string) Event {
	if t.Phase == PhaseCrashed {
		return Event{} // The watchdog logs a hang, and then a report of the same crash.
	}
	t.Phase, t.Cause = PhaseCrashed, ""
	return Event{Kind: EventCrash, Detail: reason, Text: cmp.Or(message, "The server crashed with an exception.")}
}

func (t *Tracker) serverEvent(entry Entry) (event Event) {
	switch entry.Kind {
	case Starting:
		event = t.Ended()
		t.State = State{Phase: PhaseStarting, Version: entry.Text}
	case Started:
		t.State = State{Phase: PhaseRunning, Version: t.Version}
		event = Event{Kind: EventStart, Text: t.Version}
	case Stopping:
		// The game logs the same line after an exception.
		if t.Phase == PhaseFailing || t.Phase == PhaseCrashed {
			return t.Ended()
		}
		t.Phase, event = PhaseStopped, Event{Kind: EventStop}
	case Exception:
		if t.Phase != PhaseCrashed {
			t.Phase = PhaseFailing
		}
	case CrashReport:
		if event = t.crash(CrashException, t.Cause); event.Kind != "" {
			event.Report = entry.Text[strings.LastIndexAny(entry.Text, `/\`)+1:]
		}
	case Hang:
		event = t.crash(CrashHang, entry.Text+".")
	case Lag:
		// Very long lag with nobody online is ignored, because a server that was paused while empty
		// finds itself far behind when it wakes.
		if behind, _ := strconv.ParseInt(entry.Text, 10, 64); behind < longestLag.Milliseconds() || len(t.Online)+len(t.LoggedIn) > 0 {
			event = Event{Kind: EventLag, Detail: entry.Text}
		}
	}
	return event
}

func (t *Tracker) playerEvent(entry Entry) Event {
	switch entry.Kind {
	case Chat:
		return Event{Kind: EventChat, Player: t.identify(entry.Name), Display: entry.Name, Text: entry.Text}
	case Command:
		return Event{Kind: EventCommand, Player: entry.Name, Text: entry.Text}
	case Advancement:
		player, certain := Identify(entry.Name, t.Online)
		return Event{Kind: EventAdvancement, Player: player, Display: entry.Name, Text: entry.Text, Unconfirmed: !certain && !mcname.IsAccount(entry.Name)}
	case Death:
		player := ShownAs(entry.Name, t.Online)
		if t.LoggedIn[entry.Name] {
			player = entry.Name
		}
		return Event{Kind: EventDeath, Player: player, Display: entry.Name, Text: entry.Text, Unconfirmed: player == ""}
	}
	return t.connectionEvent(entry)
}

// identify is Identify with a short cut for a plain name, which most chat has.
func (t *Tracker) identify(display string) string {
	if _, isAccount := t.Online[display]; isAccount {
		return display
	}
	account, _ := Identify(display, t.Online)
	return account
}

func (t *Tracker) connectionEvent(entry Entry) Event {
	if t.Online == nil || t.LoggedIn == nil || len(t.Online)+len(t.LoggedIn) >= maxOnline {
		t.Online, t.LoggedIn = map[string]string{}, map[string]bool{}
	}
	switch entry.Kind {
	case Connecting, LoggedIn:
		if _, here := t.Online[entry.Name]; !here { // Paper logs the join before the login.
			t.Connecting = entry.Name
		}
		if entry.Kind == Connecting {
			return Event{Kind: EventUUID, Player: entry.Name, Detail: entry.Text}
		}
		t.LoggedIn[entry.Name] = true
		return Event{Kind: EventLogin, Player: entry.Name, Detail: entry.Text}
	case Disconnecting:
		t.Disconnecting = entry.Name
		delete(t.LoggedIn, entry.Name)
		return Event{Kind: EventLogout, Player: entry.Name}
	case Join:
		if player := confirmedAccount(entry.Name, &t.Connecting); player != "" {
			t.Online[player] = entry.Name
			return Event{Kind: EventJoin, Player: player}
		}
	case Leave:
		if player := confirmedAccount(entry.Name, &t.Disconnecting); player != "" {
			delete(t.Online, player)
			delete(t.LoggedIn, player)
			return Event{Kind: EventLeave, Player: player}
		}
	}
	return Event{}
}

// confirmedAccount returns the account that joined or left, or "" if the line may be forged. A
// display name that is more than a plain name counts only if the server has just announced the
// account, because a plugin may log text that a player chose.
func confirmedAccount(display string, announced *string) (account string) {
	if *announced != "" && strings.Contains(display, *announced) {
		account, *announced = *announced, ""
	} else if mcname.IsAccount(display) {
		account = display
	}
	return account
}
