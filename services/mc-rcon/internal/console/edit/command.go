package edit

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/policy"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// Effect says how much of the world's files a command can change.
type Effect int

// The effects, from least to most.
const (
	Messages   Effect = iota // The command changes nothing that is saved.
	OtherState               // It changes players, entities or the world's rules, but no block.
	Unknown                  // It may change blocks or their data; Waygate cannot tell.
	Builds                   // Its purpose is to change blocks.
)

var effects = map[Effect][]string{
	Messages: {"say", "me", "msg", "tellraw", "title", "playsound", "stopsound", "particle"},
	OtherState: {
		"give", "clear", "enchant", "effect", "experience", "gamemode", "attribute", "advancement", "recipe",
		"teleport", "spreadplayers", "rotate", "ride", "summon", "damage", "kill",
		"time", "weather", "difficulty", "gamerule", "worldborder", "forceload", "spawnpoint", "setworldspawn",
		"scoreboard", "tag", "team", "bossbar", "op", "deop", "whitelist", "kick", "ban", "pardon",
	},
	Builds: {"fill", "setblock", "clone", "place", "fillbiome", "function"},
}

// A Command is what Waygate can tell of a command before it runs.
type Command struct {
	// Name is that of the command inside any execute, such as "fill".
	Name   string
	Effect Effect
	// Areas hold every block that the command changes. They are nil unless its
	// dimension and coordinates are known.
	Areas []Area
	// Fill is set if the command's result can be worked out from the blocks before it.
	Fill *Fill
	// Wrapped is set inside execute, which can hide errors or run nothing.
	Wrapped bool

	unbounded bool // One of execute's clauses may change blocks outside the areas.
}

// Parse analyses a command as it is sent over RCON. It does not validate the command, so the
// caller must still check the server's reply.
func Parse(text string) Command {
	unwrapped := policy.Unwrap(text)
	c := Command{Name: unwrapped.Name, Effect: Unknown, Wrapped: len(unwrapped.Clauses) > 0}
	for effect, names := range effects {
		if slices.Contains(names, c.Name) {
			c.Effect = effect
		}
	}
	args := argReader{words: unwrapped.Args, origin: origin{dimension: world.Overworld}}
	for _, clause := range unwrapped.Clauses {
		args.follow(clause)
		c.Effect = max(c.Effect, clauseEffect(clause))
		c.unbounded = c.unbounded || clauseEffect(clause) == Unknown
	}
	switch c.Name {
	case "fill":
		c.Areas = []Area{{args.dimension, world.Between(args.block(), args.block())}}
		c.Fill = args.fill()
	case "setblock":
		pos := args.block()
		c.Areas = []Area{{args.dimension, world.Between(pos, pos)}}
		c.Fill = args.fill()
	case "clone":
		c.Areas = args.clone()
	case "data", "item", "loot":
		if c.Areas = args.containerTarget(c.Name); c.Areas == nil && !c.unbounded {
			c.Effect = OtherState
		}
	}
	if args.unknown || slices.ContainsFunc(c.Areas, func(a Area) bool { return a.Dimension == "" }) {
		c.Areas, c.Fill = nil, nil
	}
	return c
}

// clauseEffect returns what one of execute's clauses changes by itself.
func clauseEffect(clause []string) Effect {
	switch {
	case len(clause) == 0, clause[1] == "function", clause[0] == "store" && clause[2] == "block":
		return Unknown
	case clause[0] == "store", clause[0] == "summon":
		return OtherState
	}
	return Messages
}

// Changes returns what the command has done to blocks, once it has succeeded.
func (c Command) Changes() []Change {
	switch {
	case c.Effect < Unknown:
		return nil
	case c.unbounded:
		return Within()
	case c.Fill != nil:
		return []Change{{&c.Areas[0], c.Fill}}
	}
	return Within(c.Areas...)
}

// argReader reads the arguments of the innermost command, in order.
type argReader struct {
	origin
	words   []string
	unknown bool // unknown is set once a position could not be worked out.
}

// next consumes and returns the next word, or "" at the end.
func (a *argReader) next() (word string) {
	if len(a.words) > 0 {
		word, a.words = a.words[0], a.words[1:]
	}
	return word
}

// take consumes the next word if it equals word, and reports whether it did.
func (a *argReader) take(word string) bool {
	return len(a.words) > 0 && a.words[0] == word && a.next() == word
}

// block reads the three coordinates of a block.
func (a *argReader) block() world.Pos {
	pos, known := a.resolve([]string{a.next(), a.next(), a.next()})
	a.unknown = a.unknown || !known
	return pos.block()
}

// fill reads the block and mode of a fill or setblock. It returns nil if the result depends on
// block data, on a block tag, or on properties that the world's files leave out.
func (a *argReader) fill() *Fill {
	fill := &Fill{Block: a.next()}
	if a.take("replace") && len(a.words) > 0 {
		fill.Only = world.Namespaced(a.next())
	}
	fill.Mode = a.next()
	knownMode := slices.Contains([]string{"", "keep", "outline", "hollow", "destroy", "strict"}, fill.Mode)
	if !knownMode || len(a.words) > 0 || fill.Block == "" || strings.ContainsAny(fill.Block, `{"'`) || strings.ContainsAny(fill.Only, "#[{") {
		return nil
	}
	return fill
}

// clone reads clone's arguments. It returns the destination, and for a move the source too.
func (a *argReader) clone() []Area {
	from := Area{a.dimensionAfter("from"), world.Between(a.block(), a.block())}
	dimension, corner := a.dimensionAfter("to"), a.block()
	to := Area{dimension, world.Between(corner, corner.Add(from.Box.Max.Sub(from.Box.Min)))}
	if slices.Contains(a.words, "move") {
		return []Area{to, from}
	}
	return []Area{to}
}

// containerTarget reads the start of a data, item or loot command, and returns the block that
// it changes. It returns nil if the target is not a block.
func (a *argReader) containerTarget(command string) []Area {
	if verb := a.next(); !a.take("block") && (command != "loot" || verb != "insert") {
		return nil
	}
	pos := a.block()
	return []Area{{a.dimension, world.Between(pos, pos)}}
}

// dimensionAfter reads an optional keyword and the dimension after it. Without the keyword it
// returns the dimension in which the command runs.
func (a *argReader) dimensionAfter(word string) string {
	if !a.take(word) {
		return a.dimension
	}
	return dimensionID(a.next())
}
