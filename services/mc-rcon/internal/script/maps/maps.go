// Package maps holds the script render_map, which returns a picture that the package topdown
// draws.
package maps

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/search"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/topdown"
)

// netherRoof is the height of the bedrock ceiling of the Nether.
const netherRoof = 127

func init() { toolbox.Register("render_map", runRenderMap) }

type mapArgs struct {
	X         toolbox.Coordinate  `json:"x"`
	Z         toolbox.Coordinate  `json:"z"`
	Radius    int                 `json:"radius"`
	MaxY      *toolbox.Coordinate `json:"max_y"`
	Dimension string              `json:"dimension"`
	Mark      string              `json:"mark"`
	Biomes    bool                `json:"biomes"`
}

type mapResult struct {
	MinX           int             `json:"min_x"`
	MinZ           int             `json:"min_z"`
	MaxX           int             `json:"max_x"`
	MaxZ           int             `json:"max_z"`
	PixelsPerBlock float64         `json:"pixels_per_block"`
	Center         *topdown.Top    `json:"center,omitempty"`
	ChunksDrawn    int             `json:"chunks_drawn"`
	Ores           []topdown.Ore   `json:"ores,omitempty"`
	Biomes         []topdown.Biome `json:"biomes,omitempty"`
	Marks          []*markGroup    `json:"marks,omitempty"`
	Note           string          `json:"note,omitempty"`
	world.Damage
	Files toolbox.Freshness `json:"files"`
}

func runRenderMap(ctx context.Context, env *toolbox.Env, args mapArgs) (*mapResult, error) {
	marks, err := parseMarks(args.Mark)
	if err != nil {
		return nil, err
	}
	dimension, files, err := env.FreshDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	view := topdown.View{X: int(args.X), Z: int(args.Z), Radius: args.Radius, Biomes: args.Biomes}
	if args.MaxY != nil {
		view.MaxY = new(int(*args.MaxY))
	} else if dimension.ID == world.Nether {
		view.MaxY, view.UnderRoof = new(netherRoof), true
	}
	survey, err := topdown.Sample(ctx, dimension, view, env.Progress)
	if err != nil {
		return nil, err
	}
	if survey.Chunks == 0 && survey.Outdated > 0 {
		return nil, proto.Errorf(proto.Failed, "This land was last saved before Minecraft 1.13, and maps need 1.13 or later. find_block_entities still works here.")
	}
	where := search.Lookup{Dimension: dimension.ID, Box: survey.Box, Center: world.Pos{X: view.X, Z: view.Z}, Limit: maxMarks}
	if err := addMarks(ctx, env, survey, marks, where); err != nil {
		return nil, err
	}
	biomes, _ := survey.Biomes()
	var picture bytes.Buffer
	if err := png.Encode(&picture, survey.Draw()); err != nil {
		return nil, err
	}
	env.AttachPNG(picture.Bytes())
	return &mapResult{
		MinX: survey.Box.Min.X, MinZ: survey.Box.Min.Z, MaxX: survey.Box.Max.X, MaxZ: survey.Box.Max.Z,
		PixelsPerBlock: survey.PixelsPerBlock(),
		Center:         survey.Center,
		ChunksDrawn:    survey.Chunks,
		Ores:           survey.Ores(),
		Biomes:         biomes,
		Marks:          marks,
		Note:           omissions(survey, args),
		Damage:         survey.Damage,
		Files:          files,
	}, nil
}

// omissions explains what a map leaves out, other than land that is simply unexplored.
func omissions(survey *topdown.Map, args mapArgs) string {
	var notes []string
	if key, more := survey.Biomes(); more > 0 {
		notes = append(notes, fmt.Sprintf("The key leaves out the %d rarest biomes.", more))
	} else if args.Biomes && len(key) == 0 && survey.Chunks > 0 {
		notes = append(notes, "These chunks store no biomes, so the map shows their blocks.")
	}
	if args.MaxY != nil && !args.Biomes && survey.Step > 1 {
		notes = append(notes, fmt.Sprintf("This map shows one column in %d, so it misses most ores. A radius of up to 512 shows every block.", survey.Step*survey.Step))
	}
	if survey.Outdated > 0 {
		notes = append(notes, fmt.Sprintf("%d chunks were last saved before 1.13 and are left blank.", survey.Outdated))
	}
	if survey.Damage.DamagedTotal > 0 {
		notes = append(notes, "Damaged chunks are left blank, although they may hold land.")
	} else if survey.Chunks == 0 {
		notes = append(notes, "No generated land is saved here. Check the position and the dimension.")
	}
	return strings.Join(notes, " ")
}
