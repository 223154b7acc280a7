package spoke

import "github.com/waygate/waygate/internal/wire"

// Notification says how an event is worded on a person's phone, and whether it is
// sent by default. For example:
//
//	spoke.Notification{Event: "crash", Title: "The server crashed", Text: "It stopped[: {reason}].", Default: true}
//
// docs/guides/writing-a-spoke.md describes each field.
type Notification = wire.Notification

// DeclareNotifications says which of the spoke's events can be sent to the destinations
// in WAYGATE_NOTIFY. Call it before Run, which reports a malformed one. An event that
// has an owner is sent only to that owner's destinations.
func (s *Spoke) DeclareNotifications(notifications ...Notification) {
	s.manifest.Notifications = append(s.manifest.Notifications, notifications...)
}
