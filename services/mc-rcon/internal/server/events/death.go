package events

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog/deathlog"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

// locateWithin is how soon after a death the server is asked where it was. Later the answer
// could be about another death.
const locateWithin = 10 * time.Second

// recordDeath stores a death with its place and the player's last saved inventory, as far as those can
// be found. It returns the place, or nil.
func (t *translator) recordDeath(ctx context.Context, player, message string, at time.Time) *world.GlobalPos {
	env := t.env()
	death := deathlog.Death{Player: player, At: at, Message: message}
	if time.Since(at) < locateWithin {
		ctx, cancel := context.WithTimeout(ctx, locateWithin)
		defer cancel()
		// An error is ignored, because the death is published even without its place.
		death.GlobalPos, _ = t.roster.server.DeathPlace(ctx, player)
	}
	if saved, ok := saveBefore(env, player, t.roster.uuids[player], at); ok {
		death.Inventory, death.InventoryAt = item.DescribeInventory(saved.Data), saved.Saved.UTC().Truncate(time.Millisecond)
	}
	if err := deathlog.Add(env.Paths.Data, death); err != nil {
		t.log.Warn("cannot store a death's place and inventory", "error", err)
	}
	return death.GlobalPos
}

// saveBefore returns the last save of a player in the life that ended at a time. uuid may be empty.
func saveBefore(env *toolbox.Env, name, uuid string, died time.Time) (world.Player, bool) {
	w, err := env.World()
	if err != nil {
		return world.Player{}, false
	}
	account, err := w.FindAccount(env.Paths.Server, cmp.Or(uuid, name))
	if err != nil {
		return world.Player{}, false
	}
	earlier, _ := deathlog.Read(env.Paths.Data) // Add reports a file that cannot be read.
	for _, read := range []func(world.Account) (world.Player, error){w.Player, w.PreviousSave} {
		saved, err := read(account)
		diedSince := slices.ContainsFunc(earlier, func(death deathlog.Death) bool { return death.Player == name && death.At.After(saved.Saved) })
		if err == nil && saved.Saved.Before(died.Add(time.Millisecond)) && saved.Data.Get("Health").Float() > 0 && !diedSince {
			return saved, true
		}
	}
	return world.Player{}, false
}
