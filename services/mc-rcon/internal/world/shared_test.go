package world

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// regionAnswer is what independent decoders found in a region file.
type regionAnswer struct {
	Chunks        [][]any            `json:"chunks"`
	DataVersions  map[string]int     `json:"data_versions"`
	BlockEntities map[string][][]int `json:"block_entities"`
	EntityCounts  map[string]int     `json:"entity_counts"`
	POI           map[string][][]int `json:"poi"`
}

// eachAnswer runs a subtest for each real file with the extension.
func eachAnswer[T any](t *testing.T, extension string, test func(t *testing.T, path string, want T)) {
	root := testenv.Shared(t, "minecraft/worlds")
	count := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, extension) {
			return err
		}
		count++
		t.Run(name, func(t *testing.T) {
			var want T
			data, err := os.ReadFile(filepath.Join(root, name+".expected.json"))
			if err != nil {
				t.Fatal(err)
			}
			if err := json.Unmarshal(data, &want); err != nil {
				t.Fatal(err)
			}
			test(t, filepath.Join(root, name), want)
		})
		return nil
	})
	if err != nil || count == 0 {
		t.Fatalf("found %d files: %v", count, err)
	}
}

func TestRealRegionsMatchTheirAnswers(t *testing.T) {
	eachAnswer(t, ".mca", func(t *testing.T, path string, want regionAnswer) {
		folder := filepath.Base(filepath.Dir(path))
		dimension := &Dimension{dir: filepath.Dir(filepath.Dir(path))}
		x, z, _ := region.ParseName(filepath.Base(path))
		got := regionAnswer{nil, map[string]int{}, map[string][][]int{}, map[string]int{}, map[string][][]int{}}

		damage, err := dimension.scan(t.Context(), folder, Scan{Area: Under(RegionPos{x, z}.Box())}, func(c *Chunk) error {
			got.add(c, folder)
			return nil
		})
		if err != nil || damage.DamagedTotal > 0 {
			t.Fatalf("damage %+v, error %v", damage, err)
		}

		current := map[string][][]int{}
		for id, positions := range want.BlockEntities {
			current[BlockEntityID(id)] = positions
		}
		want.BlockEntities = current
		// cmp takes longer than reading the files, so it only explains a difference.
		if want.sorted() != got.sorted() {
			t.Error(cmp.Diff(want, got, cmpopts.EquateEmpty()))
		}
	})
}

// sorted sorts the answer's lists in place, and returns all of it as text.
func (a regionAnswer) sorted() string {
	slices.SortFunc(a.Chunks, func(p, q []any) int {
		return slices.Compare([]float64{p[0].(float64), p[1].(float64)}, []float64{q[0].(float64), q[1].(float64)})
	})
	for _, lists := range []map[string][][]int{a.BlockEntities, a.POI} {
		for _, list := range lists {
			slices.SortFunc(list, slices.Compare)
		}
	}
	return fmt.Sprint(a)
}

func (a *regionAnswer) add(c *Chunk, folder string) {
	entry, version := []any{float64(c.Pos.X), float64(c.Pos.Z)}, strconv.Itoa(c.DataVersion)
	if c.DataVersion == 0 {
		version = "none"
	}
	if status := c.Status(); strings.HasSuffix(status, StatusPopulated) && folder == TerrainFolder {
		entry = append(entry, "none")
	} else if folder == TerrainFolder {
		entry = append(entry, status)
	}
	a.Chunks = append(a.Chunks, entry)
	a.DataVersions[version]++
	for _, b := range c.BlockEntities() {
		a.BlockEntities[b.ID] = append(a.BlockEntities[b.ID], []int{b.Pos.X, b.Pos.Y, b.Pos.Z})
	}
	for _, e := range c.Entities() {
		a.EntityCounts[e.ID]++
	}
	for _, p := range c.pointsOfInterest() {
		a.POI[p.Type] = append(a.POI[p.Type], []int{p.Pos.X, p.Pos.Y, p.Pos.Z, p.FreeTickets})
	}
}

func TestRealLevelsMatchTheirAnswers(t *testing.T) {
	type answer struct {
		Version     string `json:"version_name"`
		DataVersion int    `json:"data_version"`
	}
	eachAnswer(t, "level.dat", func(t *testing.T, path string, want answer) {
		level, err := (&World{dir: filepath.Dir(path)}).Level()
		got := answer(level)
		if err != nil || got != want {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

// The game puts each block entity on a block of its kind, which checks the
// unpacking of blocks in every version without an answer file.
func TestRealBlockEntitiesStandOnTheirBlocks(t *testing.T) {
	blockOf := map[string]string{"minecraft:chest": "chest", "minecraft:mob_spawner": "spawner", "minecraft:sign": "sign", "minecraft:bed": "bed"}
	for _, name := range []string{"1.13.2", "1.16.5-forge", "1.17.1", "1.18.1-village", "1.19.4", "1.20.5", "1.21.11"} {
		checked := 0
		dimension := &Dimension{dir: testenv.Shared(t, "minecraft/worlds/java-"+name)}
		damage, err := dimension.Chunks(t.Context(), Scan{}, func(c *Chunk) error {
			sections, err := c.Sections()
			for _, b := range c.BlockEntities() {
				if want, known := blockOf[b.ID]; known && c.Finished() {
					checked++
					if got := sections.At(b.Pos).Name; !strings.HasSuffix(got, want) {
						t.Errorf("%s: the %s at %v stands on %s", name, b.ID, b.Pos, got)
					}
				}
			}
			return err
		})
		if err != nil || damage.DamagedTotal > 0 || checked == 0 {
			t.Errorf("%s: checked %d, damage %+v, error %v", name, checked, damage, err)
		}
	}
}
