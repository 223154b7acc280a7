package build

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

// maxStockSide caps the area whose containers are counted, along x and z.
const maxStockSide = 1024

// stockArgs name a player, an area or both, whose items count towards a template's materials.
type stockArgs struct {
	Player string `json:"player"`
	toolbox.Corners
}

// stock is the items that someone holds.
type stock struct {
	counts map[string]int // counts is nil if no player or area was named.
	files  *toolbox.Freshness
	notes  []string
}

func (a stockArgs) stock(ctx context.Context, env *toolbox.Env) (held stock, err error) {
	given := []*toolbox.Coordinate{a.X1, a.Y1, a.Z1, a.X2, a.Y2, a.Z2}
	hasArea := cmp.Or(given...) != nil
	if hasArea && slices.Contains(given, nil) {
		return held, proto.Errorf(proto.InvalidArguments, "An area needs all of x1, y1, z1, x2, y2 and z2.")
	}
	if hasArea || a.Player != "" {
		held.counts = map[string]int{}
	}
	if hasArea {
		err = held.addArea(ctx, env, a.Dimension, a.Box())
	}
	if err == nil && a.Player != "" {
		err = held.addPlayer(ctx, env, a.Player)
	}
	return held, err
}

// add counts stacks, and what is packed in them.
func (s *stock) add(stacks []item.Stack) {
	for _, stack := range stacks {
		s.counts[stack.ID] += stack.Count
		s.add(stack.Contents)
	}
}

// addArea counts what the containers in a box hold.
func (s *stock) addArea(ctx context.Context, env *toolbox.Env, name string, box world.Box) error {
	if size := box.Size(); max(size.X, size.Z) > maxStockSide {
		return proto.Errorf(proto.TooLarge, "The area may span %d blocks along x or z. find_items searches the whole world.", maxStockSide)
	}
	dimension, files, err := env.FreshDimension(ctx, name)
	if err != nil {
		return err
	}
	s.files = &files
	damage, err := dimension.BlockEntities(ctx, world.Scan{Area: world.Under(box), Progress: env.Progress}, func(found world.BlockEntity) {
		if box.Contains(found.Pos) {
			s.add(item.HeldBy(found.Data))
		}
	})
	if damage.DamagedTotal > 0 {
		s.notes = append(s.notes, fmt.Sprintf("%d chunks or files of the area are damaged, so it may hold more.", damage.DamagedTotal))
	}
	return err
}

// addPlayer counts a player's inventory and ender chest from their file. Without a file it asks
// the server, which tells only what they carry loose.
func (s *stock) addPlayer(ctx context.Context, env *toolbox.Env, name string) error {
	w, files, err := env.FreshWorld(ctx)
	var account world.Account
	if err == nil {
		account, err = w.FindAccount(env.Paths.Server, name)
	}
	if err == nil {
		player, err := w.Player(account)
		s.files = &files
		s.add(slices.Concat(item.HeldBy(player.Data), item.InEnderChest(player.Data)))
		return err
	}
	if env.RCON == nil {
		return err
	}
	carried, err := game.Server(env.Command).Inventory(ctx, name)
	for _, stack := range carried {
		s.counts[stack.ID] += stack.Count
	}
	s.notes = append(s.notes, "The player has no saved file, so their ender chest and what their shulker boxes hold are not counted.")
	return err
}
