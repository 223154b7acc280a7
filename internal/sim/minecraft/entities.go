package minecraft

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/Tnze/go-mc/nbt"
)

type savedEntities struct {
	DataVersion int32
	Position    []int32
	Entities    []map[string]any
}

// KeepEntities is KeepTerrain for Game.Entities, other than players. It writes them to the
// entities folders.
func (s *Server) KeepEntities() (err error) {
	written := map[string]bool{}
	s.Do(func(g *Game) {
		answer := s.commands["save-all"]
		s.commands["save-all"] = func(c *Call) error {
			if c.rest == "flush" && s.saveEntities(g, written) != nil {
				return errNotSaved
			}
			return answer(c)
		}
		err = s.saveEntities(g, written)
	})
	return err
}

// saveEntities replaces the files of entities. written has the paths of all earlier ones, so
// that a file whose entities have gone is emptied.
func (s *Server) saveEntities(g *Game, written map[string]bool) (err error) {
	if s.config.Dir == "" {
		return errors.New("the server has no folder")
	}
	chunks := map[ChunkPos][]map[string]any{}
	for _, entity := range g.Entities {
		if entity.Type == playerType {
			continue
		}
		tags := map[string]any{"id": entity.Type, "Pos": entity.Pos[:]}
		for key, value := range entity.Data {
			tags[key] = nbt.StringifiedMessage(value)
		}
		chunk := BlockPos{Dimension: entity.Dimension, X: int(math.Floor(entity.Pos[0])), Z: int(math.Floor(entity.Pos[2]))}.Chunk()
		chunks[chunk] = append(chunks[chunk], tags)
	}
	regions := map[string][]byte{}
	for pos, entities := range chunks {
		path := filepath.Join(s.regionDir(g, pos.Dimension), "..", "entities", fmt.Sprintf("r.%d.%d.mca", pos.X>>5, pos.Z>>5))
		written[path] = true
		if regions[path], err = appendChunk(regions[path], pos, savedEntities{g.DataVersion(), []int32{int32(pos.X), int32(pos.Z)}, entities}); err != nil {
			return err
		}
	}
	for path := range written {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), replaceFile(path, regions[path]))
	}
	return err
}
