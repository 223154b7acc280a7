package minecraft

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// These are the game's own dimensions.
const (
	Overworld = "minecraft:overworld"
	Nether    = "minecraft:the_nether"
	End       = "minecraft:the_end"
)

const (
	playerType   = "minecraft:player"
	viewDistance = 10 // This is in chunks.
)

// Game is the state that commands read and change. Use it only inside a
// Handler or Server.Do.
type Game struct {
	Version     string
	Spawn       Vec
	GameTime    int64
	DayTime     int64
	Difficulty  string
	MobSpawning bool
	Dimensions  []string
	// Entities includes the players.
	Entities []*Entity
	// ExtraBlocks are the ids that "execute if block" knows besides those of 26.1, such as a mod's.
	ExtraBlocks []string
	Blocks      map[BlockPos]Block
	// Spilled lists where "place template" has made a container drop its items.
	Spilled []BlockPos
	// Biomes holds the biome of each saved chunk that is not plains.
	Biomes map[ChunkPos]string
	// Generated lists the structures that the saved chunks record.
	Generated []Structure
	// Forced holds the force-loaded chunks.
	Forced map[ChunkPos]bool
	// SavingOff is true from save-off until save-on or a restart.
	SavingOff bool
	// QuietAdmins is true if the game rule that logs admins' commands is off.
	QuietAdmins bool
	Operators   []string
	// Messages is what tellraw has shown.
	Messages []Message

	// TickMillis is how long a tick takes. Above 50, the server lags.
	TickMillis float64
	MaxPlayers int
	Seed       int64
	// Structure is where locate finds every structure.
	Structure           BlockPos
	Raining, Thundering bool
	// StorageWrites counts the commands that have changed command storage.
	StorageWrites int
}

func newGame(version string) *Game {
	return &Game{
		Version:     version,
		Spawn:       Vec{0, 64, 0},
		TickMillis:  3.2,
		MaxPlayers:  20,
		Seed:        7_314_159_265,
		Structure:   BlockPos{Dimension: Overworld, X: 1312, Z: -864},
		GameTime:    49000,
		DayTime:     49000,
		Difficulty:  "Normal",
		MobSpawning: true,
		Dimensions:  []string{Overworld, Nether, End},
		Blocks:      map[BlockPos]Block{},
		Forced:      map[ChunkPos]bool{},
	}
}

// Vec is a position: x, y and z.
type Vec [3]float64

func (v Vec) block(dimension string) BlockPos {
	return BlockPos{dimension, int(math.Floor(v[0])), int(math.Floor(v[1])), int(math.Floor(v[2]))}
}

// BlockPos names one block.
type BlockPos struct {
	Dimension string
	X, Y, Z   int
}

// ChunkPos names one chunk.
type ChunkPos struct {
	Dimension string
	X, Z      int
}

// Chunk returns the chunk that holds the block.
func (p BlockPos) Chunk() ChunkPos { return ChunkPos{p.Dimension, p.X >> 4, p.Z >> 4} }

// Entity is a player or a mob.
type Entity struct {
	// Type includes the namespace, as in "minecraft:player".
	Type string
	Name string
	// Prefix is the team's prefix, which is shown directly before the name.
	Prefix    string
	Dimension string
	Pos       Vec
	// Data holds further tags as SNBT, such as "Health": "20.0f".
	Data map[string]string
	// Stats has a player's statistics by group and id, such as Stats["minecraft:custom"]["minecraft:jump"].
	Stats map[string]map[string]int
}

func (e *Entity) displayName() string { return e.Prefix + e.Name }

// displayParts returns the display name as pieces of text. A prefix is one piece
// for each word, as when its words have different colours.
func (e *Entity) displayParts() []string {
	return slices.DeleteFunc(append(strings.SplitAfter(e.Prefix, " "), e.Name), func(part string) bool { return part == "" })
}

// Player returns the online player of that name, or nil.
func (g *Game) Player(name string) *Entity {
	for _, player := range g.players() {
		if player.Name == name {
			return player
		}
	}
	return nil
}

func (g *Game) players() []*Entity {
	return slices.DeleteFunc(slices.Clone(g.Entities), func(e *Entity) bool { return e.Type != playerType })
}

// Loaded reports whether a chunk is force-loaded or in a player's view.
func (g *Game) Loaded(chunk ChunkPos) bool {
	return g.Forced[chunk] || slices.ContainsFunc(g.players(), func(player *Entity) bool {
		at := player.Pos.block(player.Dimension).Chunk()
		distance := max(at.X-chunk.X, chunk.X-at.X, at.Z-chunk.Z, chunk.Z-at.Z)
		return at.Dimension == chunk.Dimension && distance <= viewDistance
	})
}

// AtLeast reports whether the game is of the given release or a later one.
func (g *Game) AtLeast(version string) bool {
	return slices.Compare(versionNumbers(g.Version), versionNumbers(version)) >= 0
}

// changedIn returns the form that a text, such as a reply or a folder's name, has in this game. The
// text changed from before to since in the given release.
func (g *Game) changedIn(release, before, since string) string {
	if g.AtLeast(release) {
		return since
	}
	return before
}

func versionNumbers(version string) []int {
	var numbers []int
	for part := range strings.SplitSeq(version, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			panic(fmt.Sprintf("minecraft: %q is not a release number", version))
		}
		numbers = append(numbers, n)
	}
	return numbers
}

func namesOf(entities []*Entity) (names []string) {
	for _, entity := range entities {
		names = append(names, entity.Name)
	}
	return names
}
