package world

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/proto"
)

// The ids of the game's own dimensions.
const (
	Overworld = "minecraft:overworld"
	Nether    = "minecraft:the_nether"
	End       = "minecraft:the_end"
)

var dimensionAliases = map[string]string{
	"": Overworld, "nether": Nether, "end": End, "dim0": Overworld, "dim-1": Nether, "dim1": End,
}

var (
	// dimensionID matches a namespaced id. No part may be only dots, so that an id cannot lead out of
	// the world folder.
	dimensionID    = regexp.MustCompile(`^\.*[a-z0-9_-][a-z0-9_.-]*:\.*[a-z0-9_-][a-z0-9_.-]*(/\.*[a-z0-9_-][a-z0-9_.-]*)*$`)
	forgeDimension = regexp.MustCompile(`^DIM-?[0-9]+$`)
)

// A Dimension is the folder that holds one dimension's region, entities and poi folders.
type Dimension struct {
	// ID is namespaced, or like DIM7 for a dimension of Forge 1.12.
	ID  string
	dir string
}

// Dir returns the folder that holds the dimension's region, entities and poi folders.
func (d *Dimension) Dir() string { return d.dir }

// DimensionID turns what a person calls a dimension into its id, which is safe
// in paths and commands. An empty name means the overworld.
func DimensionID(name string) (string, error) {
	id := strings.ToLower(strings.TrimSpace(name))
	if alias, ok := dimensionAliases[id]; ok {
		return alias, nil
	}
	if upper := strings.ToUpper(id); forgeDimension.MatchString(upper) {
		return upper, nil
	}
	id = Namespaced(id)
	if !dimensionID.MatchString(id) {
		return "", proto.Errorf(proto.InvalidArguments, "%q is not a dimension id. Use overworld, the_nether, the_end or an id like mymod:caves.", name)
	}
	return id, nil
}

// Dimension finds a dimension by any name that DimensionID accepts. The game's
// own three always exist, and have no chunks until someone goes there. It fails
// for a dimension that is not stored in Anvil files.
func (w *World) Dimension(name string) (*Dimension, error) {
	id, err := DimensionID(name)
	if err != nil {
		return nil, err
	}
	folders := w.folders(id)
	stored := slices.IndexFunc(folders, func(dir string) bool { return isDir(filepath.Join(dir, TerrainFolder)) })
	if stored >= 0 {
		folders = folders[stored : stored+1]
	}
	if err := cmp.Or(checkReachable(folders...), checkAnvil(folders...)); err != nil {
		return nil, err
	}
	if stored >= 0 || id == Overworld || id == Nether || id == End {
		return &Dimension{ID: id, dir: folders[0]}, nil
	}
	return nil, proto.Errorf(proto.NotFound, "This world has no dimension %s. It has: %s.", id, strings.Join(w.Dimensions(), ", "))
}

// checkReachable fails if Waygate may not look inside a dimension's region folder. Without
// this check, every chunk of the map would look damaged or unexplored.
func checkReachable(folders ...string) error {
	for _, dir := range folders {
		_, err := os.Lstat(filepath.Join(dir, RegionPos{}.File(TerrainFolder)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return cannotList(filepath.Join(dir, TerrainFolder), err)
		}
	}
	return nil
}

func cannotList(dir string, err error) error {
	return fmt.Errorf("The files in %s cannot be listed (%s). Give Waygate's user read access to the world folder.", dir, describe(err))
}

// listFolder returns the entries of a folder. A missing folder has none.
func listFolder(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, cannotList(dir, err)
	}
	return entries, nil
}

// folders lists where a dimension can be, newest layout first.
func (w *World) folders(id string) []string {
	namespace, path, namespaced := strings.Cut(id, ":")
	if !namespaced {
		return []string{filepath.Join(w.dir, id)}
	}
	current := filepath.Join(w.dir, "dimensions", namespace, filepath.FromSlash(path))
	// Bukkit's folder is listed before vanilla's, which may be left over from before the server
	// switched to Bukkit.
	switch id {
	case Overworld:
		return []string{current, w.dir}
	case Nether:
		return []string{current, filepath.Join(w.dir+"_nether", "DIM-1"), filepath.Join(w.dir, "DIM-1")}
	case End:
		return []string{current, filepath.Join(w.dir+"_the_end", "DIM1"), filepath.Join(w.dir, "DIM1")}
	default:
		return []string{current}
	}
}

// Dimensions lists the ids of the world's dimensions, the game's own three first.
func (w *World) Dimensions() []string {
	ids := []string{Overworld, Nether, End}
	add := func(name string) {
		if id, err := DimensionID(name); err == nil {
			ids = lists.AppendOnce(ids, id)
		}
	}
	forge, _ := fs.Glob(os.DirFS(w.dir), "DIM*/"+TerrainFolder)
	for _, folder := range forge {
		add(strings.TrimSuffix(folder, "/"+TerrainFolder))
	}
	root := filepath.Join(w.dir, "dimensions")
	// A folder that cannot be read is left out of the list.
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && strings.Contains(path, "/") && isDir(filepath.Join(root, path, TerrainFolder)) {
			add(strings.Replace(path, "/", ":", 1))
			return fs.SkipDir
		}
		return nil
	})
	return ids
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
