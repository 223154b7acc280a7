package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// wanderRange is how far outside the box an entity is looked for before it counts as gone.
const wanderRange = 128

// transient are the entities that despawn by themselves, unless they have a name or are marked to stay.
var transient = strings.Fields(`item experience_orb arrow spectral_arrow falling_block tnt firework_rocket area_effect_cloud
	snowball egg ender_pearl potion splash_potion lingering_potion fireball small_fireball wind_charge
	bat squid glow_squid cod salmon tropical_fish pufferfish dolphin wandering_trader trader_llama
	zombie husk drowned zombie_villager skeleton stray bogged parched creeper spider cave_spider enderman endermite silverfish
	slime witch phantom pillager vindicator ravager vex guardian blaze ghast magma_cube wither_skeleton zombified_piglin piglin hoglin zoglin`)

// An entity is what is kept of one after its chunk has been read.
type entity struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Pos is where it was.
	world.Pos

	lasting bool
	items   []item.Stack
}

// readEntities adds the entities of the chunks that a box touches, by UUID. terrain is needed
// because it holds them up to 1.16. It reports whether every chunk could be read.
func readEntities(ctx context.Context, into map[string]entity, box world.Box, entities, terrain world.ChunkSource, damage *world.Damage) (whole bool, err error) {
	whole = true
	for pos := range box.Chunks() {
		chunk, damaged, err := entities.Chunk(pos)
		if chunk == nil && damaged == nil && err == nil {
			chunk, _, err = terrain.Chunk(pos) // The comparison of blocks reports damaged terrain.
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return false, err
		} else if damaged != nil {
			damage.Add(*damaged)
			whole = false
		} else if chunk != nil {
			for _, stored := range chunk.Entities() {
				for _, e := range stored.WithPassengers() {
					into[uuidOf(e.Data)] = entityOf(e)
				}
			}
		}
	}
	return whole, nil
}

// uuidOf returns an entity's UUID in hexadecimal. Before 1.16 it is stored as two longs.
func uuidOf(data nbt.Compound) string {
	most, least := data.Get("UUIDMost").Int(), data.Get("UUIDLeast").Int()
	if words := data.Get("UUID"); words.Len() == 4 {
		join := func(i int) int64 { return words.Index(i).Int()<<32 | int64(uint32(words.Index(i+1).Int())) }
		most, least = join(0), join(2)
	}
	return fmt.Sprintf("%016x%016x", uint64(most), uint64(least))
}

func entityOf(e world.Entity) entity {
	name := item.PlainText(e.Data.Get("CustomName"))
	staysAnyway := name != "" || e.Data.Get("PersistenceRequired").Int() != 0 || e.Data.Get("FromBucket").Int() != 0
	return entity{e.ID, name, e.Pos, staysAnyway || !slices.Contains(transient, strings.TrimPrefix(e.ID, "minecraft:")), item.HeldBy(e.Data)}
}

// compareEntities returns the entities that were in a box and are no longer near it, named ones
// first. It adds what they and the others held to the losses.
func (s *session) compareEntities(ctx context.Context, box world.Box, p *pair, l *losses) (gone []entity, err error) {
	then, now := map[string]entity{}, map[string]entity{}
	if _, err := readEntities(ctx, then, box, s.then.Chunks(ctx, s.now.ID, world.EntitiesFolder), p.then, &p.Damage); err != nil {
		return nil, err
	}
	var wanted []string
	for uuid, e := range then {
		if e.lasting && box.Contains(e.Pos) {
			wanted = append(wanted, uuid)
		}
	}
	slices.SortFunc(wanted, func(a, b string) int {
		return cmp.Or(strings.Compare(then[b].Name, then[a].Name), then[a].Compare(then[b].Pos), strings.Compare(a, b))
	})
	reader := s.now.EntityReader()
	defer reader.Close()
	for _, searched := range []world.Box{box, volume.Grow(box, wanderRange)} {
		if !slices.ContainsFunc(wanted, func(uuid string) bool { return now[uuid].ID == "" }) {
			break
		}
		// With a chunk that cannot be read, nothing is known to be gone. The result lists the damage.
		if whole, err := readEntities(ctx, now, searched, reader, p.now, &p.Damage); err != nil || !whole {
			return nil, err
		}
	}
	for _, uuid := range wanted {
		old := then[uuid]
		current, found := now[uuid]
		if l.add(loss{Pos: old.Pos, ID: old.ID, Gone: !found}, old.items, current.items); !found {
			gone = append(gone, old)
		}
	}
	return gone, nil
}
