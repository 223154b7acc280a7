package world

import (
	"os"
	"path/filepath"
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// Seed returns the seed that the world was generated from, and false if its files do not tell.
func (w *World) Seed() (seed int64, known bool) {
	level := readQuietly(filepath.Join(w.dir, "level.dat")).Get("Data")
	for _, tag := range []nbt.Value{
		readQuietly(filepath.Join(w.dir, "data", "minecraft", "world_gen_settings.dat")).Get("data").Get("seed"), // The seed is here from 26.1.
		level.Get("WorldGenSettings").Get("seed"), // It is here from 1.16.
		level.Get("RandomSeed"),
	} {
		if tag.Exists() {
			return tag.Int(), true
		}
	}
	return 0, false
}

// LastPlayed returns when the game last saved the world. It prefers the time inside level.dat to
// that of Saved, because copying a file often changes the file's own.
func (w *World) LastPlayed() time.Time {
	if millis := readQuietly(filepath.Join(w.dir, "level.dat")).Get("Data").Get("LastPlayed").Int(); millis > 0 {
		return time.UnixMilli(millis)
	}
	saved, _ := w.Saved()
	return saved
}

// readQuietly returns the content of an NBT file, or nothing if it is missing or damaged.
func readQuietly(path string) nbt.Compound {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	root, _ := nbt.Read(file)
	return root
}
