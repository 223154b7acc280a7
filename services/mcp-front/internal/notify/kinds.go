package notify

import (
	"context"
	"slices"

	"github.com/waygate/waygate/internal/admin"
)

// The front's own kinds of notification. A game's kinds have a dot in their names.
const (
	kindApproval  = "approval"
	approvalTitle = "Approval needed"
	kindOffline   = "offline"
	offlineTitle  = "Service offline"
)

// Kinds lists the kinds of notification, with the destinations that get each.
func (n *Notifier) Kinds(context.Context, admin.None) (admin.Kinds, error) {
	kinds := []admin.Kind{{Name: kindApproval, Title: approvalTitle, Default: true}, {Name: kindOffline, Title: offlineTitle, Default: true}}
	for _, spoke := range n.Spokes() {
		for _, declared := range spoke.Manifest.Notifications {
			name := declared.FullKind(spoke.Game)
			if !slices.ContainsFunc(kinds, func(k admin.Kind) bool { return k.Name == name }) {
				kinds = append(kinds, admin.Kind{Name: name, Title: declared.Title, Default: declared.Default})
			}
		}
	}
	var unknown []string
	for _, d := range n.Destinations {
		for i, kind := range kinds {
			operatorsOnly := kind.Name == kindApproval || kind.Name == kindOffline
			if d.kinds.includes(kind.Name, kind.Default) && (d.owner == "" || !operatorsOnly) {
				kinds[i].Destinations = append(kinds[i].Destinations, d.position)
			}
		}
		for _, entry := range d.kinds {
			known := slices.ContainsFunc(kinds, func(k admin.Kind) bool { return entryMatches(entry, k.Name, k.Default) })
			if !known && !slices.Contains(unknown, entry) {
				unknown = append(unknown, entry)
			}
		}
	}
	return admin.Kinds{Kinds: kinds, Unknown: unknown}, nil
}
