package search

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// maxListBytes caps the items or the trades of one container or entity, so that it fits a result.
const maxListBytes = 20_000

// eachPlayer visits the players' files, and adds those that cannot be read to damage. It returns a
// map from UUIDs to names.
func eachPlayer(ctx context.Context, env *toolbox.Env, damage *world.Damage, visit func(world.Player)) (names map[string]string, err error) {
	w, err := env.World()
	if err != nil {
		return nil, err
	}
	names = w.Names(env.Paths.Server)
	unread, err := w.Players(ctx, env.Paths.Server, func(player world.Player) {
		names[player.UUID] = player.Name
		visit(player)
	})
	damage.Merge(unread)
	return names, err
}

// companionsOf returns a player's vehicle, its other passengers and the parrots on the player's
// shoulders, if they are in the area. The game saves them with the player and not in a chunk.
func companionsOf(player world.Player, dimension *world.Dimension, area world.Area) (found []index.Object) {
	var companions []world.Entity
	if vehicle, riding := player.Vehicle(); riding {
		companions = vehicle.WithPassengers()
	}
	for _, shoulder := range []string{"ShoulderEntityLeft", "ShoulderEntityRight"} {
		if tags := player.Data.Get(shoulder).Compound(); tags.Get("id").Exists() {
			companions = append(companions, world.Entity{ID: tags.Get("id").Text(), Pos: player.Pos, Data: tags})
		}
	}
	for _, entity := range companions {
		if player.Dimension == dimension.ID && area.Contains(entity.Pos) {
			found = append(found, index.ObjectOf(entity))
		}
	}
	return found
}

// A storage is a player's inventory or ender chest.
type storage struct {
	player     world.Player
	enderChest bool
	stacks     []item.Stack
	here       bool // here is set if the player is in the search's dimension and area.
}

func (s storage) name() string { return cmp.Or(s.player.Name, s.player.UUID) }

// tiebreak orders the storages that are in one block.
func (s storage) tiebreak() uint32 {
	return crc32.ChecksumIEEE(fmt.Append(nil, s.player.UUID, s.enderChest))
}

// eachHolder visits all that may hold items: the area's block entities and entities, and the storages
// of all players.
func eachHolder(ctx context.Context, env *toolbox.Env, dimension *world.Dimension, area world.Area, visit func(index.Object), visitStorage func(storage)) (index.Coverage, error) {
	w, err := env.World()
	if err != nil {
		return index.Coverage{}, err
	}
	coverage, err := env.Index.Contents(ctx, dimension, world.Scan{Area: area, Progress: env.Progress}, visit)
	if err != nil {
		return coverage, err
	}
	unread, err := w.Players(ctx, env.Paths.Server, func(player world.Player) {
		here := player.Dimension == dimension.ID && area.Contains(player.Pos)
		visitStorage(storage{player, false, item.HeldBy(player.Data), here})
		visitStorage(storage{player, true, item.InEnderChest(player.Data), here})
		for _, companion := range companionsOf(player, dimension, area) {
			visit(companion)
		}
	})
	coverage.Damage.Merge(unread)
	return coverage, err
}

// tiebreakOf orders the entities that are in one block, after its block entity.
func tiebreakOf(object index.Object, data nbt.Compound) uint32 {
	if !object.IsEntity {
		return 0
	}
	return crc32.ChecksumIEEE(nbt.Compound{{Value: data.Get("UUID", "UUIDLeast", "Pos")}}.Encode())
}

// contents is the items that a container or an entity holds, as results show them.
type contents struct {
	Items []item.Description `json:"items,omitempty"`
	// MoreItems is set if the result had no room for them all.
	MoreItems bool `json:"more_items,omitempty"`
	// Loot names the loot table of a container that has never been opened.
	Loot string `json:"unopened_loot,omitempty"`
}

// contentsOf describes what a block entity or entity holds. If that is too much, it first leaves
// out what is packed in the items.
func contentsOf(data nbt.Compound) contents {
	c := contents{Items: item.DescribeAll(item.HeldBy(data)), Loot: shorten(data.Get("LootTable").Text())}
	if fitting(c.Items) == len(c.Items) {
		return c
	}
	for i := range c.Items {
		c.Items[i] = brief(c.Items[i])
	}
	kept := fitting(c.Items)
	c.Items, c.MoreItems = c.Items[:kept], kept < len(c.Items)
	return c
}

// brief returns a description without its contents, and with a name of the usual length.
func brief(d item.Description) item.Description {
	d.Name, d.Contents, d.ContentsOmitted = shorten(d.Name), nil, d.ContentsOmitted || len(d.Contents) > 0
	return d
}

// fitting returns how many of a list's first entries fit in maxListBytes.
func fitting[T any](list []T) int { return len(wire.Fitting(list, maxListBytes, wire.Size)) }
