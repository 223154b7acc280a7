package game

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/snbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// Position is an exact position.
type Position struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
}

// Block returns the block that the position lies in.
func (p Position) Block() world.Pos {
	return world.PosAt(p.X, p.Y, p.Z)
}

// Place is a position in a dimension, whose id is safe in commands.
type Place struct {
	Position  `json:"position"`
	Dimension string `json:"dimension"`
}

// nestedTags are the player tags that are lists or compounds, so that wholeTag may be used on
// them.
var nestedTags = []string{"Pos", "Inventory", "EnderItems", "equipment", "UUID", "LastDeathLocation", "respawn"}

// numberedDimensions maps the numbers that a player's dimension has before 1.16 to ids.
var numberedDimensions = map[string]string{"0": world.Overworld, "-1": world.Nether, "1": world.End}

// Locate returns where a player is.
func (s Server) Locate(ctx context.Context, player string) (place Place, err error) {
	err = s.playerData(ctx, player, "Pos", func(pos snbt.Value) bool {
		axes := []*float64{&place.X, &place.Y, &place.Z}
		ok := len(pos.Items) == len(axes)
		for i := 0; ok && i < len(axes); i++ {
			*axes[i], ok = pos.Items[i].Number()
		}
		return ok
	})
	if err != nil {
		return Place{}, err
	}
	err = s.playerData(ctx, player, "Dimension", func(dimension snbt.Value) bool {
		if place.Dimension = numberedDimensions[dimension.Source]; place.Dimension != "" {
			return true
		}
		id, err := world.DimensionID(dimension.Text)
		place.Dimension = id
		return err == nil && strings.Contains(dimension.Text, ":")
	})
	return place, err
}

// Health returns a player's health in half hearts, so 20 is ten hearts.
func (s Server) Health(ctx context.Context, player string) (health float64, err error) {
	err = s.playerData(ctx, player, "Health", func(value snbt.Value) (ok bool) {
		health, ok = value.Number()
		return ok
	})
	return health, err
}

// Tags returns those of the named tags that a player has, as their file would hold them.
func (s Server) Tags(ctx context.Context, player string, names ...string) (tags nbt.Compound, err error) {
	for _, name := range names {
		err = s.playerData(ctx, player, name, func(value snbt.Value) bool {
			if value.Source != "" {
				tags = append(tags, nbt.Field{Name: name, Value: value.NBT()})
			}
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return tags, nil
}

// DeathPlace returns where a player has just died, or nil if the server cannot tell. Before 1.19
// the game does not keep the place, but a player stays there until they respawn.
func (s Server) DeathPlace(ctx context.Context, player string) (*world.GlobalPos, error) {
	tags, err := s.Tags(ctx, player, "LastDeathLocation")
	if place := (world.Player{Data: tags}).LastDeath(); place != nil || err != nil {
		return place, err
	}
	place, err := s.Locate(ctx, player)
	if err != nil {
		return nil, err
	}
	if health, err := s.Health(ctx, player); err != nil || health > 0 {
		return nil, err
	}
	return &world.GlobalPos{Dimension: place.Dimension, Position: place.Block()}, nil
}

// playerData fetches one of a player's tags and passes it to read, which returns false if the
// tag has an unexpected form. A tag that does not exist is the zero Value.
func (s Server) playerData(ctx context.Context, player, path string, read func(snbt.Value) bool) error {
	target, err := Target(player)
	if err != nil {
		return err
	}
	query := "data get entity " + target + " " + path
	reply, err := s.Run(ctx, query)
	if err != nil {
		return err
	}
	if reply == "No entity was found" || reply == "No player was found" {
		return notOnline(player)
	}
	var value snbt.Value
	if !strings.HasPrefix(reply, "Found no elements matching") {
		_, data, _ := strings.Cut(reply, entityDataMark)
		if isTruncated(reply) && slices.Contains(nestedTags, path) {
			if data, err = s.wholeTag(ctx, "entity "+target+" "+path); err != nil {
				return err
			}
		}
		value, err = snbt.Parse(data)
	}
	if err != nil || !read(value) {
		return Unrecognised(query, reply)
	}
	return nil
}

// Facing returns the side that a player comes closest to looking at: north, east, south or west.
func (s Server) Facing(ctx context.Context, player string) (side string, err error) {
	err = s.playerData(ctx, player, "Rotation", func(rotation snbt.Value) bool {
		if len(rotation.Items) != 2 {
			return false
		}
		yaw, ok := rotation.Items[0].Number() // It counts degrees clockwise from south.
		side = [4]string{"south", "west", "north", "east"}[int(math.Round(yaw/90))&3]
		return ok
	})
	return side, err
}
