package wire

import (
	"cmp"
	"errors"
	"fmt"
)

// Limits of a manifest's notifications.
const (
	maxNotifications         = 64
	maxNotificationTitle     = 64
	maxNotificationTextBytes = 256
)

// Notification tells the front how to word an event for a person's phone. Of
// several for one event, the first whose When matches is used.
type Notification struct {
	// Event is the kind of event that triggers the notification.
	Event string `json:"event,omitempty"`
	// When limits it to events whose fields have these values, written as text.
	When map[string]string `json:"when,omitempty"`
	// Degraded is set instead of Event. The notification is then sent once the spoke
	// has been degraded for a minute, and its only field is the status's "detail".
	Degraded bool `json:"degraded,omitempty"`

	// Kind is its name in WAYGATE_NOTIFY_KINDS, after the game's id and a dot. Empty means Event.
	Kind string `json:"kind,omitempty"`
	// Title is a few fixed words.
	Title string `json:"title"`
	// Text is a sentence in which {name} stands for a field of the event, and {a.b} for a
	// nested one. A part in square brackets is left out if a field in it is missing or empty.
	Text string `json:"text"`
	// Default sends it unless the operator has chosen other kinds.
	Default bool `json:"default,omitempty"`
	// Urgent gives it a high priority, where the destination has priorities.
	Urgent bool `json:"urgent,omitempty"`
}

// FullKind returns the name by which an operator chooses the notification, such as "mc.crash".
func (n Notification) FullKind(game string) string { return game + "." + cmp.Or(n.Kind, n.Event) }

func (m Manifest) checkNotifications() error {
	if len(m.Notifications) > maxNotifications {
		return fmt.Errorf("a spoke declares at most %d notifications", maxNotifications)
	}
	for _, n := range m.Notifications {
		if err := n.check(m); err != nil {
			return fmt.Errorf("notification %.64q: %w", n.Title, err)
		}
	}
	return nil
}

func (n Notification) check(m Manifest) error {
	switch {
	case n.Degraded == (n.Event != ""):
		return errors.New("set either its event or degraded")
	case !n.Degraded && !m.MayEmit(n.Event):
		return fmt.Errorf("%.64q is not among the declared kinds of event", n.Event)
	case n.Title == "" || len(n.Title) > maxNotificationTitle:
		return fmt.Errorf("a title has 1 to %d bytes", maxNotificationTitle)
	case n.Text == "" || len(n.Text) > maxNotificationTextBytes:
		return fmt.Errorf("a text has 1 to %d bytes", maxNotificationTextBytes)
	}
	return CheckTopic("kind", cmp.Or(n.Kind, n.Event))
}
