package restore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

// wanderRange is how far outside the box an entity is looked for before it counts as gone.
const wanderRange = 128

// transient are the entities that despawn by themselves, unless they have a name or are marked to stay.
var transient = strings.Fields(`item experience_orb arrow spectral_arrow falling_block tnt firework_rocket area_effect_cloud
	snowball egg ender_pearl potion splash_potion lingering_potion fireball small_fireball wind_charge
	bat squid glow_squid cod salmon tropical_fish pufferfish dolphin wandering_trader trader_llama
	zombie husk drowned zombie_villager skeleton stray bogged parched creeper spider cave_spider enderman endermite silverfish
	slime witch phantom pillager vindicator ravager vex guardian blaze ghast magma_cube wither_skeleton zombified_piglin piglin hoglin zoglin`)

// An entity holds the few facts about an entity that a comparison needs.
type entity struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Pos is where it was.
	world.Pos

	uuid    string
	lasting bool
	items   []item.Stack
}

// readEntities adds the entities of the chunks that a box touches, by UUID. Up to 1.16 entities are
// stored in the terrain chunks, so terrain is the fallback. It reports whether every chunk could be
// read.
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
					found := entityOf(e)
					into[found.uuid] = found
				}
			}
		}
	}
	return whole, nil
}

func entityOf(e world.Entity) entity {
	name := item.PlainText(e.Data.Get("CustomName"))
	staysAnyway := name != "" || e.Data.Get("PersistenceRequired").Int() != 0 || e.Data.Get("FromBucket").Int() != 0
	return entity{e.ID, name, e.Pos, world.UUIDOf(e.Data, "UUID"), staysAnyway || !slices.Contains(transient, strings.TrimPrefix(e.ID, "minecraft:")), item.HeldBy(e.Data)}
}

// findEntities looks for entities in the box where they were, and if any is not there, around it.
// It returns what it found by UUID, or nil if a chunk cannot be read, so that none is known to be gone.
func findEntities(ctx context.Context, wanted []entity, box world.Box, entities, terrain world.ChunkSource, damage *world.Damage) (map[string]entity, error) {
	found := map[string]entity{}
	for _, searched := range []world.Box{box, volume.Grow(box, wanderRange)} {
		if !slices.ContainsFunc(wanted, func(e entity) bool { return found[e.uuid].ID == "" }) {
			break
		}
		if whole, err := readEntities(ctx, found, searched, entities, terrain, damage); err != nil || !whole {
			return nil, err
		}
	}
	return found, nil
}

// isHarmedIn reports whether the entity is not among those of a later time, or lacks items there.
func (e entity) isHarmedIn(later map[string]entity) bool {
	current, found := later[e.uuid]
	return !found || len(missing(e.items, current.items)) > 0
}

// compareEntities returns as gone the entities that were in a box and are no longer near it, named
// ones first. harmed has those, and also the ones that are still there but lack items. It adds the
// missing items to the losses.
func (s *session) compareEntities(ctx context.Context, box world.Box, p *pair, l *losses) (gone, harmed []entity, err error) {
	stored := map[string]entity{}
	if _, err := readEntities(ctx, stored, box, s.then.Chunks(ctx, s.now.ID, world.EntitiesFolder), p.then, &p.Damage); err != nil {
		return nil, nil, err
	}
	then := slices.DeleteFunc(slices.Collect(maps.Values(stored)), func(e entity) bool { return !e.lasting || !box.Contains(e.Pos) })
	slices.SortFunc(then, func(a, b entity) int {
		return cmp.Or(strings.Compare(b.Name, a.Name), a.Compare(b.Pos), strings.Compare(a.uuid, b.uuid))
	})
	reader := s.now.FolderReader(world.EntitiesFolder)
	defer reader.Close()
	now, err := findEntities(ctx, then, box, reader, p.now, &p.Damage)
	if now == nil {
		return nil, nil, err
	}
	for _, old := range then {
		current, found := now[old.uuid]
		if l.add(loss{Pos: old.Pos, ID: old.ID, Gone: !found}, old.items, current.items); !found {
			gone = append(gone, old)
		}
		if old.isHarmedIn(now) {
			harmed = append(harmed, old)
		}
	}
	return gone, harmed, nil
}
