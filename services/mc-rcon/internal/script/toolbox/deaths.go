package toolbox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog/deathlog"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// Deaths returns every death whose place is known, newest first, so GlobalPos is never nil.
// They are those that Waygate saw happen, and then each player's last death from their file,
// which has no time or message. The damage is that of the players' files.
func (e *Env) Deaths(ctx context.Context, w *world.World) ([]deathlog.Death, world.Damage, error) {
	deaths, err := deathlog.Read(e.Paths.Data)
	if err != nil {
		return nil, world.Damage{}, err
	}
	deaths = slices.DeleteFunc(deaths, func(death deathlog.Death) bool { return death.GlobalPos == nil })
	slices.Reverse(deaths)
	damage, err := w.Players(ctx, e.Paths.Server, func(player world.Player) {
		place := player.LastDeath()
		if place != nil && !slices.ContainsFunc(deaths, func(death deathlog.Death) bool {
			return *death.GlobalPos == *place && strings.EqualFold(death.Player, player.Name)
		}) {
			deaths = append(deaths, deathlog.Death{Player: cmp.Or(player.Name, player.UUID), GlobalPos: place})
		}
	})
	return deaths, damage, err
}
