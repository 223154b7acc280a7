package main

import (
	"context"
	"fmt"
	"time"

	"github.com/waygate/waygate/internal/sim/osrs"
)

// These are the item ids of Zulrah's drops in the demo. The logs are dropped as bank notes.
const (
	coins         = 995
	notedYewLogs  = 1516
	zulrahsScales = 12934
	tanzaniteFang = 12922
)

// recordLoot saves RuneLite's profile file before, during and after the last 100 Zulrah kills, as the real
// client would. The file also has a week's trades.
func (g *gielinor) recordLoot(ctx context.Context, w *waygate, player *osrs.Player, now time.Time) error {
	daysAgo := func(days int) time.Time { return now.AddDate(0, 0, -days) }
	profile := osrs.Profile{Hash: 1, Type: "STANDARD", Name: player.Name, Values: map[string]string{}}
	profile.Values["grandexchange.tradeHistory"] = fmt.Sprintf(
		`[{"b":true,"i":385,"q":2000,"p":930,"t":%d},{"b":false,"i":385,"q":1500,"p":1010,"t":%d}]`, daysAgo(6).UnixMilli(), daysAgo(4).UnixMilli())

	kills := player.Kills["Zulrah"]
	for _, save := range []struct {
		kills int
		last  time.Time
		fangs int64
	}{{kills - 100, daysAgo(historyDays + 20), 0}, {kills - 20, daysAgo(6), 1}, {kills, daysAgo(2), 1}} {
		n := int64(save.kills)
		profile.SetLoot("Zulrah", save.kills, daysAgo(200), save.last, coins, 4100*n, notedYewLogs, 9*n, zulrahsScales, 215*n, tanzaniteFang, save.fangs)
		if err := g.folder.SaveProfiles(profile); err != nil {
			return err
		}
		if err := w.await(ctx, "osrs", "money", `{"report":"loot"}`, fmt.Sprintf(`"kills":%d,`, save.kills)); err != nil {
			return err
		}
	}
	return nil
}
