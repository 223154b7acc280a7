package minecraft

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/Tnze/go-mc/nbt"
)

var resourceID = regexp.MustCompile(`^[a-z0-9_.-]+:[a-z0-9_./-]+$`)

// structures maps the ids that place structure knows to how far each reaches
// and the block that stands in for it.
var structures = map[string]struct {
	reach  int
	marker string
}{
	"minecraft:swamp_hut":      {8, "minecraft:cauldron"},
	"minecraft:monument":       {29, "minecraft:prismarine"},
	"minecraft:village_plains": {80, "minecraft:bell"},
}

// A template is a template file. It is parsed with go-mc, so that Waygate's own NBT code is not
// checked against itself.
type template struct {
	DataVersion int32
	Size        []int32 `nbt:"size"`
	Palette     []any   `nbt:"palette"`
	Blocks      []struct {
		Pos   []int32                           `nbt:"pos"`
		State int32                             `nbt:"state"`
		Data  map[string]nbt.StringifiedMessage `nbt:"nbt"`
	} `nbt:"blocks"`
	Entities []any `nbt:"entities"`
}

// states returns the palette, and whether the game can read all the template's
// block states. They must have the keys of the template's data version, and the
// game must know those keys: it upgrades older templates, but not newer ones.
func (t *template) states(g *Game) ([]blockState, bool) {
	if t.DataVersion >= stateIDVersion && g.DataVersion() < stateIDVersion || !nestedStatesFit(t.Entities, t.DataVersion) {
		return nil, false
	}
	for _, block := range t.Blocks {
		var data any
		if block.Data != nil && recode(block.Data, &data) == nil && !nestedStatesFit(data, t.DataVersion) {
			return nil, false
		}
	}
	states := make([]blockState, len(t.Palette))
	for i, entry := range t.Palette {
		var fits bool
		if states[i], fits = readState(entry, t.DataVersion); !fits {
			return nil, false
		}
	}
	return states, true
}

// reload is the reload command, which makes the server read template files again.
func (s *Server) reload(c *Call) error {
	clear(s.templateCache)
	return c.finish("Reloading!")
}

// AddTemplate gives the server a template file, as if it were in its jar.
func (s *Server) AddTemplate(id string, file []byte) {
	s.Do(func(*Game) { s.builtIn[id] = file })
}

// findTemplate returns a template from the world's generated folder or the built-in ones, or nil.
func (s *Server) findTemplate(id string) *template {
	if found, cached := s.templateCache[id]; cached {
		return found
	}
	file := s.builtIn[id]
	if s.config.Dir != "" && !strings.Contains(id, "..") {
		namespace, path, _ := strings.Cut(id, ":")
		folder := s.game.changedIn("26.1", "structures", "structure")
		if generated, err := os.ReadFile(filepath.Join(s.config.Dir, "world", "generated", namespace, folder, path+".nbt")); err == nil {
			file = generated
		}
	}
	s.templateCache[id] = parseTemplate(file)
	return s.templateCache[id]
}

// parseTemplate parses a template file. It returns nil for a bad one, which the game treats as
// missing.
func parseTemplate(file []byte) *template {
	unzipped, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		return nil
	}
	var parsed template
	if _, err := nbt.NewDecoder(unzipped).Decode(&parsed); err != nil || len(parsed.Size) != 3 {
		return nil
	}
	for _, block := range parsed.Blocks {
		if len(block.Pos) != 3 || block.State < 0 || int(block.State) >= len(parsed.Palette) {
			return nil
		}
	}
	return &parsed
}

// placeTemplate is the "place template" command. It positions blocks as the game does, but does not
// rotate their states or add entities.
//
// It is stricter than the game in one way. The game places air for each block state that it
// cannot read, and reports success; the simulator refuses the template, so that no test can
// overlook that.
func (s *Server) placeTemplate(c *Call) error {
	id := namespaced(c.Word())
	origin, err := c.buildPos()
	turns := slices.Index([]string{"none", "clockwise_90", "180", "counterclockwise_90"}, cmp.Or(c.Word(), "none"))
	mirror := cmp.Or(c.Word(), "none")
	if !resourceID.MatchString(id) || turns < 0 || !slices.Contains([]string{"none", "left_right", "front_back"}, mirror) || c.More() {
		return ErrSyntax
	}
	if err != nil {
		return err
	}
	found := s.findTemplate(id)
	if found == nil {
		return fmt.Errorf("There is no template with id %q", id)
	}
	if !c.Game.allLoaded(origin, origin.plus(found.Size, 0, "none")) {
		return ErrNotLoaded
	}
	for _, block := range found.Blocks {
		if !c.Game.Loaded(origin.plus(block.Pos, turns, mirror).Chunk()) {
			return ErrNotLoaded
		}
	}
	states, readable := found.states(c.Game)
	if len(found.Blocks) == 0 || !readable {
		return errors.New("Failed to place template")
	}
	for _, block := range found.Blocks {
		state := states[block.State]
		placed := Block{ID: state.id, State: state.properties}
		if block.Data != nil {
			placed.Data = map[string]string{}
			for key, value := range block.Data {
				placed.Data[key] = upgradedTag(key, value, found.DataVersion, c.Game.DataVersion())
			}
		}
		if pos := origin.plus(block.Pos, turns, mirror); pos.inWorld() {
			// The game empties a container first only for a block that has data.
			if before := c.Game.blockAt(pos); block.Data == nil && before.ID != placed.ID && strings.Contains(before.Data["Items"], "{") {
				c.Game.Spilled = append(c.Game.Spilled, pos)
			}
			c.Game.set(pos, placed.waterloggedBy(c.Game.blockAt(pos)))
		}
	}
	return c.finish("Loaded template %q at %d, %d, %d", id, origin.X, origin.Y, origin.Z)
}

// waterloggedBy returns a template's block as it ends up when placed over another. A block
// that can be waterlogged takes up the water that was there.
func (b Block) waterloggedBy(before Block) Block {
	if b.State["waterlogged"] != "" && (before.ID == "minecraft:water" || before.State["waterlogged"] == "true") {
		b.State = maps.Clone(b.State)
		b.State["waterlogged"] = "true"
	}
	return b
}

var intArray = regexp.MustCompile(`\[I;[-\dI,]*\]`)

// withPlainIntArrays returns a tag as SNBT, without the suffix that go-mc puts on the items of
// an int array. The game prints none, and go-mc cannot read it back.
func withPlainIntArrays(tag nbt.StringifiedMessage) string {
	return intArray.ReplaceAllStringFunc(string(tag), func(array string) string {
		return "[I" + strings.ReplaceAll(array[len("[I"):], "I", "")
	})
}

// plus adds an offset after mirroring it and giving it clockwise quarter turns.
func (p BlockPos) plus(offset []int32, turns int, mirror string) BlockPos {
	east, south := int(offset[0]), int(offset[2])
	switch mirror {
	case "left_right":
		south = -south
	case "front_back":
		east = -east
	}
	for range turns {
		east, south = -south, east
	}
	return BlockPos{p.Dimension, p.X + east, p.Y + int(offset[1]), p.Z + south}
}

func placeStructure(c *Call) error {
	id := namespaced(c.Word())
	pos, err := c.buildPos()
	if !resourceID.MatchString(id) || c.More() {
		return ErrSyntax
	}
	structure, known := structures[id]
	if !known {
		return fmt.Errorf("There is no structure with type %q", id)
	}
	if err != nil {
		return err
	}
	low, high := pos, pos
	low.X, low.Z = pos.X-structure.reach, pos.Z-structure.reach
	high.X, high.Z = pos.X+structure.reach, pos.Z+structure.reach
	if !c.Game.allLoaded(low, high) {
		return ErrNotLoaded
	}
	c.Game.set(pos, Block{ID: structure.marker})
	return c.finish("Generated structure %q at %d, %d, %d", id, pos.X, pos.Y, pos.Z)
}
