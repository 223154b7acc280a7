package players

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/stats"
)

type rankedPlayer struct {
	Player string  `json:"player"`
	Value  float64 `json:"value"`

	stored int64
}

// rank fills in the ranking of everyone whose statistic is above zero.
func (r *statsResult) rank(ctx context.Context, everyone *directory, args statsArgs) (err error) {
	if err := everyone.completeNames(ctx); err != nil {
		return err
	}
	var all []rankedPlayer
	totals := stats.Stats{}
	for i, account := range everyone.accounts {
		if err := ctx.Err(); err != nil {
			return err
		}
		everyone.env.Progress(i, len(everyone.accounts), "Reading statistics")
		numbers, err := readForRanking(everyone.world, account, args.Stat)
		if err != nil {
			r.Add(world.Damaged{File: account.UUID + ".json", Problem: err.Error()})
		}
		if stored := numbers.Get(args.Stat); stored > 0 {
			all = append(all, rankedPlayer{label(account), newStatistic(args.Stat, stored).Value, stored})
		}
		for name, value := range numbers {
			totals[name] += value
		}
	}
	slices.SortFunc(all, func(a, b rankedPlayer) int {
		return cmp.Or(cmp.Compare(b.stored, a.stored), strings.Compare(a.Player, b.Player))
	})
	r.Total, r.Unit, r.Note = len(all), newStatistic(args.Stat, 0).Unit, noteOnStat(args.Stat, totals)
	r.Ranking, r.NextCursor, err = pageOf(all, args.paging, hashOf(args.Stat), &wire.Budget{})
	return err
}

func readForRanking(w *world.World, account world.Account, stat string) (stats.Stats, error) {
	if stat != advancementsStat {
		return stats.Read(w.Dir(), account.UUID)
	}
	advancements, err := stats.Advancements(w.Dir(), account.UUID)
	return stats.Stats{advancementsStat: int64(countDone(advancements))}, err
}

// addStatsOnly adds the players who have statistics but no data file, as after an inventory reset.
func (d *directory) addStatsOnly() {
	listed := map[string]bool{}
	for _, account := range d.accounts {
		listed[account.UUID] = true
	}
	names := d.world.Names(d.env.Paths.Server)
	for _, uuid := range stats.UUIDs(d.world.Dir()) {
		if !listed[uuid] {
			d.accounts = append(d.accounts, world.Account{UUID: uuid, Name: names[uuid]})
		}
	}
}
