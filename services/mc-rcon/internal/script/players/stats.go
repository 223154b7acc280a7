package players

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/spelling"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/privacy"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/stats"
)

func init() { toolbox.Register("player_stats", withoutHostDetails(runPlayerStats)) }

// advancementsStat is the name under which advancements are listed and ranked.
const advancementsStat = "advancements"

type statsArgs struct {
	Player string `json:"player"`
	Stat   string `json:"stat"`
	paging
}

type statsResult struct {
	Player string `json:"player,omitempty"`
	Stat   string `json:"stat,omitempty"`
	Unit   string `json:"unit,omitempty"`
	// Total counts the entries of the list that is paged: Ranking, else Stats, else Advancements.
	Total            int                 `json:"total"`
	Ranking          []rankedPlayer      `json:"ranking,omitzero"`
	Stats            []statistic         `json:"stats,omitzero"`
	AdvancementsDone *int                `json:"advancements_done,omitempty"`
	Advancements     []stats.Advancement `json:"advancements,omitzero"`
	NextCursor       string              `json:"next_cursor,omitempty"`
	Note             string              `json:"note,omitempty"`
	world.Damage
	Files toolbox.Freshness `json:"files"`
}

type statistic struct {
	Stat  string  `json:"stat"`
	Value float64 `json:"value"`
	Unit  string  `json:"unit,omitempty"`
}

func newStatistic(name string, stored int64) statistic {
	value, unit := stats.Humanize(name, stored)
	return statistic{name, value, unit}
}

func runPlayerStats(ctx context.Context, env *toolbox.Env, args statsArgs) (*statsResult, error) {
	scope := privacy.Common // A ranking is public.
	if args.Player = strings.TrimSpace(args.Player); args.Player != "" {
		scope = privacy.OfPlayer(env.Who(), args.Player)
	}
	if err := env.Privacy.Check(env, proto.Read, scope); err != nil {
		return nil, err
	}
	if args.Stat = stats.Name(args.Stat); args.Player == "" {
		args.Stat = cmp.Or(args.Stat, stats.PlayTime)
	}
	w, files, err := env.FreshWorld(ctx)
	if err != nil {
		return nil, err
	}
	everyone, err := openDirectory(env, w)
	if err != nil {
		return nil, err
	}
	everyone.addStatsOnly()
	result := &statsResult{Stat: args.Stat, Files: files}
	if args.Player == "" {
		return result, result.rank(ctx, everyone, args)
	}
	account, err := everyone.find(ctx, args.Player)
	if err != nil {
		return nil, err
	}
	return result, result.describe(w, account, args)
}

// describe fills in one player's statistics, advancements or both.
func (r *statsResult) describe(w *world.World, account world.Account, args statsArgs) error {
	r.Player = label(account)
	question, budget := hashOf(account.UUID, args.Stat), &wire.Budget{}
	if args.Stat != advancementsStat {
		numbers, err := stats.Read(w.Dir(), account.UUID)
		if err != nil {
			return err
		}
		all := listStats(numbers, args.Stat)
		if r.Total = len(all); args.Stat != "" {
			r.Note = noteOnStat(args.Stat, numbers)
		}
		if r.Stats, r.NextCursor, err = pageOf(all, args.paging, question, budget); err != nil || args.Stat != "" || args.Cursor != "" {
			return err
		}
	}
	advancements, err := stats.Advancements(w.Dir(), account.UUID)
	if err != nil {
		return err
	}
	r.AdvancementsDone = new(countDone(advancements))
	if args.Stat == advancementsStat {
		r.Total = len(advancements)
		r.Advancements, r.NextCursor, err = pageOf(advancements, args.paging, question, budget)
	} else if r.Advancements = fitting(advancements, args.limit(), budget); len(r.Advancements) < len(advancements) {
		r.Note = "Only the latest advancements are listed. Pass stat=advancements for all of them."
	}
	return err
}

// listStats returns the statistics in a selection, or all if it is empty. The general ones come
// first, then the sums, and then the rest, highest first.
func listStats(numbers stats.Stats, selection string) []statistic {
	var general, grouped []statistic
	for _, name := range slices.Sorted(maps.Keys(numbers)) {
		switch {
		case selection == "" && stats.GroupOf(name) == "":
			general = append(general, newStatistic(name, numbers[name]))
		case selection == "" || selection != name && stats.Selects(selection, name):
			grouped = append(grouped, newStatistic(name, numbers[name]))
		}
	}
	if selection != "" {
		general = append(general, newStatistic(selection, numbers.Get(selection)))
	}
	for _, group := range stats.Groups {
		if sum := numbers.Get(group); sum > 0 && selection == "" {
			general = append(general, newStatistic(group, sum))
		}
	}
	slices.SortStableFunc(grouped, func(a, b statistic) int { return cmp.Compare(b.Value, a.Value) })
	return append(general, grouped...)
}

func countDone(advancements []stats.Advancement) (done int) {
	for _, advancement := range advancements {
		if advancement.Done {
			done++
		}
	}
	return done
}

// commonStats are names that are known to be valid, even if nobody has a count for them.
var commonStats = slices.Concat([]string{"jump", "deaths", "mob_kills", "player_kills", stats.PlayTime, advancementsStat}, stats.Groups)

// noteOnStat returns a note about what a selection of statistics leaves out, or about why it is empty.
// The game stores no zeros, so a name without a count may be misspelt.
func noteOnStat(selection string, numbers stats.Stats) string {
	if group, ore, _ := strings.Cut(selection, ":"); strings.HasSuffix(ore, "_ore") && numbers[group+":deepslate_"+ore] > 0 {
		return fmt.Sprintf("This leaves out deepslate_%s, which is another block. %s:*%[1]s counts both.", ore, group)
	}
	if numbers.Get(selection) > 0 {
		return ""
	}
	if slices.Contains(commonStats, selection) {
		return "None has been counted yet."
	}
	meant := selection + "_one_cm" // Each distance has a name like walk_one_cm.
	if numbers[meant] == 0 {
		meant = spelling.Nearest(selection, append(slices.Sorted(maps.Keys(numbers)), commonStats...))
	}
	if meant != "" && meant != selection {
		return "Nothing is counted under that name. Did you mean " + meant + "?"
	}
	return "Nothing is counted under that name. Names are like jump, deaths, play_time, mined or mined:diamond_ore."
}
