package account_test

import (
	"testing"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

var firstKill = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// withLoot merges a total of Zulrah kills, each of which took a minute and gave 100 scales.
func withLoot(a *account.Account, first time.Time, kills int64) *account.Account {
	last := first.Add(time.Duration(kills) * time.Minute)
	total := plugin.LootSource{Type: "NPC", Name: "Zulrah", Kills: kills, First: first, Last: last, Drops: []plugin.Quantity{{12934, 100 * kills}}}
	stamp := account.Stamp{Source: plugin.SourceRuneLite, At: last}
	return account.Merge(a, account.Observation{Part: plugin.PartLoot, Stamp: stamp, Value: plugin.Loot{Sources: []plugin.LootSource{total}}}, last.AddDate(1, 0, 0))
}

func TestLootSpansAreCappedAndLoseNothing(t *testing.T) {
	t.Parallel()
	a := &account.Account{}
	for kills := int64(50); kills <= 1000; kills += 2 {
		a = withLoot(a, firstKill, kills)
	}
	a = withLoot(withLoot(a, firstKill, 1000), firstKill, 600) // a repeat, and an old copy
	spans := a.LootLogs()[0].Spans
	for _, span := range spans {
		if span.Drops[0].Count() != 100*span.Kills {
			t.Errorf("%d kills gave %v", span.Kills, span.Drops)
		}
	}
	if all := account.SumSpans(spans); len(spans) != 101 || all.Kills != 1000 || spans[0].Kills != 50 || spans[100].Kills != 2 {
		t.Errorf("%d spans have %d kills, the first %d and the last %d", len(spans), all.Kills, spans[0].Kills, spans[len(spans)-1].Kills)
	}
}

func TestAResetOfLootKeepsWhatCameBefore(t *testing.T) {
	t.Parallel()
	a := withLoot(withLoot(&account.Account{}, firstKill, 300), firstKill.AddDate(0, 1, 0), 4)
	spans := a.LootLogs()[0].Spans
	if all := account.SumSpans(spans); all.Kills != 304 || all.Drops[0].Count() != 30_400 || spans[1].Kills != 4 {
		t.Errorf("got %+v in %+v", all, spans)
	}
}

func TestAFileNeverLowersOrRepeatsAKillCount(t *testing.T) {
	t.Parallel()
	kills := func(source plugin.Source, minute int, name string, count int64) account.Observation {
		stamp := account.Stamp{Source: source, At: firstKill.Add(time.Duration(minute) * time.Minute)}
		return account.Observation{Part: plugin.PartKills, Stamp: stamp, Value: plugin.Kills{Bosses: []plugin.Boss{{Name: name, Kills: &count}}}}
	}
	now := firstKill.Add(time.Hour)
	a := account.Merge(&account.Account{}, kills("", 1, "The Nightmare", 300), now)
	for minute, step := range [][2]int64{{230, 300}, {301, 301}} {
		a = account.Merge(a, kills(plugin.SourceRuneLite, 2+minute, "Nightmare", step[0]), now)
		if got, _ := a.KillCount("nightmare"); got != step[1] || len(a.Kills.Value.Bosses) != 1 || a.Kills.Value.Bosses[0].Name != "The Nightmare" {
			t.Errorf("after a file with %d: %d kills in %+v", step[0], got, a.Kills.Value.Bosses)
		}
	}
}
