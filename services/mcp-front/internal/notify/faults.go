package notify

import (
	"maps"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/wire"
)

// settleTime is how long a spoke must stay in a state before it is reported, so that a restart
// gives no notification.
const settleTime = time.Minute

// watchedSpoke is a spoke's state, and since when this front has seen it so.
type watchedSpoke struct {
	// fault is Offline, Degraded, or empty for a spoke that is well, paused or not set up.
	fault wire.Health
	since time.Time
}

// watch notes each spoke's state.
func (n *Notifier) watch(spokes []rpc.Spoke, now time.Time) {
	watched := make(map[wire.Address]watchedSpoke, len(spokes))
	for _, spoke := range spokes {
		current := watchedSpoke{since: now}
		_, declared := degradedNotification(spoke)
		if spoke.State == wire.Offline && !spoke.Manifest.Placeholder || spoke.State == wire.Degraded && declared {
			current.fault = spoke.State
		}
		if before, ok := n.watched[spoke.Address]; ok && before.fault == current.fault {
			current = before
		}
		watched[spoke.Address] = current
	}
	n.watched = watched
}

func degradedNotification(spoke rpc.Spoke) (wire.Notification, bool) {
	i := slices.IndexFunc(spoke.Manifest.Notifications, func(n wire.Notification) bool { return n.Degraded })
	if i < 0 {
		return wire.Notification{}, false
	}
	return spoke.Manifest.Notifications[i], true
}

// noteFaults queues a notice for each spoke that has settled in another state than
// the one last reported. It returns whether it changed the outbox.
func (n *Notifier) noteFaults(state *outbox, spokes []rpc.Spoke, now time.Time) bool {
	faults := map[string]wire.Health{}
	for _, spoke := range spokes {
		key, watched := spoke.Address.String(), n.watched[spoke.Address]
		reported := state.Faults[key]
		if watched.fault != reported && now.Sub(watched.since) >= settleTime {
			n.enqueue(state, faultNotice(spoke, reported, watched.fault))
			reported = watched.fault
		}
		if reported != "" {
			faults[key] = reported
		}
	}
	changed := !maps.Equal(faults, state.Faults)
	state.Faults = faults
	return changed
}

// faultNotice tells of a spoke's new fault, or that its last one is over.
func faultNotice(spoke rpc.Spoke, before, now wire.Health) notice {
	name := spoke.Address.String()
	declared, isDeclared := degradedNotification(spoke)
	switch {
	case now == wire.Offline:
		return notice{Kind: kindOffline, byDefault: true, Priority: high, Title: offlineTitle, Text: name + " has stopped answering."}
	case now == wire.Degraded:
		fields, _ := wire.Marshal(map[string]string{"detail": spoke.Detail}) // Strings always encode.
		return declaredNotice(spoke.Address, declared, fields)
	case before == wire.Degraded && isDeclared:
		return notice{Kind: declared.FullKind(spoke.Game), byDefault: declared.Default, Title: "Working again", Text: name + " is working again."}
	default:
		return notice{Kind: kindOffline, byDefault: true, Title: "Back online", Text: name + " is answering again."}
	}
}
