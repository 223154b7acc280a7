package statuspage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

const (
	maxEvents = 10
	// ownerSearchDepth is how many of a game's latest events are searched for an owner's. The hub
	// cannot filter them, because subjects do not include the owner.
	ownerSearchDepth = 500
	eventsTimeout    = 5 * time.Second
)

type eventsView struct {
	List        []eventView
	Unavailable bool
}

type eventView struct {
	Place, Kind, Owner string
	At, Ago            string
	Fields             []field
	Omitted            int
}

// recentEvents returns the newest events that the visitor may see, newest first.
func (p *Page) recentEvents(ctx context.Context, visitor access.Principal, spokes []rpc.Spoke, now time.Time) (view eventsView) {
	ctx, cancel := context.WithTimeout(ctx, eventsTimeout)
	defer cancel()
	query := hubstore.TailQuery{Stream: hubstore.EventStream, Limit: maxEvents}
	if visitor.Owner != "" {
		query.Limit = ownerSearchDepth
	}
	var stored []hubstore.Stored
	for _, query.Filter = range eventFilters(visitor, spokes) {
		tail, _, err := hubstore.Tail(ctx, p.js, query)
		if err != nil {
			return eventsView{Unavailable: true}
		}
		stored = append(stored, tail...)
	}
	slices.SortFunc(stored, func(a, b hubstore.Stored) int { return cmp.Compare(b.Sequence, a.Sequence) })

	for _, msg := range stored {
		var record wire.Record
		if wire.DecodeVersioned(msg.Data, wire.RecordVersion, &record) != nil || !visitor.Sees(record.Owner) {
			continue
		}
		event := eventView{
			Place: wire.Place(msg.Game, msg.Instance), Kind: words(msg.Name), Owner: plaintext.Clip(record.Owner, maxLabelBytes),
			At: msg.At.UTC().Format(time.RFC3339), Ago: ago(msg.At, now),
		}
		event.Fields, event.Omitted = fieldsOf(record.Data)
		if view.List = append(view.List, event); len(view.List) == maxEvents {
			break
		}
	}
	return view
}

// eventFilters returns subjects that cover the visitor's spokes, and no others
// unless the visitor reaches every game.
func eventFilters(visitor access.Principal, spokes []rpc.Spoke) (filters []string) {
	if visitor.Game == "" && visitor.Owner == "" {
		return []string{wire.Events.All()}
	}
	for _, spoke := range spokes {
		filters = append(filters, wire.Events.Subject(spoke.Game, cmp.Or(visitor.Instance, "*"), "*"))
	}
	return slices.Compact(filters)
}
