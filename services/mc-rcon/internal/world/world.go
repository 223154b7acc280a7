// Package world reads a Minecraft Java world's files, from 1.8 on, and never writes them. It
// hides the differences between versions behind one model: a World has Dimensions, whose
// Chunks hold blocks, block entities and entities. It also defines the geometry (Pos, Box,
// Area) that the whole service uses.
//
// Below it, region, inflate and nbt decode the file formats. Above it, item reads item stacks
// and topdown draws maps.
package world

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// A World is a world folder. It holds no open files and no cache, so it is
// safe for concurrent use and always shows what is on disk.
type World struct {
	dir string
}

// Open checks that dir holds a world.
func Open(dir string) (*World, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(dir); err != nil && strings.ContainsRune(dir, utf8.RuneError) {
		return nil, fmt.Errorf("The world folder cannot be read (%w), and its name has a character that is not UTF-8. Save server.properties as UTF-8, or set WORLD_DIR.", err)
	} else if err != nil {
		return nil, fmt.Errorf("The world folder cannot be read (%w). Check MC_DIR or WORLD_DIR, and start the server once if it is new.", err)
	}
	for _, sign := range []string{"level.dat", "region", "dimensions"} {
		if _, err := os.Stat(filepath.Join(dir, sign)); err == nil {
			return &World{dir: dir}, nil
		}
	}
	if err := checkFormat(dir); err != nil { // A Slime world is one file.
		return nil, err
	}
	return nil, fmt.Errorf("%s is not a world folder: it has no level.dat or region folder. Set WORLD_DIR to the folder that has them, or MC_DIR to the server folder.", dir)
}

// Dir returns the world folder.
func (w *World) Dir() string { return w.dir }

// Saved returns when the game last saved the world. Without level.dat that is
// not known, and the folder's own time is the best guess.
func (w *World) Saved() (at time.Time, known bool) {
	at = w.modified("level.dat")
	return cmp.Or(at, w.modified(".")), !at.IsZero()
}

// modified returns when a file of the world was last written, or the zero time if it is missing.
func (w *World) modified(name string) time.Time {
	if info, err := os.Stat(filepath.Join(w.dir, name)); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// Level is what level.dat says about the game that saved a world.
type Level struct {
	Version     string // Version is like "1.21.11", and is empty before 1.9.
	DataVersion int
}

// Level reads level.dat.
func (w *World) Level() (Level, error) {
	file, err := os.Open(filepath.Join(w.dir, "level.dat"))
	if err != nil {
		return Level{}, err
	}
	defer file.Close()
	root, err := nbt.Read(file)
	if err != nil {
		return Level{}, fmt.Errorf("%s is damaged: %w", file.Name(), err)
	}
	data := root.Get("Data").Compound()
	if data == nil {
		return Level{}, fmt.Errorf("%s is not from Minecraft Java Edition: it has no Data tag", file.Name())
	}
	return Level{Version: data.Get("Version").Get("Name").Text(), DataVersion: int(data.Get("DataVersion").Int())}, nil
}

// GeneratedDir returns the folder in which the server looks first for the
// structure templates of a namespace. It may not exist yet.
func (w *World) GeneratedDir(namespace string) string {
	level, _ := w.Level() // Without level.dat, the folders tell the version.
	if level.DataVersion > versionLastOf1x || isDir(filepath.Join(w.dir, "dimensions", "minecraft", "overworld")) {
		return filepath.Join(w.dir, "generated", namespace, "structure")
	}
	return filepath.Join(w.dir, "generated", namespace, "structures")
}
