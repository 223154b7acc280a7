package notify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/internal/wire"
)

const (
	// maxEventAge is the age past which an event gives no notification, so that a front that was
	// off for days does not report all that it missed.
	maxEventAge = 12 * time.Hour
	// maxEventsAtOnce bounds one step, so that a backlog does not hold up a request for approval.
	maxEventsAtOnce = 5000
	// maxUnstoredEvents is how many events that give no notice may be read again after a restart.
	maxUnstoredEvents = 1000
)

// newEvents holds the notices for the events after the stored position, and the new position.
type newEvents struct {
	notices []notice
	last    hubstore.Revision
}

// worthStoring reports whether the new position must be written to the hub.
func (e newEvents) worthStoring(stored hubstore.Revision) bool {
	return len(e.notices) > 0 || stored.Time.IsZero() || e.last.Number < stored.Number || e.last.Number >= stored.Number+maxUnstoredEvents
}

// readEvents returns the notices of the events after a stored position. Without one, it starts after the newest.
func (n *Notifier) readEvents(ctx context.Context, stored hubstore.Revision, spokes []rpc.Spoke) (newEvents, error) {
	stream, err := hubstore.OpenStream(ctx, n.js, hubstore.EventStream)
	if err != nil {
		return newEvents{}, fmt.Errorf("read the events: %w", err)
	}
	info := stream.CachedInfo()
	newest := info.State.LastSeq
	if stored.Time.IsZero() {
		return newEvents{last: hubstore.Revision{Number: newest, Time: info.TimeStamp}}, nil
	}
	events := newEvents{last: hubstore.Revision{Number: max(stored.Number, n.read), Time: stored.Time}}
	if newest < events.last.Number {
		events.last.Number = 0 // The hub has lost events, and uses their numbers again. Their times tell which are new.
	}
	if newest == events.last.Number {
		return events, nil
	}
	count := 0
	err = hubstore.Scan(ctx, n.js, hubstore.EventStream, wire.Events.All(), events.last.Number+1, func(event hubstore.Stored) bool {
		isNew := event.Sequence > stored.Number || event.At.After(stored.Time)
		if isNew && info.TimeStamp.Sub(event.At) < maxEventAge {
			if item, ok := n.noticeOf(event, spokes); ok {
				events.notices = append(events.notices, item)
			}
		}
		events.last = hubstore.Revision{Number: event.Sequence, Time: times.Later(event.At, events.last.Time)}
		count++
		return count < maxEventsAtOnce
	})
	if count == 0 {
		events.last.Number = newest // The events in between have aged out of the stream.
	}
	return events, err
}

// noticeOf returns the notice of an event, if its game declares one that a destination wants.
func (n *Notifier) noticeOf(event hubstore.Stored, spokes []rpc.Spoke) (notice, bool) {
	for _, spoke := range spokes {
		if spoke.Game != event.Game || spoke.Instance != event.Instance {
			continue
		}
		for _, declared := range spoke.Manifest.Notifications {
			var record wire.Record
			if declared.Event != event.Name || wire.DecodeVersioned(event.Data, wire.RecordVersion, &record) != nil || !matches(declared, record.Data) {
				continue
			}
			item := declaredNotice(spoke.Address, declared, record.Data)
			item.owner = record.Owner
			return item, slices.ContainsFunc(n.Destinations, func(d Destination) bool { return d.wants(item) })
		}
	}
	return notice{}, false
}

// declaredNotice returns the notice for a game's notification, with an event's fields filled into
// its text.
func declaredNotice(from wire.Address, declared wire.Notification, fields []byte) notice {
	item := notice{Kind: declared.FullKind(from.Game), byDefault: declared.Default, Title: declared.Title}
	item.Text = cmp.Or(strings.TrimSpace(fill(declared.Text, fields)), declared.Title) // Most services refuse an empty message.
	if from.Instance != wire.DefaultInstance {
		item.Title += " on " + from.Instance
	}
	if declared.Urgent {
		item.Priority = high
	}
	return item
}
