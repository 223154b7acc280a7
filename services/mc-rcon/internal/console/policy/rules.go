package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
)

// rule gives a role to the commands that match one of its patterns; see match for their
// syntax. inspect searches the arguments for anything that could run another command, which
// needs admin.
type rule struct {
	role     proto.Role
	inspect  func(arguments string) Verdict
	patterns []string
}

// rules is the built-in allow-list. The first rule that matches applies.
var rules = []rule{
	{proto.Read, inspectNothing, []string{
		"list|help|locate|locatebiome|testfor|testforblock|testforblocks",
		"seed|version|difficulty|tps|mspt $",
		"forge|neoforge tps",
		"compute",
		"gamerule * $",
		"data get",
		"time|tick|forceload|experience|stopwatch query",
		"time of * query",
		"worldborder get",
		"team|datapack|whitelist|waypoint list",
		"bossbar list|get",
		"scoreboard objectives list",
		"scoreboard players list|get",
		"tag * list $",
		"attribute * * get",
		"attribute * * base get",
		"attribute * * modifier value get",
	}},
	{proto.Write, inspectNothing, []string{
		"clone", // It can only copy commands that an admin has already put in the world.
		"fillbiome|forceload",
		"clear|enchant",
		"teleport|spreadplayers|rotate",
		// Only set and add are allowed, because pausing a clock or changing its rate changes a rule of
		// the world.
		"time set|add",
		"time of * set|add",
		"weather|toggledownfall",
		"say|me|msg|playsound|stopsound|particle",
	}},
	// These forms need admin with or without a rule. The rule makes MeansVanilla true for them, so
	// that they reach the game and not a plugin's "time".
	{proto.Admin, inspectNothing, []string{"time pause|resume|rate|of"}},
	{proto.Write, inspectPlacement, []string{"place"}},
	{proto.Write, inspectText, []string{"tellraw|title"}},
	{proto.Write, inspectLoot, []string{"loot"}},
	{proto.Write, inspectData, []string{
		"setblock|fill|summon|give",
		// Later releases dropped these: replaceitem in 1.17, and the other two in 1.13.
		"replaceitem|blockdata|entitydata",

		// Item modifiers are left out: they can assemble tags from anywhere.
		"item replace block * * * * with",
		"item replace entity * * with",
		"item replace block * * * * from block * * * * $",
		"item replace block * * * * from entity * * $",
		"item replace entity * * from block * * * * $",
		"item replace entity * * from entity * * $",
	}},
	{proto.Write, inspectPaths, []string{
		// "from" and "string" are left out, since they could copy a command out of
		// a player's book. So is storage, which data packs feed to macros.
		"data merge|remove block|entity",
		"data modify block * * * * set|merge|append|prepend value",
		"data modify block * * * * insert * value",
		"data modify entity * * set|merge|append|prepend value",
		"data modify entity * * insert * value",
	}},
}

// findRule returns the rule for a command. If there is none, it returns one with the strictest
// inspection, which applies when the operator has listed the command.
func findRule(name, arguments string) (found rule, known bool) {
	command := name + " " + arguments
	for _, r := range rules {
		for _, pattern := range r.patterns {
			if _, _, ok := match(pattern, command); ok {
				return r, true
			}
		}
	}
	return rule{role: proto.Admin, inspect: inspectPaths}, false
}

// hasRule reports whether any form of a command is allowed.
func hasRule(name string) bool {
	return slices.ContainsFunc(rules, func(r rule) bool {
		return slices.ContainsFunc(r.patterns, func(pattern string) bool { return isOneOf(name, strings.Fields(pattern)[0]) })
	})
}

func (r rule) verdict(name string) Verdict {
	if r.role == proto.Read {
		return readOnly
	}
	return Verdict{r.role, fmt.Sprintf("%q changes the game", name)}
}
