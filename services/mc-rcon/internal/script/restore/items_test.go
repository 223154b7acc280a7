package restore

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

// stacks makes items in the form from 1.20.5 if it is true, and otherwise in the one before.
type stacks bool

func (modern stacks) plain(id string, count int) tags {
	if modern {
		return tags{"id": "minecraft:" + id, "count": count}
	}
	return tags{"id": "minecraft:" + id, "Count": nbt.Byte(int8(count))}
}

func (modern stacks) sword(name string, damage int) tags {
	sword := modern.plain("iron_sword", 1)
	if modern {
		sword["components"] = tags{"minecraft:custom_name": name, "minecraft:damage": damage}
	} else {
		sword["tag"] = tags{"display": tags{"Name": name}, "Damage": damage}
	}
	return sword
}

func (modern stacks) box(contents ...tags) tags {
	box := modern.plain("shulker_box", 1)
	if !modern {
		box["tag"] = tags{"BlockEntityTag": tags{"Items": contents}}
		return box
	}
	var slots []tags
	for slot, stack := range contents {
		slots = append(slots, tags{"slot": slot, "item": stack})
	}
	box["components"] = tags{"minecraft:container": slots}
	return box
}

func summary(stacks []item.Stack) string {
	var words []string
	for _, stack := range stacks {
		word := fmt.Sprint(stack.Count, " ", stack.Describe().Name)
		if stack.Damage > 0 {
			word += fmt.Sprint("-", stack.Damage)
		}
		if len(stack.Contents) > 0 {
			word += " (" + summary(stack.Contents) + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}

func TestOnlyWhatAPlayerNoLongerHasIsLost(t *testing.T) {
	t.Parallel()
	for _, form := range []stacks{false, true} {
		gold, dirt := form.plain("gold_ingot", 10), form.plain("dirt", 5)
		for _, c := range []struct {
			had, has []tags
			want     string
		}{
			{[]tags{gold, gold}, []tags{form.plain("gold_ingot", 13), dirt}, "7 Gold Ingot"},
			{[]tags{form.sword("Sting", 1)}, []tags{form.sword("Sting", 90)}, ""},
			{[]tags{form.sword("Sting", 1)}, []tags{form.sword("Spare", 1)}, "1 Sting-1"},
			{[]tags{form.sword("Sting", 1), form.sword("Sting", 90)}, []tags{form.sword("Sting", 90)}, "1 Sting-1"},
			{[]tags{gold}, []tags{form.box(gold)}, ""},
			{[]tags{form.box(gold), form.box(dirt)}, []tags{form.box(dirt)}, "1 Shulker Box (10 Gold Ingot)"},
			{[]tags{form.box(gold, dirt)}, []tags{form.box(dirt)}, "10 Gold Ingot"},
			{[]tags{form.box(gold, dirt)}, []tags{gold}, "5 Dirt, 1 Shulker Box"},
		} {
			var lost []item.Stack
			for _, tag := range lostStacks(tags{"Inventory": c.had}.Compound(), tags{"EnderItems": c.has}.Compound()) {
				stack, _ := item.Read(tag.Value())
				lost = append(lost, stack)
			}
			check(t, fmt.Sprint(c.had, " to ", c.has), summary(lost), c.want)
		}
	}
}

// savePlayer writes the file of a player who stands at 8, 64, 8.
func (s *server) savePlayer(name string, data tags) {
	folder := "playerdata"
	if s.atLeast("26.1") {
		folder = "players/data"
	}
	s.sim.Do(func(g *minecraft.Game) { data["DataVersion"] = int(g.DataVersion()) })
	data["Pos"], data["Dimension"] = nbt.List(nbt.Double(8.5), nbt.Double(64), nbt.Double(8.5)), world.Overworld
	must(s.t, os.MkdirAll(filepath.Join(s.Paths.World, folder), 0o755))
	must(s.t, os.WriteFile(filepath.Join(s.Paths.World, folder, s.sim.UUID(name)+".dat"), worldtest.Gzip(data.Compound().Encode()), 0o644))
}

func TestLostItemsArePutInChestsThatReplaceOnlyAir(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		form := stacks(s.atLeast("1.20.5"))
		s.sim.Join("Alex")
		s.sim.Leave("Alex")
		ground := blocks{at(7, 64, 8): parse("torch"), at(9, 64, 8): parse("stone"), at(8, 65, 7): parse("stone")}
		for i := range 81 {
			ground[at(4+i%9, 63, 4+i/9)] = parse("stone")
		}
		s.set(ground)
		had := []tags{form.sword("Sting", 3), form.box(form.plain("emerald", 9))}
		for range 30 {
			had = append(had, form.plain("diamond", 64))
		}
		s.savePlayer("Alex", tags{"Inventory": had, "equipment": tags{"chest": form.plain("elytra", 1)}})
		snapshotBy(s.Caller)
		s.savePlayer("Alex", tags{"Inventory": []tags{form.plain("diamond", 20)}})

		const args = `{"player":"alex","snapshot":"latest"`
		dry := toolboxtest.Run[itemsResult](s.Caller, "restore_items", args+`,"dry_run":true}`)
		check(t, "the world after a dry run", s.blocks(), ground)
		spot := at(dry.Chests[0].X, dry.Chests[0].Y, dry.Chests[0].Z)
		s.meanwhile(blocks{spot: parse("beacon")})
		s.Fails("restore_items", args+`}`, proto.Conflict, "changed while")
		s.meanwhile(nil)
		s.set(blocks{spot: parse("air")})
		got := toolboxtest.Run[itemsResult](s.Caller, "restore_items", args+`}`)
		want := map[string]int{"Sting": 1, "Shulker Box": 1, "Elytra": 1, "Diamond": 1900}
		if check(t, "items", counted(got.Items), want); len(got.Chests) != 2 || !strings.Contains(got.Note, "dropped") || got.UndoID == "" {
			t.Fatalf("got %+v", got)
		}
		check(t, "the dry run's chests", dry.Chests, got.Chests)
		after := s.blocks()
		for _, pos := range got.Chests {
			if delete(after, at(pos.X, pos.Y, pos.Z)); ground[at(pos.X, pos.Y-1, pos.Z)].ID != "minecraft:stone" || pos == (world.Pos{X: 8, Y: 64, Z: 7}) || pos == (world.Pos{X: 8, Y: 64, Z: 8}) {
				t.Errorf("a chest is at %v", pos)
			}
		}
		check(t, "the other blocks", after, ground)

		// The chests' contents are read back from the server's files, as what a thief would take.
		snapshotBy(s.Caller)
		toolboxtest.Run[any](s.Caller, "undo_build", `{}`)
		s.sim.Do(func(g *minecraft.Game) { check(t, "where the undo dropped items", g.Spilled, nil) })
		want["Emerald"] = 9
		check(t, "the chests' contents", counted(toolboxtest.Run[diff](s.Caller, "diff_area", `{"snapshot":"latest","x1":0,"z1":0,"x2":15,"z2":15}`).MissingItems), want)

		s.sim.Join("Alex") // An online player is found where they are, and not where their file says.
		s.sim.Do(func(g *minecraft.Game) { g.Player("Alex").Pos = minecraft.Vec{900, 64, 900} })
		s.Fails("restore_items", fmt.Sprintf(`{"player":"Alex","snapshot":%q}`, got.Snapshot), proto.Conflict, "at 900 64 900, there is room for 0")
	})
}
