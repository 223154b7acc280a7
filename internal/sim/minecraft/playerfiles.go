package minecraft

import (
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

func (s *Server) savePlayers(g *Game) (err error) {
	for _, player := range g.players() {
		err = errors.Join(err, s.savePlayer(g, player))
	}
	return err
}

func (s *Server) savePlayer(g *Game, player *Entity) error {
	tags := map[string]any{"DataVersion": g.DataVersion()}
	for name, value := range s.tagsOf(player) {
		tags[name] = nbt.StringifiedMessage(compact(value))
	}
	data, err := encodeNBT(tags)
	if err != nil {
		return err
	}
	dataDir := g.changedIn("26.1", "world/playerdata/", "world/players/data/")
	statsDir := g.changedIn("26.1", "world/stats/", "world/players/stats/")
	uuid := s.UUID(player.Name)
	path := filepath.Join(s.config.Dir, dataDir, uuid+".dat")
	_ = os.Rename(path, path+"_old") // A first save has no earlier file.
	stats := map[string]any{"stats": player.Stats, "DataVersion": g.DataVersion()}
	return errors.Join(s.writeFile(dataDir+uuid+".dat", data), s.writeJSON(statsDir+uuid+".json", stats))
}
