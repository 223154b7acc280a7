package hubtools

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
)

const (
	defaultLimit = 50
	// maxPageBytes leaves room for the rest of a 50 KB result.
	maxPageBytes = 48_000
)

// pageArguments page backwards through a stream.
type pageArguments struct {
	Game   string `json:"game"`
	Limit  int    `json:"limit"`
	Cursor string `json:"cursor"`
}

func (a pageArguments) limit() int { return cmp.Or(a.Limit, defaultLimit) }

// pageEnd is the part of a result that is about the page.
type pageEnd struct {
	Unreadable int    `json:"unreadable,omitempty"`
	NextCursor string `json:"next_cursor,omitempty"`
}

// pager turns stored messages into the items of one page.
type pager[Item any] struct {
	stream, filter string
	// perItem is the most messages that one item can be made from.
	perItem int
	// convert is called newest first. keep is false for a message that adds no item.
	convert func(bus.Stored) (item Item, keep bool, err error)
}

// page returns the newest items that fit the limit and the size of a result, oldest first.
func (p pager[Item]) page(ctx context.Context, t tools, args pageArguments) (items []Item, end pageEnd, err error) {
	query := bus.TailQuery{Stream: p.stream, Filter: p.filter, Limit: args.limit() * p.perItem}
	if args.Cursor != "" {
		if query.Before, err = strconv.ParseUint(args.Cursor, 10, 64); err != nil {
			return nil, end, spoke.Errorf(spoke.InvalidArguments, "cursor must be the next_cursor of an earlier result")
		}
	}
	stored, more, err := bus.Tail(ctx, t.js, query)
	if err != nil {
		return nil, end, unreadable(err)
	}

	items = []Item{}
	var size int
	var oldest uint64
	for _, msg := range slices.Backward(stored) {
		item, keep, err := p.convert(msg)
		if err != nil {
			end.Unreadable++
		} else if keep {
			encoded, _ := wire.Marshal(item) // it was just decoded from JSON
			if size += len(encoded) + 1; len(items) == args.limit() || size > maxPageBytes && len(items) > 0 {
				more = true
				break
			}
			items = append(items, item)
		}
		oldest = msg.Sequence
	}
	if more {
		end.NextCursor = strconv.FormatUint(oldest, 10)
	}
	slices.Reverse(items)
	return items, end, nil
}

func unreadable(err error) error {
	return spoke.Errorf(spoke.Unavailable, "%w; try again, or run `waygate doctor`", err)
}
