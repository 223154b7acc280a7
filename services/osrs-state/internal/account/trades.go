package account

import (
	"cmp"
	"slices"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// maxTrades is about four times what RuneLite keeps.
const maxTrades = 4000

// fillTrades keeps the trades of both versions, so that the history outlasts RuneLite's own and covers every PC.
func fillTrades(_ *rows, older, newer plugin.Trades) plugin.Trades {
	identity := func(t plugin.Trade) plugin.Trade {
		t.At = t.At.UTC()
		return t
	}
	inNewer := index(newer.Trades, identity)
	all := slices.DeleteFunc(slices.Clone(older.Trades), func(t plugin.Trade) bool {
		_, repeated := inNewer[identity(t)]
		return repeated
	})
	all = append(all, newer.Trades...)
	slices.SortStableFunc(all, func(a, b plugin.Trade) int { return cmp.Compare(a.At.UnixMilli(), b.At.UnixMilli()) })
	return plugin.Trades{Trades: all[max(0, len(all)-maxTrades):]}
}
