package restore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/build"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/isometric"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

func init() { toolbox.Register("restore_area", runRestoreArea) }

// itemFields are the tags in which block entities keep items, or a loot table that has not been rolled
// yet.
var itemFields = []string{"Items", "Inventory", "Item", "item", "Book", "RecordItem", "LootTable", "LootTableSeed"}

type restoreArgs struct {
	areaArgs
	Containers bool `json:"containers"`
	KeepGrowth bool `json:"keep_growth"`
	DryRun     bool `json:"dry_run"`
}

// placement is the part of a result that says where blocks were placed, and how to take that back.
type placement struct {
	moment
	Dimension string `json:"dimension"`
	DryRun    bool   `json:"dry_run,omitempty"`
	build.Placed
}

// place sets blocks as one undo, or in a dry run only checks that it could.
func (p *placement) place(ctx context.Context, env *toolbox.Env, change build.Change) error {
	change.Dimension = p.Dimension
	if p.DryRun {
		p.Undoable = true
		return change.Check(ctx, env)
	}
	placed, err := build.Place(ctx, env, change)
	p.Undoable, p.UndoID = placed.Undoable, placed.UndoID
	p.AddNote(placed.Note)
	return err
}

type restoreResult struct {
	placement
	// Restored counts the blocks that are put back, and Box is around them.
	Restored int            `json:"restored"`
	Box      *world.Box     `json:"box,omitempty"`
	Blocks   map[string]int `json:"blocks"`
	// BlocksOmitted counts the ids that Blocks has no room for.
	BlocksOmitted int `json:"blocks_omitted,omitempty"`
	containerCounts
	// ItemsRemoved is what the overwritten containers lose, and ItemsRemovedOmitted counts the
	// kinds that it has no room for.
	ItemsRemoved        []item.Description `json:"items_removed,omitempty"`
	ItemsRemovedOmitted int                `json:"items_removed_omitted,omitempty"`
	coverage
	Files toolbox.Freshness `json:"files"`
}

// containerCounts says what a restore does with containers.
type containerCounts struct {
	// Refilled counts the containers that get the snapshot's items.
	Refilled int `json:"containers_refilled,omitempty"`
	// Emptied counts those that are put back without their items.
	Emptied int `json:"containers_emptied,omitempty"`
	// Kept counts those that keep their present items, which differ from the snapshot's.
	Kept int `json:"containers_kept,omitempty"`
	// Overwritten counts those that lose items that they did not have in the snapshot.
	Overwritten int `json:"containers_overwritten,omitempty"`
}

func runRestoreArea(ctx context.Context, env *toolbox.Env, args restoreArgs) (*restoreResult, error) {
	s, box, err := args.open(ctx, env) // The box is not nil, because the contract requires one.
	if err != nil {
		return nil, err
	}
	defer s.close()
	terrain := s.now.ChunkReader()
	defer terrain.Close()
	p := s.pairWith(ctx, terrain)
	c, err := p.compare(ctx, *box)
	if err != nil {
		return nil, err
	}
	if err := s.checkPlaceable(p.newest, args.DryRun); err != nil {
		return nil, err
	}

	plan := args.plan(c)
	r := &restoreResult{
		placement: placement{moment: momentOf(s.then.Info), Dimension: s.now.ID, DryRun: args.DryRun, Placed: build.Placed{Notes: s.caveats()}},
		Restored:  plan.blocks.Count(), Blocks: plan.blocks.Counts(), containerCounts: plan.containerCounts, coverage: p.coverage, Files: s.files,
	}
	r.BlocksOmitted = volume.KeepCommonest(r.Blocks, maxBlockKinds)
	r.ItemsRemoved, r.ItemsRemovedOmitted = lists.First(describe(plan.removed), maxItemKinds)
	r.AddNote(p.note())
	r.AddNote(plan.note())
	where, found := plan.blocks.Bounds()
	if !found {
		r.AddNote("There is nothing to put back. " + tryEarlier)
		return r, nil
	}
	r.Box = &where
	_, now, err := p.sides(ctx, where)
	if err != nil {
		return nil, err
	}
	change := build.Change{Name: "restore of " + s.then.ID, Blocks: plan.blocks}
	if !args.Containers {
		change.Verify = c.checkItemsUnmoved
	}
	if err := r.place(ctx, env, change); err != nil {
		return nil, err
	}
	restored := now.Crop(now.Box)
	restored.Paste(plan.blocks)
	from := bestCorner(now, plan.positions)
	s.attachPicture(&r.Notes, isometric.Panel{Title: "Before the restore", Volume: now, From: from}, isometric.Panel{Title: "After it", Volume: restored, From: from})
	return r, nil
}

// checkItemsUnmoved fails if a block that is about to be replaced holds other items than it did in
// the comparison. The restore would then destroy or duplicate some.
func (c *comparison) checkItemsUnmoved(replaced *volume.Volume) error {
	for current := range replaced.BlocksWithData() {
		if planned, _ := c.now.At(current.Pos); (holdsItems(planned) || holdsItems(current)) && !hasSameItems(planned, current) {
			return changedMeanwhile(current)
		}
	}
	for planned := range c.now.BlocksWithData() {
		if current, set := replaced.At(planned.Pos); set && holdsItems(planned) && !current.Data.Exists() {
			return changedMeanwhile(current)
		}
	}
	return nil
}

func changedMeanwhile(b volume.Block) error {
	return proto.Errorf(proto.Conflict, "Nothing was changed, because the %s at %d %d %d changed while the restore was being prepared. Try again.", world.ShortName(b.State.Name), b.Pos.X, b.Pos.Y, b.Pos.Z)
}

// A plan is the blocks that a restore places.
type plan struct {
	blocks    *volume.Volume
	positions []world.Pos
	removed   []item.Stack
	containerCounts
}

// plan works out what to place so that the box is as it was.
func (a restoreArgs) plan(c *comparison) *plan {
	p := &plan{blocks: volume.New(c.then.Box, c.then.DataVersion)}
	consider := func(pos world.Pos) {
		then, _ := c.then.At(pos)
		now, _ := c.now.At(pos)
		differs := c.at(pos) == changed || c.at(pos) == natural && !a.KeepGrowth
		if wanted, place := p.choose(then, now, differs, a.Containers); place {
			p.blocks.Set(wanted)
			p.positions = append(p.positions, pos)
		}
	}
	for pos := range c.differences() {
		consider(pos)
	}
	for then := range c.then.BlocksWithData() {
		if c.at(then.Pos) == unchanged && c.now.IDAt(then.Pos) != volume.Unset {
			consider(then.Pos)
		}
	}
	return p
}

// choose returns the block for one position, and whether it must be placed. Unless containers is
// set, no item is created or destroyed.
func (p *plan) choose(then, now volume.Block, differs, containers bool) (wanted volume.Block, place bool) {
	survived := then.State.Name == now.State.Name
	sameItems := survived && hasSameItems(then, now)
	switch {
	case !holdsItems(then) && !holdsItems(now):
		return then, differs
	case containers:
		if !sameItems && holdsItems(then) {
			p.Refilled++
		}
		if lost := missing(heldBy(now), heldBy(then)); len(lost) > 0 {
			p.Overwritten, p.removed = p.Overwritten+1, append(p.removed, lost...)
		}
		return then, differs || !sameItems
	// The container is still there, and keeps its items. Only its state is restored: it may face
	// another way, or have lost the other half of its double chest.
	case survived:
		if !sameItems {
			p.Kept++
		}
		wanted = now
		wanted.State = withContentsShown(then.State, now.State)
		return wanted, differs && !block.Same(wanted.State, now.State)
	case holdsItems(now):
		p.Kept++
		return now, false
	}
	p.Emptied++
	then.State, then.Data = withContentsShown(then.State, world.State{}), then.Data.Compound().Without(itemFields...).Value()
	return then, true
}

func holdsItems(b volume.Block) bool { return item.IsStocked(b.Data.Compound()) }

// hasSameItems compares two containers. Between versions the same items are stored differently,
// so only their kinds and counts are compared.
func hasSameItems(then, now volume.Block) bool {
	if then.DataVersion == now.DataVersion {
		old, current := then.Data.Compound(), now.Data.Compound()
		return !slices.ContainsFunc(itemFields, func(name string) bool { return !old.Get(name).Equal(current.Get(name)) })
	}
	lacks := func(had, has []item.Stack) bool { return len(missing(had, has)) > 0 }
	return !lacks(heldBy(then), heldBy(now)) && !lacks(heldBy(now), heldBy(then))
}

// withContentsShown copies from like the properties that show a block's contents, such as a lectern's
// has_book, and returns the new state. A property that like lacks becomes false.
func withContentsShown(state, like world.State) world.State {
	for name := range block.Properties(state) {
		if strings.HasPrefix(name, "has_") || strings.HasPrefix(name, "slot_") {
			state = block.With(state, name, fmt.Sprint(block.Property(like, name) == "true"))
		}
	}
	return state
}

func (c containerCounts) note() string {
	var n toolbox.Notes
	if c.Refilled > 0 {
		n.AddNote("The refilled containers hold what they held then. Items that were taken from them since still exist, so those are now duplicated.")
	}
	if c.Overwritten > 0 {
		n.AddNote("The overwritten containers lose the items that were put in them since, which items_removed lists.")
	}
	if c.Emptied+c.Kept > 0 {
		n.AddNote("No items are put back or removed. containers=true also restores the contents of containers, which duplicates what was taken from them.")
	}
	return n.Note
}
