package index

import (
	"context"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// entityFolders are where entities are: in the terrain up to 1.16, and since then in a folder of their own.
var entityFolders = []string{world.TerrainFolder, world.EntitiesFolder}

// BlockEntityQuery says which block entities to visit.
type BlockEntityQuery struct {
	world.Scan
	// Unfinished includes the chunks that the game has only begun.
	Unfinished bool
	// NeedsBlocks reports a chunk as damaged if its objects lack their Block because of damage.
	NeedsBlocks bool
}

// BlockEntities calls visit for each block entity in the area, in no set order. They have no Data.
func (x *Index) BlockEntities(ctx context.Context, dimension *world.Dimension, q BlockEntityQuery, visit func(Object)) (Coverage, error) {
	w := objectWalk(blockEntitiesView, q.Scan, q.Unfinished, visit)
	w.needsBlocks = q.NeedsBlocks
	return w.run(ctx, x, dimension, world.TerrainFolder)
}

// Contents calls visit for each block entity and entity in the area's finished chunks that has
// contents, in no set order.
func (x *Index) Contents(ctx context.Context, dimension *world.Dimension, scan world.Scan, visit func(Object)) (Coverage, error) {
	return objectWalk(contentsView, scan, false, visit).run(ctx, x, dimension, entityFolders...)
}

// Entities calls visit for each entity in the area's finished chunks, passengers included, in no
// set order.
func (x *Index) Entities(ctx context.Context, dimension *world.Dimension, scan world.Scan, visit func(Object)) (Coverage, error) {
	return objectWalk(entitiesView, scan, false, visit).run(ctx, x, dimension, entityFolders...)
}

func objectWalk(v view[[]Object], scan world.Scan, unfinished bool, visit func(Object)) *walk[[]Object] {
	return &walk[[]Object]{view: v, scan: scan, visit: func(p part[[]Object]) error {
		for _, object := range p.Data {
			if (unfinished || p.Finished.has(object.Slot)) && scan.Area.Contains(object.Pos) {
				visit(object)
			}
		}
		return nil
	}}
}
