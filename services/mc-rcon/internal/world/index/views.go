package index

import (
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// A view is the part of a region's summary that one kind of query needs. Each is stored under a
// key of its own, so that a query decodes little else.
type view[T any] struct {
	name string
	of   func(chunks []*chunkSummary) T
	// A chunk whose summary lacks what the view needs must be read from its file.
	needsObjects, needsTags bool
}

// These are all the views.
var (
	// chunksView is the whole summary, from which unchanged chunks are reused.
	chunksView        = view[chunkTable]{name: "chunks", of: tableOf}
	blocksView        = view[[]blockTotal]{name: "blocks", of: blockTotals}
	placesView        = view[places]{name: "places", of: placesOf}
	blockEntitiesView = view[[]Object]{name: "block-entities", of: blockEntitiesOf, needsObjects: true}
	contentsView      = view[[]Object]{name: "contents", of: objectsWhere(func(o Object) bool { return o.HasContents }), needsTags: true}
	entitiesView      = view[[]Object]{name: "entities", of: objectsWhere(func(o Object) bool { return o.IsEntity }), needsTags: true}
)

// storedViews lists the views that are stored for each folder. Files of entities are small, and
// most of their chunks change at every save, so they are summarized whole.
var storedViews = map[string][]interface {
	key(world.RegionPos) string
	encode(*codec, *regionSummary) []byte
}{
	world.TerrainFolder:  {chunksView, blocksView, placesView, blockEntitiesView, contentsView, entitiesView},
	world.EntitiesFolder: {contentsView, entitiesView},
}

// A regionSummary is the summaries of one region file's chunks.
type regionSummary struct {
	state  fileState
	chunks []*chunkSummary
	// unread is the chunks that have no summary.
	unread slotSet
}

// A record is one view of one region file.
type record[T any] struct {
	State fileState
	// Finished, Unfinished and Outdated classify the chunks that Data covers. Unread has the others.
	Finished, Unfinished, Outdated, Unread slotSet
	Data                                   T
}

func (v view[T]) key(pos world.RegionPos) string { return pos.File(v.name) }

func (v view[T]) encode(c *codec, summary *regionSummary) []byte { return c.encode(v.record(summary)) }

func (v view[T]) record(summary *regionSummary) *record[T] {
	r := &record[T]{State: summary.state, Unread: slices.Clone(summary.unread)}
	var covered []*chunkSummary
	for _, chunk := range summary.chunks {
		switch {
		case v.needsObjects && chunk.LacksObjects || v.needsTags && chunk.LacksTags:
			r.Unread.add(chunk.Slot)
			continue
		case !chunk.Finished:
			r.Unfinished.add(chunk.Slot)
		case chunk.Outdated:
			r.Outdated.add(chunk.Slot)
			fallthrough
		default:
			r.Finished.add(chunk.Slot)
		}
		covered = append(covered, chunk)
	}
	r.Data = v.of(covered)
	return r
}

// A blockTotal is the blocks of one name in a region.
type blockTotal struct {
	Blocks blockCount
	Slots  slotSet
}

func blockTotals(chunks []*chunkSummary) (totals []blockTotal) {
	places := map[string]int{}
	for _, chunk := range chunks {
		for _, block := range chunk.blocks {
			at, known := places[block.Name]
			if !known {
				at, places[block.Name], totals = len(totals), len(totals), append(totals, blockTotal{})
			}
			totals[at].Blocks.add(block)
			totals[at].Slots.add(chunk.Slot)
		}
	}
	return totals
}

// places is the biomes and structures of a region's finished chunks.
type places struct {
	Biomes     map[string]slotSet
	Structures []world.Structure
}

func placesOf(chunks []*chunkSummary) places {
	p := places{Biomes: map[string]slotSet{}}
	for _, chunk := range chunks {
		p.Structures = append(p.Structures, chunk.Structures...)
		for _, biome := range chunk.Biomes {
			slots := p.Biomes[biome]
			slots.add(chunk.Slot)
			p.Biomes[biome] = slots
		}
	}
	return p
}

func blockEntitiesOf(chunks []*chunkSummary) []Object {
	objects := objectsWhere(func(o Object) bool { return !o.IsEntity })(chunks)
	for i := range objects {
		objects[i].NBT, objects[i].tags = nil, nil
	}
	return objects
}

func objectsWhere(wanted func(Object) bool) func([]*chunkSummary) []Object {
	return func(chunks []*chunkSummary) (objects []Object) {
		for _, chunk := range chunks {
			for _, object := range chunk.Objects {
				if wanted(object) {
					objects = append(objects, object)
				}
			}
		}
		return objects
	}
}
