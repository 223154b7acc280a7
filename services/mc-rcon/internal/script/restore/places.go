package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const (
	maxPlaces = 15
	// placeReach is how many chunks a place may extend from the chunk that it started with. A
	// tunnel would otherwise join everything along it into one place.
	placeReach = 3
	// deadlineMargin is the time that the search leaves for answering with what it has.
	deadlineMargin = 30 * time.Second
)

// A place is a few neighbouring chunks that have changed.
type place struct {
	Box     world.Box `json:"box"`
	Changed int       `json:"changed"`
	// BuiltRemoved counts the crafted blocks that are gone. Ordinary mining and building remove none.
	BuiltRemoved int `json:"built_removed"`
	ItemsMissing int `json:"items_missing"`
}

// weight ranks places. Destruction and theft count for more than digging and building.
func (p place) weight() int {
	const perBuiltBlock, itemsPerBlock = 10, 4
	return p.Changed + perBuiltBlock*p.BuiltRemoved + (p.ItemsMissing+itemsPerBlock-1)/itemsPerBlock
}

func (p place) with(other place) place {
	return place{p.Box.Union(other.Box), p.Changed + other.Changed, p.BuiltRemoved + other.BuiltRemoved, p.ItemsMissing + other.ItemsMissing}
}

// findPlaces fills in the result for the whole dimension. It decodes only the chunks whose bytes differ.
func (s *session) findPlaces(ctx context.Context, p *pair, r *diffResult) error {
	if s.then.Dimensions[s.now.ID] == "" {
		return proto.Errorf(proto.NotFound, "Snapshot %s has nothing of %s to compare with. Try a later one.", s.then.ID, s.now.ID)
	}
	chunks, err := s.then.ChangedChunks(ctx, s.now, s.env.Progress)
	if err != nil {
		return err
	}
	var places []place
	for i, pos := range chunks {
		if deadline, limited := ctx.Deadline(); limited && time.Until(deadline) < deadlineMargin && i > 0 {
			r.AddNote(fmt.Sprintf("Time ran out after %d of the %d chunks that were saved since. Use a later snapshot, or give a box.", i, len(chunks)))
			break
		}
		s.env.Progress(i, len(chunks), "Comparing chunks")
		c, err := p.compare(ctx, wholeChunk(pos))
		if err != nil {
			return err
		}
		found, naturalCount := summarise(c)
		r.Changed, r.Natural = r.Changed+found.Changed, r.Natural+naturalCount
		if found.weight() > 0 {
			places = append(places, found)
		}
	}
	r.Places, r.Omitted["places"] = lists.First(joinNeighbours(places), maxPlaces)
	if len(places) > 0 {
		r.AddNote("Give a place's box to see what changed there, and when.")
	}
	return nil
}

// summarise returns the changes of one chunk as a place, and counts its natural ones.
func summarise(c *comparison) (found place, naturalCount int) {
	var where world.Bounds
	built := volume.PerState(c.then, block.LooksBuilt)
	for p, verdict := range c.differences() {
		if verdict == natural {
			naturalCount++
			continue
		}
		where.AddPos(p)
		if found.Changed++; built[c.then.IDAt(p)] && c.stateThen(p).Name != c.stateNow(p).Name {
			found.BuiltRemoved++
		}
	}
	lost := c.losses()
	for _, holder := range lost.holders {
		where.AddPos(holder.Pos)
	}
	found.Box, found.ItemsMissing = where.Box, countItems(lost.total())
	return found, naturalCount
}

// joinNeighbours merges places of one chunk each into larger ones, and sorts them by weight, highest
// first. Each starts at the remaining chunk with the highest weight, and takes in those that adjoin
// it.
func joinNeighbours(chunks []place) (joined []place) {
	weightiest := func(a, b place) int { return cmp.Compare(b.weight(), a.weight()) }
	slices.SortStableFunc(chunks, weightiest)
	left := map[world.ChunkPos]place{}
	for _, p := range chunks {
		left[p.Box.Min.Chunk()] = p
	}
	for _, p := range chunks {
		start := p.Box.Min.Chunk()
		if _, free := left[start]; !free {
			continue
		}
		delete(left, start)
		for queue := []world.ChunkPos{start}; len(queue) > 0; queue = queue[1:] {
			for next := range volume.Grow(queue[0].Box(), 1).Chunks() {
				if neighbour, free := left[next]; free && max(next.X-start.X, start.X-next.X, next.Z-start.Z, start.Z-next.Z) <= placeReach {
					delete(left, next)
					p, queue = p.with(neighbour), append(queue, next)
				}
			}
		}
		joined = append(joined, p)
	}
	slices.SortStableFunc(joined, weightiest)
	return joined
}
