package hubtools

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
)

const defaultLimit = 50

// pageArguments are the arguments of a tool that pages backwards through a stream.
type pageArguments struct {
	Game   string `json:"game"`
	Limit  int    `json:"limit"`
	Cursor string `json:"cursor"`
}

func (a pageArguments) limit() int { return cmp.Or(a.Limit, defaultLimit) }

// cursor is how far a caller has paged. It is zero before the first page.
type cursor struct {
	// oldest and newest are the range of stream sequences that the pages so far were made from.
	oldest, newest uint64
}

func (c cursor) String() string { return fmt.Sprintf("%d-%d", c.oldest, c.newest) }

func (a pageArguments) cursor() (c cursor, err error) {
	if a.Cursor == "" {
		return c, nil
	}
	if _, err := fmt.Sscanf(a.Cursor, "%d-%d", &c.oldest, &c.newest); err != nil || c.String() != a.Cursor {
		return c, spoke.Errorf(spoke.InvalidArguments, "cursor must be the next_cursor of an earlier result")
	}
	return c, nil
}

// pageEnd is the part of a result that is about the page.
type pageEnd struct {
	Unreadable int    `json:"unreadable,omitempty"`
	NextCursor string `json:"next_cursor,omitempty"`
}

// pager turns stored messages into the items of one page.
type pager[Item any] struct {
	stream, filter string
	// tail reads the stream.
	tail func(context.Context, jetstream.JetStream, hubstore.TailQuery) ([]hubstore.Stored, bool, error)
	// perItem is the most messages that one item can be made from.
	perItem int
	// convert is called newest first. keep is false for a message that adds no item.
	convert func(msg hubstore.Stored, given cursor) (item Item, keep bool, err error)
}

// page returns the newest items that fit the limit and the size of a result, oldest first.
func (p pager[Item]) page(ctx context.Context, t tools, args pageArguments) (items []Item, end pageEnd, err error) {
	given, err := args.cursor()
	if err != nil {
		return nil, end, err
	}
	stored, more, err := p.tail(ctx, t.js, hubstore.TailQuery{Stream: p.stream, Filter: p.filter, Limit: args.limit() * p.perItem, Before: given.oldest})
	if err != nil {
		return nil, end, unreadable(err)
	}

	items = []Item{}
	var budget wire.Budget
	next := given
	for _, msg := range slices.Backward(stored) {
		item, keep, err := p.convert(msg, given)
		if err != nil {
			end.Unreadable++
		} else if keep {
			if len(items) == args.limit() || !budget.Fits(item) {
				more = true
				break
			}
			items = append(items, item)
		}
		next = cursor{oldest: msg.Sequence, newest: max(next.newest, msg.Sequence)}
	}
	if more {
		end.NextCursor = next.String()
	}
	slices.Reverse(items)
	return items, end, nil
}

func unreadable(err error) error {
	return spoke.Errorf(spoke.Unavailable, "%w; try again, or run `waygate doctor`", err)
}
