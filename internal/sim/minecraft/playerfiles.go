package minecraft

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/Tnze/go-mc/nbt"
)

// Die kills a player where they stand, and has them respawn with nothing. how is the death
// message after the name, such as "drowned".
func (s *Server) Die(name, how string) {
	s.Do(func(g *Game) {
		player := mustBeOnline(g, name)
		s.LogSystemMessage(player.displayName() + " " + how)
		if at := player.Pos.block(player.Dimension); g.AtLeast("1.19") {
			player.Data["LastDeathLocation"] = fmt.Sprintf("{pos: [I; %d, %d, %d], dimension: %q}", at.X, at.Y, at.Z, at.Dimension)
		}
		player.Dimension, player.Pos, player.Data["Inventory"] = Overworld, g.Spawn, "[]"
		delete(player.Data, "equipment")
	})
}

// SavePlayer writes an online player's data and statistics into the world folder, as an
// autosave does.
func (s *Server) SavePlayer(name string) (err error) {
	s.Do(func(g *Game) { err = s.savePlayer(g, mustBeOnline(g, name)) })
	return err
}

// SaveEarlierPlayer writes the files of someone who played before the server started, as change leaves them.
func (s *Server) SaveEarlierPlayer(name string, change func(*Entity)) (err error) {
	s.Do(func(g *Game) {
		player := newPlayer(g, name)
		change(player)
		s.cacheUser(name)
		err = s.savePlayer(g, player)
	})
	return err
}

func (s *Server) savePlayer(g *Game, player *Entity) error {
	tags := map[string]any{"DataVersion": g.DataVersion()}
	for name, value := range s.tagsOf(player) {
		tags[name] = nbt.StringifiedMessage(compact(value))
	}
	var data bytes.Buffer
	zipper := gzip.NewWriter(&data)
	if err := errors.Join(nbt.NewEncoder(zipper).Encode(tags, ""), zipper.Close()); err != nil {
		return err
	}
	stats, err := json.Marshal(map[string]any{"stats": player.Stats, "DataVersion": g.DataVersion()})
	if err != nil {
		return err
	}
	dataDir, statsDir := "playerdata", "stats"
	if g.AtLeast("26.1") {
		dataDir, statsDir = "players/data", "players/stats"
	}
	write := func(dir, suffix string, content []byte) error {
		path := filepath.Join(s.config.Dir, "world", dir, s.UUID(player.Name)+suffix)
		if suffix == ".dat" {
			_ = os.Rename(path, path+"_old") // A first save has no earlier file.
		}
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), replaceFile(path, content))
	}
	return errors.Join(write(dataDir, ".dat", data.Bytes()), write(statsDir, ".json", stats))
}
