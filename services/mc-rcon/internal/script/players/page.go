package players

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

const (
	defaultLimit = 100
	// offsetCursor is the format of a cursor: a hash of the question, then how many entries have been
	// given.
	offsetCursor = "1_%x_%d"
)

var errCursor = proto.Errorf(proto.InvalidArguments,
	"That cursor is not from this question. Pass next_cursor with the same other arguments, or leave it out to start again.")

// paging is the arguments of every script that pages.
type paging struct {
	Limit  int    `json:"limit"`
	Cursor string `json:"cursor"`
}

func (p paging) limit() int { return cmp.Or(p.Limit, defaultLimit) }

// hashOf identifies a question by its other arguments, so that a cursor from another is refused.
func hashOf(arguments ...any) uint32 { return crc32.ChecksumIEEE(fmt.Appendln(nil, arguments...)) }

// pageOf returns the page of a list that the arguments ask for, and the cursor of the next if there is one.
func pageOf[T any](all []T, p paging, question uint32, budget *wire.Budget) (page []T, next string, err error) {
	var hash uint32
	var start int
	if p.Cursor != "" {
		if _, err := fmt.Sscanf(p.Cursor, offsetCursor, &hash, &start); err != nil || hash != question || start < 0 {
			return nil, "", errCursor
		}
	}
	page = fitting(all[min(start, len(all)):], p.limit(), budget)
	if end := start + len(page); end < len(all) {
		next = fmt.Sprintf(offsetCursor, question, end)
	}
	return page, next, nil
}

// fitting returns as many of a list's first entries as a limit and a budget allow. It is never nil.
func fitting[T any](all []T, limit int, budget *wire.Budget) []T {
	page, _ := lists.First(all, limit)
	if full := slices.IndexFunc(page, func(entry T) bool { return !budget.Fits(entry) }); full >= 0 {
		return page[:full]
	}
	return page
}
