package snapshot

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// Chunks reads the chunks of one folder of a snapshot's dimension. It is a world.ChunkSource,
// for one goroutine, and is quickest when each chunk is near the one before.
type Chunks struct {
	ctx       context.Context
	snapshot  *Snapshot
	dimension string // dimension is the path of the dimension's folder in the snapshot.
	folder    string
	decoder   region.Decoder

	// region is the region file that was last used, and bySlot has its chunks.
	region file
	bySlot map[int64]piece
	// header is set only for a malformed region file. It tells a broken chunk from a missing one.
	header []byte
}

// Chunks returns a reader of a dimension's world.TerrainFolder or world.EntitiesFolder, which
// works until ctx ends. A dimension that the snapshot lacks has no chunks.
func (s *Snapshot) Chunks(ctx context.Context, dimension, folder string) *Chunks {
	return &Chunks{ctx: ctx, snapshot: s, dimension: s.Dimensions[dimension], folder: folder}
}

// Chunk implements world.ChunkSource. A chunk that was unreadable when it was stored is
// returned as Damaged. Damage to the store is an error.
func (c *Chunks) Chunk(pos world.ChunkPos) (*world.Chunk, *world.Damaged, error) {
	name, slot := pos.Region().File(c.folder), int64(pos.Slot())
	record, err := c.record(name, slot)
	if err != nil {
		return nil, nil, fmt.Errorf("Snapshot %s cannot be read: %w. `waygate snapshot verify` lists what is affected.", c.snapshot.ID, err)
	}
	damaged := func(problem string) *world.Damaged {
		return &world.Damaged{ChunkPos: &pos, File: name, Problem: "in snapshot " + c.snapshot.ID + ", " + problem}
	}
	if record == nil && c.isListed(slot) {
		return nil, damaged("it does not fit its place in the region file"), nil
	} else if record == nil {
		return nil, nil, nil
	}
	compression, data := record[lengthSize], record[lengthSize+1:]
	if compression&region.ExternalFlag != 0 {
		data, err = c.snapshot.readFile(c.ctx, path.Join(c.dimension, c.folder, region.ExternalName(pos.X, pos.Z)), region.MaxSize)
	}
	if err == nil {
		data, err = c.decoder.Decompress(compression&^region.ExternalFlag, data)
	}
	if err != nil {
		return nil, damaged(err.Error()), nil
	}
	chunk, err := world.ParseChunk(data, c.folder, pos)
	if err == nil || errors.Is(err, world.ErrNewer) {
		return chunk, nil, err
	}
	return nil, damaged(err.Error()), nil
}

// isListed reports whether the current region file is malformed, and its header lists a chunk in the
// slot.
func (c *Chunks) isListed(slot int64) bool {
	return int64(len(c.header)) >= 4*(slot+1) && binary.BigEndian.Uint32(c.header[4*slot:]) != 0
}

// record returns a chunk as its region file stores it, or nil if it is not there.
func (c *Chunks) record(name string, slot int64) ([]byte, error) {
	f := c.snapshot.files[path.Join(c.dimension, name)]
	if f.Path != c.region.Path {
		if err := c.open(f); err != nil {
			return nil, err
		}
	}
	p, found := c.bySlot[slot]
	if !found {
		return nil, nil
	}
	return c.snapshot.store.readAll(c.ctx, f.Shard, []piece{p})
}

// open makes a region the current one. The zero file stands for one that the snapshot lacks.
func (c *Chunks) open(f file) error {
	c.region, c.bySlot, c.header = file{}, nil, nil
	if f.Path == "" {
		return nil
	}
	pieces, err := c.snapshot.store.pieces(c.ctx, f)
	if first := slices.IndexFunc(pieces, func(p piece) bool { return !p.isChunk() }); err == nil && first >= 0 {
		c.header, err = c.snapshot.store.readAll(c.ctx, f.Shard, pieces[first:first+1])
	}
	if err == nil {
		c.region, c.bySlot = f, chunksBySlot(pieces)
	}
	return err
}

func chunksBySlot(pieces []piece) map[int64]piece {
	bySlot := map[int64]piece{}
	for _, p := range pieces {
		if p.isChunk() {
			bySlot[p.slot] = p
		}
	}
	return bySlot
}

// ChangedChunks returns the snapshot's chunks of terrain that a dimension does not hold with
// the same bytes, region by region. It decompresses nothing.
func (s *Snapshot) ChangedChunks(ctx context.Context, now *world.Dimension, progress world.Progress) (changed []world.ChunkPos, err error) {
	folder := path.Join(s.Dimensions[now.ID], world.TerrainFolder)
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(s.files)), func(name string) bool { return path.Dir(name) != folder || !isRegion(name) })
	var c cutter
	for i, name := range paths {
		progress.Report(i, len(paths), "Looking for changed chunks")
		current := filepath.Join(now.Dir(), world.TerrainFolder, path.Base(name))
		if s.files[name].unchangedAt(current) {
			continue
		}
		pieces, err := s.store.pieces(ctx, s.files[name])
		if err != nil {
			return nil, err
		}
		bySlot := chunksBySlot(pieces)
		c.dropUnchanged(current, bySlot)
		x, z, _ := region.ParseName(path.Base(name))
		for _, slot := range slices.Sorted(maps.Keys(bySlot)) {
			changed = append(changed, world.RegionPos{X: x, Z: z}.Chunk(world.Slot(slot)))
		}
	}
	return changed, nil
}

// dropUnchanged deletes the chunks that a region file holds with the same bytes. Those that it
// cannot read stay, and whoever reads them next reports why.
func (c *cutter) dropUnchanged(path string, bySlot map[int64]piece) {
	current, err := os.Open(path)
	if err != nil {
		return
	}
	defer current.Close()
	if info, err := current.Stat(); err == nil {
		_, _ = c.cutRegion(current, info.Size(), func(p piece, record []byte) error {
			if bySlot[p.slot].Digest == p.Digest && record[lengthSize]&region.ExternalFlag == 0 {
				delete(bySlot, p.slot)
			}
			return nil
		})
	}
}

// Player returns the data in a player's file.
func (s *Snapshot) Player(ctx context.Context, uuid string) (nbt.Compound, error) {
	for _, folder := range world.PlayerFolders {
		data, err := s.readFile(ctx, path.Join(mainRoot, folder, uuid+".dat"), nbt.MaxSize)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var player nbt.Compound
		if err == nil {
			player, err = nbt.Read(bytes.NewReader(data))
		}
		if err != nil {
			return nil, fmt.Errorf("The player's file in snapshot %s cannot be read: %w", s.ID, err)
		}
		return player, nil
	}
	return nil, proto.Errorf(proto.NotFound, "Snapshot %s has no file of that player, who had probably not joined yet. Try a later one.", s.ID)
}
