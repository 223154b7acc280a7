package world

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// An Entity is a mob, vehicle, dropped item or the like. Players are not stored with them.
type Entity struct {
	ID   string // ID is spelt as the chunk stores it.
	Pos  Pos
	Data nbt.Compound
	// DataVersion is that of the chunk that holds it.
	DataVersion int
}

// A PointOfInterest is a block that villagers and others look for.
type PointOfInterest struct {
	Type string // A bed, for example, is minecraft:home.
	Pos  Pos
	// FreeTickets is how many more villagers can claim it.
	FreeTickets int
}

// BlockEntities calls visit for each block entity in the area's finished
// chunks, never concurrently. Its Data is valid only until visit returns.
func (d *Dimension) BlockEntities(ctx context.Context, scan Scan, visit func(BlockEntity)) (Damage, error) {
	return d.Chunks(ctx, scan, func(chunk *Chunk) error {
		if !chunk.Finished() {
			return nil
		}
		for _, block := range chunk.BlockEntities() {
			if scan.Area.Contains(block.Pos) {
				visit(block)
			}
		}
		return nil
	})
}

// PointsOfInterest calls visit for each one in the area, never concurrently.
// Worlds before 1.14 have none.
func (d *Dimension) PointsOfInterest(ctx context.Context, scan Scan, visit func(PointOfInterest)) (Damage, error) {
	return d.scan(ctx, POIFolder, scan, func(chunk *Chunk) error {
		for _, point := range chunk.pointsOfInterest() {
			if scan.Area.Contains(point.Pos) {
				visit(point)
			}
		}
		return nil
	})
}

// Entities calls visit for each entity in the area that is stored apart from
// the terrain, as all are from 1.17. Chunk.Entities has the older ones. Data is
// valid only until visit returns.
func (d *Dimension) Entities(ctx context.Context, scan Scan, visit func(Entity)) (Damage, error) {
	return d.scan(ctx, EntitiesFolder, scan, func(chunk *Chunk) error {
		for _, entity := range chunk.Entities() {
			if scan.Area.Contains(entity.Pos) {
				visit(entity)
			}
		}
		return nil
	})
}

// Entities returns the entities stored in the chunk itself, without their passengers.
func (c *Chunk) Entities() []Entity {
	var found []Entity
	for item := range c.tags.Get("Entities", "entities").Items() {
		if entity, ok := entityOf(item, c.DataVersion); ok {
			found = append(found, entity)
		}
	}
	return found
}

func entityOf(tag nbt.Value, dataVersion int) (Entity, bool) {
	data := tag.Compound()
	id := data.Get("id")
	return Entity{ID: id.Text(), Pos: PosOf(data.Get("Pos")), Data: data, DataVersion: dataVersion}, id.Exists()
}

// WithPassengers returns the entity and all that are stored inside it: its
// passengers and theirs, or in 1.8 what it rides.
func (e Entity) WithPassengers() []Entity {
	all := []Entity{e}
	for _, tag := range append(slices.Collect(e.Data.Get("Passengers").Items()), e.Data.Get("Riding")) {
		if inner, ok := entityOf(tag, e.DataVersion); ok {
			if !inner.Data.Get("Pos").Exists() {
				inner.Pos = e.Pos
			}
			all = append(all, inner.WithPassengers()...)
		}
	}
	return all
}

func (c *Chunk) pointsOfInterest() []PointOfInterest {
	var found []PointOfInterest
	for _, section := range c.tags.Get("Sections").Compound() {
		for item := range section.Value.Get("Records").Items() {
			record := item.Compound()
			found = append(found, PointOfInterest{
				Type:        record.Get("type").Text(),
				Pos:         PosOf(record.Get("pos")),
				FreeTickets: int(record.Get("free_tickets").Int()),
			})
		}
	}
	return found
}

// UUIDOf returns the UUID that tags hold under a name, or "". It is four ints from 1.16, and
// before that a string or two longs.
func UUIDOf(tags nbt.Compound, name string) string {
	tag := tags.Get(name, name+"UUID")
	high, low := tags.Get(name+"Most").Int(), tags.Get(name+"Least").Int()
	ints := [4]int64{high >> 32, high, low >> 32, low}
	if tag.Len() == len(ints) {
		ints = [4]int64{tag.Index(0).Int(), tag.Index(1).Int(), tag.Index(2).Int(), tag.Index(3).Int()}
	}
	if ints == [4]int64{} {
		return strings.ToLower(tag.Text())
	}
	return FormatUUID(ints)
}

// FormatUUID writes the four ints in which the game keeps a UUID as text. It uses the low 32 bits of each.
func FormatUUID(ints [4]int64) string {
	digits := fmt.Sprintf("%08x%08x%08x%08x", uint32(ints[0]), uint32(ints[1]), uint32(ints[2]), uint32(ints[3]))
	return digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:]
}
