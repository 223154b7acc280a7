package hubtools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
)

type eventArguments struct {
	pageArguments
	Instance string `json:"game_instance"`
	Kind     string `json:"kind"`
}

type eventPage struct {
	Events []event `json:"events"`
	pageEnd
}

type event struct {
	Game     string          `json:"game"`
	Instance string          `json:"instance"`
	Kind     string          `json:"kind"`
	At       time.Time       `json:"at"`
	Owner    string          `json:"owner,omitempty"`
	Data     json.RawMessage `json:"data"`
}

// recentEvents returns a page of events. It does not filter by owner, because no owner's token
// reaches the hub's tools.
func (t tools) recentEvents(ctx context.Context, _ *spoke.Call, args eventArguments) (page eventPage, err error) {
	page.Events, page.pageEnd, err = pager[event]{
		stream:  hubstore.EventStream,
		tail:    hubstore.Tail,
		filter:  wire.Events.Subject(cmp.Or(args.Game, "*"), cmp.Or(args.Instance, "*"), cmp.Or(args.Kind, "*")),
		perItem: 1,
		convert: toEvent,
	}.page(ctx, t, args.pageArguments)
	// The filter is checked last, so that what a retired game or kind left behind can still be read.
	if err == nil && len(page.Events) == 0 && page.Unreadable == 0 && args.Cursor == "" {
		err = checkFilter(t.catalog.Spokes(), args)
	}
	return page, err
}

func toEvent(msg hubstore.Stored, _ cursor) (event, bool, error) {
	var record wire.Record
	if err := wire.DecodeVersioned(msg.Data, wire.RecordVersion, &record); err != nil {
		return event{}, false, err
	}
	if !wire.IsObject(record.Data) {
		return event{}, false, errors.New("the data is not an object")
	}
	return event{msg.Game, msg.Instance, msg.Name, msg.At.UTC(), record.Owner, record.Data}, true, nil
}
