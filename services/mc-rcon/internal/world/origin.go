package world

import (
	"os"
	"path/filepath"
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// Seed returns the seed that the world was generated from, and false if its files do not tell.
func (w *World) Seed() (seed int64, known bool) {
	level := w.readData("level.dat")
	for _, tag := range []nbt.Value{
		w.readData("data/minecraft/world_gen_settings.dat").Get("seed"), // The seed is here from 26.1.
		level.Get("WorldGenSettings").Get("seed"),                       // It is here from 1.16.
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
	if millis := w.readData("level.dat").Get("LastPlayed").Int(); millis > 0 {
		return time.UnixMilli(millis)
	}
	saved, _ := w.Saved()
	return saved
}

// readData returns the Data tag of one of the world's NBT files, or nothing if the file is missing or damaged.
func (w *World) readData(name string) nbt.Value {
	file, err := os.Open(filepath.Join(w.dir, name))
	if err != nil {
		return nbt.Value{}
	}
	defer file.Close()
	root, _ := nbt.Read(file)
	return root.Get("Data", "data")
}
