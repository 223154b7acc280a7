package maps

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// A placeVisitor is given a player's name, the label for their mark, and its place.
type placeVisitor func(name, label string, at world.GlobalPos)

// eachPlayer visits where the players are: first those who are online, and then the others where
// they were last saved. If the server cannot be asked, all are taken from their files.
func eachPlayer(ctx context.Context, env *toolbox.Env, w *world.World, visit placeVisitor) (world.Damage, error) {
	server := game.Server(env.Command)
	online, unasked := server.Players(ctx)
	located := map[string]bool{} // The keys are lower-case names and UUIDs.
	for _, name := range online.Names {
		if place, err := server.Locate(ctx, name); err == nil { // The player may have left since.
			located[strings.ToLower(name)], located[cmp.Or(online.UUIDs[name], name)] = true, true
			visit(name, name, world.GlobalPos{Dimension: place.Dimension, Position: place.Block()})
		}
	}
	return w.Players(ctx, env.Paths.Server, func(player world.Player) {
		name := cmp.Or(player.Name, player.UUID)
		if located[strings.ToLower(name)] || located[player.UUID] {
			return
		}
		label := name
		if unasked == nil && !slices.Contains(online.Names, name) {
			label += " (offline)"
		}
		visit(name, label, world.GlobalPos{Dimension: player.Dimension, Position: player.Pos})
	})
}

// eachDeath visits the deaths whose place is known, newest first.
func eachDeath(ctx context.Context, env *toolbox.Env, w *world.World, visit placeVisitor) (world.Damage, error) {
	deaths, damage, err := env.Deaths(ctx, w)
	for _, death := range deaths {
		visit(death.Player, death.Player, *death.GlobalPos)
	}
	return damage, err
}
