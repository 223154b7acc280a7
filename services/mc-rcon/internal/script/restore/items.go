package restore

import (
	"cmp"
	"context"
	"slices"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/build"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

func init() { toolbox.Register("restore_items", runRestoreItems) }

const (
	chestSlots = 27
	// chestReach is how many blocks from the player a chest may be.
	chestReach = 5
	// maxListedItems caps the items that a result lists. It leaves room for the contents of shulker
	// boxes.
	maxListedItems = 100
)

type itemsArgs struct {
	Player   string `json:"player"`
	Snapshot string `json:"snapshot"`
	DryRun   bool   `json:"dry_run"`
}

type itemsResult struct {
	placement
	Player string             `json:"player"`
	Items  []item.Description `json:"items"`
	// ItemsOmitted counts the kinds of item that are restored, but that Items has no room for.
	ItemsOmitted int               `json:"items_omitted,omitempty"`
	Chests       []world.Pos       `json:"chests"`
	Files        toolbox.Freshness `json:"files"`
}

func runRestoreItems(ctx context.Context, env *toolbox.Env, args itemsArgs) (*itemsResult, error) {
	s, err := openSession(ctx, env, args.Snapshot)
	if err != nil {
		return nil, err
	}
	defer s.close()
	account, err := s.world.FindAccount(env.Paths.Server, args.Player)
	if err != nil {
		return nil, err
	}
	then, err := s.then.Player(ctx, account.UUID)
	if err != nil {
		return nil, err
	}
	if err := s.openDimension(ctx, ""); err != nil { // The save also writes the files of online players.
		return nil, err
	}
	dataVersion := int(then.Get("DataVersion").Int())
	if err := s.checkPlaceable(dataVersion, args.DryRun); err != nil {
		return nil, err
	}
	player, err := s.world.Player(account)
	if err != nil {
		return nil, err
	}
	// The server tells where an online player is. An offline player keeps the position from their
	// file.
	if place, err := game.Server(env.Command).Locate(ctx, player.Name); err == nil {
		player.Dimension, player.Pos = place.Dimension, place.Block()
	}

	lost := lostStacks(then, player.Data)
	r := &itemsResult{
		placement: placement{moment: momentOf(s.then.Info), Dimension: player.Dimension, DryRun: args.DryRun, Placed: build.Placed{Notes: s.caveats()}},
		Player:    cmp.Or(player.Name, player.UUID), Chests: []world.Pos{}, Files: s.files,
	}
	if r.Items, r.ItemsOmitted = describeStacks(lost); len(lost) == 0 {
		r.AddNote("The player still has everything that they had, so there is nothing to put back. " + tryEarlier)
		return r, nil
	}
	chests, err := s.planChests(ctx, player, lost, dataVersion)
	if err != nil {
		return nil, err
	}
	for pos := range chests.IDs() {
		r.Chests = append(r.Chests, pos)
	}
	r.AddNote("Items that were dropped, stored or given away may still exist, and are then duplicated, as they are if this is run twice. Anyone can open the chests.")
	if err := r.place(ctx, env, build.Change{Name: "items of " + r.Player, Blocks: chests, Verify: checkIsAir}); err != nil {
		return nil, err
	}
	return r, nil
}

func checkIsAir(replaced *volume.Volume) error {
	for b := range replaced.Blocks() {
		if !b.State.IsAir() {
			return changedMeanwhile(b)
		}
	}
	return nil
}

// describeStacks lists items with what is packed in them, as far as a result has room.
func describeStacks(tags []nbt.Compound) (listed []item.Description, omitted int) {
	var stacks []item.Stack
	for _, tag := range tags {
		stack, _ := item.Read(tag.Value()) // This cannot fail, since the tag was read before.
		stacks = append(stacks, stack)
	}
	listed, omitted = lists.First(describe(stacks), maxListedItems)
	if len(unpacked(stacks)) > 2*maxListedItems {
		for i := range listed {
			listed[i].Contents, listed[i].ContentsOmitted = nil, len(listed[i].Contents) > 0
		}
	}
	return listed, omitted
}

// planChests returns chests beside a player that hold the stacks. They have the stacks' own data
// version, so that the game upgrades the items as it places them.
func (s *session) planChests(ctx context.Context, player world.Player, stacks []nbt.Compound, dataVersion int) (*volume.Volume, error) {
	dimension, err := s.world.Dimension(player.Dimension)
	if err != nil {
		return nil, err
	}
	around, _, err := volume.Capture{Box: volume.Grow(world.Box{Min: player.Pos, Max: player.Pos}, chestReach), SkipMissing: true}.From(ctx, dimension)
	if err != nil {
		return nil, err
	}
	spots, needed := chestSpots(around, player.Pos), (len(stacks)+chestSlots-1)/chestSlots
	if len(spots) < needed {
		return nil, proto.Errorf(proto.Conflict, "Nothing was changed. The items need %d chests, and within %d blocks of the player, at %d %d %d, there is room for %d. Have them stand on open ground.",
			needed, chestReach, player.Pos.X, player.Pos.Y, player.Pos.Z, len(spots))
	}
	chests := volume.New(around.Box, max(s.dataVersion, around.DataVersion))
	for content := range slices.Chunk(stacks, chestSlots) {
		var items nbt.ListBuilder
		for slot, stack := range content {
			items.Add(stack.With("Slot", nbt.Byte(int8(slot))).Value())
		}
		data := nbt.Compound{{Name: "id", Value: nbt.String("minecraft:chest")}, {Name: "Items", Value: items.Value()}}
		chests.Set(volume.Block{Pos: spots[0], State: world.State{Name: "minecraft:chest"}, Data: data.Value(), DataVersion: dataVersion})
		spots = spots[1:]
	}
	return chests, nil
}

// chestSpots returns the air that a chest can replace, the best first. A spot has nothing solid
// above it, which would keep the chest shut, and can be reached from the player through open
// space, so that it is not behind a wall. Those on the ground come before those in mid-air.
func chestSpots(around *volume.Volume, player world.Pos) []world.Pos {
	up := world.Pos{Y: 1}
	isAir, isSolid := volume.PerState(around, world.State.IsAir), volume.PerState(around, block.IsCube)
	isOpen := volume.PerState(around, func(state world.State) bool { return block.IsPassable(state.Name) })
	var grounded, floating []world.Pos
	// The search starts at the head too, because the player's feet may be inside a slab.
	queue := []world.Pos{player, player.Add(up)}
	seen := map[world.Pos]bool{queue[0]: true, queue[1]: true}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, step := range volume.Neighbours {
			p := queue[0].Add(step)
			if seen[p] || !isOpen[around.IDAt(p)] {
				continue
			}
			seen[p], queue = true, append(queue, p)
			switch {
			case !isAir[around.IDAt(p)] || isSolid[around.IDAt(p.Add(up))] || p.DistanceSquared(player) == 0:
			case isSolid[around.IDAt(p.Sub(up))]:
				grounded = append(grounded, p)
			// A spot in mid-air must be level with the player. At any other height it might be outside
			// the world.
			case p.Y == player.Y:
				floating = append(floating, p)
			}
		}
	}
	return append(grounded, floating...)
}
