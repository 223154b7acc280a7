package game

import (
	"context"
	"math"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/snbt"
)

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
