package edit_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

func TestTheBoxOfACommand(t *testing.T) {
	for command, want := range map[string]string{
		"fill 3 2 1 -1 -2 -3 stone":                                                    "overworld {{-1 -2 -3} {3 2 1}}",
		"/minecraft:setblock 1 2 3 oak_sign{a:'b c'}":                                  "overworld {{1 2 3} {1 2 3}}",
		"minecraft:execute in the_end run minecraft:setblock 1 2 3 stone":              "the_end {{1 2 3} {1 2 3}}",
		"execute as run run return run execute in a:b run setblock 1 2 3 stone":        "a:b {{1 2 3} {1 2 3}}",
		"execute in nether run setblock 1 2 3 stone":                                   "nether {{1 2 3} {1 2 3}}",
		"execute at Kim in overworld run setblock 1 2 3 stone":                         "overworld {{1 2 3} {1 2 3}}",
		"execute positioned -5 64 5 run setblock ~0.5 ~-0.5 ~-0.5 stone":               "overworld {{-4 63 5} {-4 63 5}}",
		"execute positioned 5 64 5 align xz positioned ~-0.5 ~ ~ run setblock ~ ~ ~ a": "overworld {{4 64 5} {4 64 5}}",
		"clone 2 2 2 0 0 0 10 10 10 masked force":                                      "overworld {{10 10 10} {12 12 12}}",
		"clone from the_end 0 0 0 1 1 1 5 5 5 strict filtered a[b=c] move":             "overworld {{5 5 5} {6 6 6}}; the_end {{0 0 0} {1 1 1}}",

		"fill ~ 0 0 1 1 1 stone":                                       "",
		"fill 0 0 0 1 1":                                               "",
		"setblock 1e3 0 99999999999999999999 stone":                    "",
		"execute positioned 0 0 0 run setblock ^ ^ ^1 stone":           "",
		"execute positioned as Kim run setblock ~ ~ ~ stone":           "",
		"execute positioned 8 8 8 in the_nether run setblock ~ ~ ~ a":  "",
		"execute at Kim run fill 0 0 0 1 1 1 stone":                    "",
		"execute somehow run fill 0 0 0 1 1 1 stone":                   "",
		"execute in ../../x run fill 0 0 0 1 1 1 stone":                "",
		"execute at Kim run clone from the_end 0 0 0 1 1 1 5 5 5 move": "",
	} {
		parsed := edit.Parse(command)
		var areas []string
		for _, area := range parsed.Areas {
			areas = append(areas, fmt.Sprint(strings.TrimPrefix(area.Dimension, "minecraft:"), " ", area.Box))
		}
		if got := strings.Join(areas, "; "); got != want || parsed.Effect != edit.Builds {
			t.Errorf("%s: got %q with effect %d, want %q", command, got, parsed.Effect, want)
		}
	}
}

func TestTheEffectOfOtherCommands(t *testing.T) {
	for command, want := range map[string]edit.Effect{
		"say don't run fill 0 0 0 1 1 1 tnt":                        edit.Messages,
		"execute as @a run tp @s 0 0 0":                             edit.OtherState,
		"execute store result block 0 0 0 a int 1 run time add 1":   edit.Unknown,
		"item replace block ~ 0 0 container.0 with minecraft:apple": edit.Unknown,
		"execute store result score a b run tellraw @a 1":           edit.OtherState,
		"execute if function a:b run data merge entity @s {}":       edit.Unknown,
		"data modify entity Kim a set from block 0 0 0 b":           edit.OtherState,
		"someplugin:fill 0 0 0 1 1 1 stone":                         edit.Unknown,
		"function town:hall":                                        edit.Builds,
	} {
		if got := edit.Parse(command); got.Effect != want || got.Areas != nil {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}

// apply returns the block at 0 0 0 after the commands, given the one that was saved there.
func apply(saved string, commands []string) (string, error) {
	copied := volume.New(world.Box{}, 4671)
	copied.Set(volume.Block{State: world.State{Name: saved}})
	var changes []edit.Change
	for _, command := range commands {
		changes = append(changes, edit.Parse(command).Changes()...)
	}
	result, err := edit.Apply(copied, edit.Area{Dimension: world.Overworld}, changes)
	if err != nil {
		return "", err
	}
	return slices.Collect(result.Blocks())[0].State.Name, nil
}

func TestOnlyChangesWithAKnownResultAreApplied(t *testing.T) {
	for command, known := range map[string]bool{
		"give Kim apple": true, "clone 0 0 0 0 0 0 5 5 5": true, "execute in the_end run setblock 0 0 0 chest{}": true,
		"clone 0 0 0 0 0 0 5 5 5 replace move": false, "setblock 0 0 0 chest{}": false, "fill 0 0 0 0 0 0 dirt replace #logs": false,
		"data merge block 9 9 9 {}": true, "loot insert 9 9 9 loot a": true, "data merge block 0 0 0 {}": false, "loot insert 0 0 0 loot a": false,
		"item replace block 0 0 0 container.0 with apple": false, "data merge block ~ ~ ~ {}": false, "someplugin set stone": false,
		"execute store result block 0 0 0 a int 1 run setblock 9 9 9 dirt": false,
	} {
		if got, err := apply("minecraft:stone", []string{command}); known && got != "minecraft:stone" || !known && !errors.Is(err, edit.ErrUnknownResult) {
			t.Errorf("%s: got %q, %v", command, got, err)
		}
	}
}

// Every run of three commands is tried on every block, with the files written after each number of them.
func TestTheResultDoesNotDependOnWhenTheChunkWasWritten(t *testing.T) {
	type step struct {
		command string
		effect  func(string) string
	}
	const air, dirt, sand = "minecraft:air", "minecraft:dirt", "minecraft:sand"
	swap := func(from, to string) func(string) string { return strings.NewReplacer(from, to).Replace }
	steps := []step{
		{"setblock 0 0 0 dirt", func(string) string { return dirt }},
		{"fill -1 -1 -1 1 1 1 sand hollow", func(string) string { return air }},
		{"fill -1 -1 -1 1 1 1 sand outline", func(block string) string { return block }},
		{"setblock 0 0 0 sand keep", swap(air, sand)},
		{"fill 0 0 0 0 0 0 air replace dirt", swap(dirt, air)},
		{"fill 0 0 0 0 0 0 dirt replace sand", swap(sand, dirt)},
	}
	answered, n := 0, len(steps)
	for i := range n * n * n {
		for _, first := range []string{air, dirt, sand} {
			history, commands := []string{first}, []string{}
			for _, s := range []step{steps[i%n], steps[i/n%n], steps[i/n/n]} {
				history, commands = append(history, s.effect(history[len(history)-1])), append(commands, s.command)
			}
			for _, saved := range history {
				if got, err := apply(saved, commands); err == nil {
					answered++
					if got != history[3] {
						t.Errorf("%q from %s, saved as %s: got %s", commands, first, saved, got)
					}
				}
			}
		}
	}
	if all := n * n * n * 3 * 4; answered < all/2 {
		t.Errorf("only %d of %d had an answer", answered, all)
	}
}
