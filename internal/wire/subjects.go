package wire

import (
	"cmp"
	"strings"

	"github.com/waygate/waygate/proto"
)

// Family is the second token of a subject. The game and the instance follow it.
type Family string

// These are the families. The comment beside each lists the tokens that follow the instance.
const (
	Calls     Family = "call"     // tool, role
	Reads     Family = "read"     // resource, role
	Cancels   Family = "cancel"   // call id
	Progress  Family = "progress" // call id
	Changes   Family = "changed"  // resource
	Events    Family = "event"    // kind
	States    Family = "state"    // topic
	Catalog   Family = "catalog"  // service
	Beats     Family = "beat"     // service
	Probes    Family = "probe"    // service
	Audits    Family = "audit"    // service
	Approvals Family = "approval" // service
)

// Subjects outside the families.
const (
	// RollCall asks every spoke for its manifest and a heartbeat.
	RollCall = "wg.rollcall"
	// CatalogPruned tells catalog readers that a manifest was removed.
	CatalogPruned = "wg.pruned"
	// CallQueue is the one queue group for calls, so that no two spokes run the same call.
	CallQueue = "spokes"
	// InboxRoot starts every reply subject.
	InboxRoot = "_INBOX."
)

// IsInbox reports whether a reply subject is an inbox, and so may be answered. The hub allows a reply on
// any subject, so without this check a caller could make a service publish on a subject that the caller is
// denied.
func IsInbox(subject string) bool { return strings.HasPrefix(subject, InboxRoot) }

// Subject joins tokens, which may be wildcards, onto the family's prefix.
func (f Family) Subject(tokens ...string) string {
	return "wg." + string(f) + "." + strings.Join(tokens, ".")
}

// Of returns one spoke's subject. It is for the families whose last token is a service.
func (f Family) Of(a Address) string { return f.Subject(a.Game, a.Instance, a.Service) }

// All matches the whole family.
func (f Family) All() string { return f.Subject(">") }

// Route is a parsed subject of one of the families.
type Route struct {
	Family   Family
	Game     string
	Instance string
	// Name is the token after the instance.
	Name string
	// Role is set for Calls and Reads.
	Role proto.Role
}

// ParseSubject splits a subject. It checks the shape, not the names.
func ParseSubject(subject string) (Route, bool) {
	tokens := strings.Split(subject, ".")
	if len(tokens) < 5 || tokens[0] != "wg" {
		return Route{}, false
	}
	route := Route{Family: Family(tokens[1]), Game: tokens[2], Instance: tokens[3], Name: tokens[4]}
	if route.Family != Calls && route.Family != Reads {
		return route, len(tokens) == 5
	}
	if len(tokens) != 6 {
		return Route{}, false
	}
	route.Role = proto.Role(tokens[5])
	return route, true
}

// Address returns the spoke that the subject names. It is for the families whose last token is a service.
func (r Route) Address() Address { return Address{r.Game, r.Instance, r.Name} }

// LinkSubject returns the prefix under which a game's link, such as osrs-link, publishes. The hub lets a
// link use only its own owner's prefix, so the subject proves whose data it is.
func LinkSubject(game, owner string) string {
	return "wg.private." + game + ".link." + cmp.Or(owner, NoOwner)
}
