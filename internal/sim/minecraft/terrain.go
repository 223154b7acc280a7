package minecraft

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/Tnze/go-mc/nbt"
)

const sectorSize = 4096

var errNotSaved = errors.New("Unable to save the game (is there enough disk space?)")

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

// KeepTerrain makes the server write Game.Blocks to region files in its world
// folder, with level.dat: now, and at each "save-all flush". The files and folders
// have the form of its version and flavour. Force-loaded chunks count as
// generated. It replaces region files, so do not use it on a copied world.
func (s *Server) KeepTerrain() (err error) {
	generated := map[ChunkPos]bool{}
	s.Do(func(g *Game) {
		answer := s.commands["save-all"]
		s.commands["save-all"] = func(c *Call) error {
			if c.rest == "flush" && s.saveTerrain(g, generated) != nil {
				return errNotSaved
			}
			return answer(c)
		}
		err = s.saveTerrain(g, generated)
	})
	return err
}

func (s *Server) saveTerrain(g *Game, generated map[ChunkPos]bool) error {
	if s.config.Dir == "" {
		return errors.New("the server has no folder")
	}
	blocks := map[ChunkPos][]BlockPos{}
	for pos := range g.Blocks {
		blocks[pos.Chunk()], generated[pos.Chunk()] = append(blocks[pos.Chunk()], pos), true
	}
	for chunk := range g.Forced {
		generated[chunk] = true
	}
	regions := map[string][]byte{}
	for chunk := range generated {
		path := filepath.Join(s.regionDir(g, chunk.Dimension), fmt.Sprintf("r.%d.%d.mca", chunk.X>>5, chunk.Z>>5))
		var err error
		if regions[path], err = appendChunk(regions[path], chunk, newSavedChunk(g, chunk, blocks[chunk])); err != nil {
			return err
		}
	}
	err := os.MkdirAll(s.regionDir(g, Overworld), 0o755)
	for path, file := range regions {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), replaceFile(path, file))
	}
	return errors.Join(err, s.saveLevel(g))
}

func (s *Server) saveLevel(g *Game) error {
	var level struct {
		Data struct {
			DataVersion int32
			Version     struct{ Name string }
		}
	}
	level.Data.DataVersion, level.Data.Version.Name = g.DataVersion(), g.Version
	var file bytes.Buffer
	zipper := gzip.NewWriter(&file)
	if err := errors.Join(nbt.NewEncoder(zipper).Encode(level, ""), zipper.Close()); err != nil {
		return err
	}
	return replaceFile(filepath.Join(s.config.Dir, "world", "level.dat"), file.Bytes())
}

func (s *Server) regionDir(g *Game, dimension string) string {
	folder, own := map[string]string{Overworld: "", Nether: "DIM-1", End: "DIM1"}[dimension]
	level := "world"
	if !own || g.AtLeast("26.1") {
		folder = "dimensions/" + strings.Replace(dimension, ":", "/", 1)
	} else if s.config.Flavour == Paper {
		level += map[string]string{Nether: "_nether", End: "_the_end"}[dimension]
	}
	return filepath.Join(s.config.Dir, level, folder, "region")
}

func newSavedChunk(g *Game, chunk ChunkPos, blocks []BlockPos) savedChunk {
	saved := savedChunk{DataVersion: g.DataVersion(), X: int32(chunk.X), Z: int32(chunk.Z), Status: "minecraft:full"}
	sections := map[int][]BlockPos{}
	for _, pos := range blocks {
		sections[pos.Y>>4] = append(sections[pos.Y>>4], pos)
		if block := g.Blocks[pos]; block.Data != nil {
			tags := map[string]any{"id": nbt.StringifiedMessage(strconv.Quote(block.ID))}
			for key, value := range block.Data {
				tags[key] = nbt.StringifiedMessage(value)
			}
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
