package restore

import (
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// A belonging is one stack of a player's. It keeps the stored tags, so that the item can be
// given back with everything on it.
type belonging struct {
	tags nbt.Compound
	// count is how many there are, and unmatched how many of them have no counterpart at the other time.
	count, unmatched int
	// exact is a key that is equal for stacks with identical stored data. kind is a key that is equal
	// for stacks that look the same to a player.
	exact, kind string
	// contents are packed in it, as in a shulker box or a bundle.
	contents []*belonging
}

// belongingsOf returns what a player carries, wears and keeps in their ender chest.
func belongingsOf(player nbt.Compound) []*belonging {
	stacks := slices.AppendSeq(slices.Collect(player.Get("Inventory").Items()), player.Get("EnderItems").Items())
	for _, slot := range player.Get("equipment").Compound() {
		stacks = append(stacks, slot.Value)
	}
	return readBelongings(stacks)
}

func readBelongings(stacks []nbt.Value) (all []*belonging) {
	for _, tag := range stacks {
		stack, ok := item.Read(tag)
		if !ok {
			continue
		}
		tags := tag.Compound().Without("Slot").With("id", nbt.String(stack.ID)) // From 26.1 a packed stack may be just its id.
		exact := string(nbt.Compound{{Name: "id", Value: tags.Get("id")}, {Name: "data", Value: tags.Get("components", "tag")}}.Encode())
		all = append(all, &belonging{tags, stack.Count, stack.Count, exact, kindOf(stack), readBelongings(packedIn(tags))})
	}
	return all
}

// packedIn returns the stacks in a shulker box or a bundle, in the form of any version.
func packedIn(stack nbt.Compound) (packed []nbt.Value) {
	components, tag := stack.Get("components"), stack.Get("tag")
	for slot := range components.Get("minecraft:container").Items() {
		packed = append(packed, slot.Get("item"))
	}
	for _, list := range []nbt.Value{components.Get("minecraft:bundle_contents"), tag.Get("Items"), tag.Get("BlockEntityTag").Get("Items")} {
		packed = slices.AppendSeq(packed, list.Items())
	}
	return packed
}

// withoutContents returns a stack without what packedIn finds.
func withoutContents(stack nbt.Compound) nbt.Compound {
	return stack.Value().Rewrite(func(field nbt.Field) (nbt.Value, bool) {
		return nbt.Value{}, slices.Contains([]string{"minecraft:container", "minecraft:bundle_contents", "Items"}, field.Name)
	}).Compound()
}

func flattened(belongings []*belonging) (all []*belonging) {
	for _, b := range belongings {
		all = append(append(all, b), flattened(b.contents)...)
	}
	return all
}

// lostStacks returns the stacks that a player had and no longer has, wherever they keep them now.
// Identical stacks are matched first, so that of two swords it is the lost one that is returned.
func lostStacks(then, now nbt.Compound) []nbt.Compound {
	had := belongingsOf(then)
	old, current := flattened(had), flattened(belongingsOf(now))
	for _, key := range []func(*belonging) string{func(b *belonging) string { return b.exact }, func(b *belonging) string { return b.kind }} {
		candidates := map[string][]*belonging{}
		for _, b := range current {
			candidates[key(b)] = append(candidates[key(b)], b)
		}
		for _, b := range old {
			for _, candidate := range candidates[key(b)] {
				matched := min(b.unmatched, candidate.unmatched)
				b.unmatched, candidate.unmatched = b.unmatched-matched, candidate.unmatched-matched
			}
		}
	}
	return unmatchedStacks(had)
}

// unmatchedStacks returns the stacks that have no counterpart now. A shulker box or bundle that was
// lost with all of its contents is returned as it was. Otherwise its lost contents are returned loose,
// so that what the player still has is not duplicated.
func unmatchedStacks(belongings []*belonging) (stacks []nbt.Compound) {
	for _, b := range belongings {
		tags := b.tags
		if b.unmatched == 0 || slices.ContainsFunc(flattened(b.contents), func(inner *belonging) bool { return inner.unmatched < inner.count }) {
			tags, stacks = withoutContents(tags), append(stacks, unmatchedStacks(b.contents)...)
		}
		if b.unmatched > 0 && tags.Get("Count").Exists() { // This is the form up to 1.20.4.
			stacks = append(stacks, tags.With("Count", nbt.Byte(int8(b.unmatched))))
		} else if b.unmatched > 0 {
			stacks = append(stacks, tags.With("count", nbt.Int(b.unmatched)))
		}
	}
	return stacks
}
