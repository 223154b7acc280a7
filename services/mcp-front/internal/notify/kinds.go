package notify

import (
	"context"
	"slices"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/wire"
)

// The front's own kinds of notification. A game's kinds have a dot in their names.
const (
	kindApproval  = "approval"
	approvalTitle = "Approval needed"
	kindOffline   = "offline"
	offlineTitle  = "Service offline"
)

// Kinds lists the kinds of notification, with the destinations that get each.
func (n *Notifier) Kinds(context.Context, admin.None) (list admin.Kinds, err error) {
	// forOwners is true for a kind whose events can belong to an owner.
	add := func(kind admin.Kind, forOwners bool) {
		if slices.ContainsFunc(list.Kinds, func(k admin.Kind) bool { return k.Name == kind.Name }) {
			return
		}
		for _, d := range n.Destinations {
			if d.kinds.includes(kind.Name, kind.Default) && (d.owner == "" || forOwners) {
				kind.Destinations = append(kind.Destinations, d.position)
			}
		}
		list.Kinds = append(list.Kinds, kind)
	}
	add(admin.Kind{Name: kindApproval, Title: approvalTitle, Default: true}, false)
	add(admin.Kind{Name: kindOffline, Title: offlineTitle, Default: true}, false)
	for _, spoke := range n.Spokes() {
		for _, declared := range spoke.Manifest.Notifications {
			kind := admin.Kind{Name: declared.FullKind(spoke.Game), Title: declared.Title, Default: declared.Default}
			add(kind, !declared.Degraded && wire.HasOwners(spoke.Game, spoke.Manifest))
		}
	}
	for _, s := range n.senders {
		list.Destinations = append(list.Destinations, *s.last.Load())
		for _, entry := range s.kinds {
			known := slices.ContainsFunc(list.Kinds, func(k admin.Kind) bool { return entryMatches(entry, k.Name, k.Default) })
			if !known {
				list.Unknown = lists.AppendOnce(list.Unknown, entry)
			}
		}
	}
	return list, nil
}
