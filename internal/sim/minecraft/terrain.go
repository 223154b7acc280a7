package minecraft

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/Tnze/go-mc/nbt"
	"github.com/klauspost/compress/zlib"
)

const sectorSize = 4096

// zlibWriters are reused, because making one costs far more than compressing a chunk.
var zlibWriters = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

type savedChunk struct {
	DataVersion   int32
	X             int32 `nbt:"xPos"`
	Z             int32 `nbt:"zPos"`
	Status        string
	Sections      []savedSection   `nbt:"sections"`
	BlockEntities []map[string]any `nbt:"block_entities"`
	Structures    struct {
		Starts map[string]savedStart `nbt:"starts"`
	} `nbt:"structures"`
}

type savedEntities struct {
	DataVersion int32
	Position    []int32
	Entities    []map[string]any
}

// A Structure is a generated structure of one piece. It starts in the chunk of Min.
type Structure struct {
	ID       string
	Min, Max BlockPos
}

type savedStart struct {
	ID       string `nbt:"id"`
	Children []savedPiece
}

type savedPiece struct{ BB []int32 }

type savedSection struct {
	Y      int8
	Blocks struct {
		Palette any     `nbt:"palette"`
		Data    []int64 `nbt:"data"`
	} `nbt:"block_states"`
	Biomes struct {
		Palette []string `nbt:"palette"`
	} `nbt:"biomes"`
}

// KeepTerrain makes the server write Game.Blocks and the entities that are not players to region
// files in its world folder, with level.dat: now, and at each "save-all flush". The files and
// folders have the form of its version and flavour. Force-loaded chunks count as generated. It
// replaces region files, so do not use it on a copied world.
func (s *Server) KeepTerrain() (err error) {
	if s.config.Dir == "" {
		return errors.New("the server has no folder")
	}
	s.Do(func(g *Game) {
		s.generated, s.regionFiles = map[ChunkPos]bool{}, map[string]bool{}
		err = errors.Join(os.MkdirAll(filepath.Join(s.config.Dir, s.dimensionDir(Overworld), "region"), 0o755), s.saveChunks(g), s.saveLevel(g))
	})
	return err
}

// saveChunks replaces the region files of terrain and of entities.
func (s *Server) saveChunks(g *Game) (err error) {
	blocks, entities := map[ChunkPos][]BlockPos{}, map[ChunkPos][]map[string]any{}
	for pos := range g.Blocks {
		blocks[pos.Chunk()], s.generated[pos.Chunk()] = append(blocks[pos.Chunk()], pos), true
	}
	maps.Copy(s.generated, g.Forced)
	for _, entity := range g.Entities {
		if chunk := entity.Pos.block(entity.Dimension).Chunk(); entity.Type != playerType {
			entities[chunk] = append(entities[chunk], withSNBT(map[string]any{"id": entity.Type, "Pos": entity.Pos[:]}, entity.Data))
		}
	}

	files := map[string][]byte{}
	add := func(folder string, pos ChunkPos, chunk any) {
		name := filepath.Join(s.dimensionDir(pos.Dimension), folder, fmt.Sprintf("r.%d.%d.mca", pos.X>>5, pos.Z>>5))
		file, appendErr := appendChunk(files[name], pos, chunk)
		files[name], s.regionFiles[name], err = file, true, errors.Join(err, appendErr)
	}
	for pos := range s.generated {
		add("region", pos, newSavedChunk(g, pos, blocks[pos]))
	}
	for pos, list := range entities {
		add("entities", pos, savedEntities{g.DataVersion(), []int32{int32(pos.X), int32(pos.Z)}, list})
	}
	if err != nil {
		return err
	}
	for name := range s.regionFiles { // A file whose entities have all gone is emptied.
		err = errors.Join(err, s.writeFile(name, files[name]))
	}
	return err
}

// withSNBT adds tags that are given as SNBT to a compound, and returns it.
func withSNBT(compound map[string]any, tags map[string]string) map[string]any {
	for key, value := range tags {
		compound[key] = nbt.StringifiedMessage(value)
	}
	return compound
}

func (s *Server) saveLevel(g *Game) error {
	data := map[string]any{"DataVersion": g.DataVersion(), "Version": map[string]string{"Name": g.Version}}
	level, err := encodeNBT(map[string]any{"Data": data})
	if err != nil {
		return err
	}
	return s.writeFile("world/level.dat", level)
}

// dimensionDir returns where in the server's folder a dimension is saved.
func (s *Server) dimensionDir(dimension string) string {
	folder, own := map[string]string{Overworld: "", Nether: "DIM-1", End: "DIM1"}[dimension]
	level := "world"
	if !own || s.game.AtLeast("26.1") {
		folder = "dimensions/" + strings.Replace(dimension, ":", "/", 1)
	} else if s.config.Flavour == Paper {
		level += map[string]string{Nether: "_nether", End: "_the_end"}[dimension]
	}
	return filepath.Join(level, folder)
}

func newSavedChunk(g *Game, chunk ChunkPos, blocks []BlockPos) savedChunk {
	saved := savedChunk{DataVersion: g.DataVersion(), X: int32(chunk.X), Z: int32(chunk.Z), Status: "minecraft:full"}
	sections := map[int][]BlockPos{}
	for _, pos := range blocks {
		sections[pos.Y>>4] = append(sections[pos.Y>>4], pos)
		if block := g.Blocks[pos]; block.Data != nil {
			tags := withSNBT(map[string]any{"id": block.ID}, block.Data)
			tags["x"], tags["y"], tags["z"] = int32(pos.X), int32(pos.Y), int32(pos.Z)
			saved.BlockEntities = append(saved.BlockEntities, tags)
		}
	}
	for y, blocks := range sections {
		section := newSavedSection(g, y, blocks)
		section.Biomes.Palette = []string{cmp.Or(g.Biomes[chunk], "minecraft:plains")}
		saved.Sections = append(saved.Sections, section)
	}
	saved.Structures.Starts = map[string]savedStart{}
	for _, s := range g.Generated {
		if s.Min.Chunk() == chunk {
			box := []int32{int32(s.Min.X), int32(s.Min.Y), int32(s.Min.Z), int32(s.Max.X), int32(s.Max.Y), int32(s.Max.Z)}
			saved.Structures.Starts[s.ID] = savedStart{s.ID, []savedPiece{{box}}}
		}
	}
	return saved
}

func newSavedSection(g *Game, y int, blocks []BlockPos) savedSection {
	section := savedSection{Y: int8(y)}
	palette := []blockState{{id: air}}
	var indexes [4096]int
	for _, pos := range blocks {
		block := g.Blocks[pos]
		index := slices.IndexFunc(palette, func(s blockState) bool { return s.id == block.ID && maps.Equal(s.properties, block.State) })
		if index < 0 {
			index, palette = len(palette), append(palette, blockState{block.ID, block.State})
		}
		indexes[(pos.Y&15)*256+(pos.Z&15)*16+pos.X&15] = index
	}
	section.Blocks.Palette = savedPalette(palette, g.DataVersion())
	width := max(4, bits.Len(uint(len(palette)-1)))
	for group := range slices.Chunk(indexes[:], 64/width) {
		var long int64
		for i, index := range group {
			long |= int64(index) << (i * width)
		}
		section.Blocks.Data = append(section.Blocks.Data, long)
	}
	return section
}

// appendChunk adds a chunk to the content of a region file, which may be nil at first.
func appendChunk(file []byte, pos ChunkPos, chunk any) ([]byte, error) {
	if file == nil {
		file = make([]byte, 2*sectorSize)
	}
	var packed bytes.Buffer
	zipper := zlibWriters.Get().(*zlib.Writer)
	defer zlibWriters.Put(zipper)
	zipper.Reset(&packed)
	if err := errors.Join(nbt.NewEncoder(zipper).Encode(chunk, ""), zipper.Close()); err != nil {
		return nil, err
	}
	first := len(file) / sectorSize
	file = append(binary.BigEndian.AppendUint32(file, uint32(packed.Len()+1)), 2)
	file = append(file, packed.Bytes()...)
	file = append(file, make([]byte, -len(file)&(sectorSize-1))...)
	binary.BigEndian.PutUint32(file[4*(pos.X&31+32*(pos.Z&31)):], uint32(first<<8|(len(file)/sectorSize-first)))
	return file, nil
}
