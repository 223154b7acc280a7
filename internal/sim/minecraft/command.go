package minecraft

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Handler runs a command. It reads its arguments from the call and answers with
// Call.Reply. An error's text is sent as ordinary output, as the game does.
type Handler func(*Call) error

// Handle adds or replaces a command. The name may have several words, such as
// "data get block"; the longest name that a command starts with wins.
func (s *Server) Handle(name string, handler Handler) {
	s.Do(func(*Game) { s.commands[name] = handler })
}

// addCommands registers the commands that the server's version and flavour have.
func (s *Server) addCommands() {
	s.commands = map[string]Handler{
		"clone":               clone,
		"data get":            getData,
		"data merge block":    mergeBlock,
		"data modify storage": setString,
		"difficulty":          func(c *Call) error { return c.finish("The difficulty is %s", c.Game.Difficulty) },
		"execute":             s.execute,
		"fill":                fill,
		"forceload add":       forceload(true, "Marked %s to be force loaded", "No chunks were marked for force loading"),
		"forceload query":     forceloadQuery,
		"forceload remove":    forceload(false, "Unmarked %s for force loading", "No chunks were removed from force loading"),
		"gamerule":            gamerule,
		"give":                give,
		"list":                list,
		"locate structure":    locateStructure,
		"op":                  s.opCommand,
		"reload":              s.reload,
		"save-all":            s.saveAll,
		"save-off":            func(c *Call) error { return s.switchSaving(c, false) },
		"save-on":             func(c *Call) error { return s.switchSaving(c, true) },
		"say":                 s.say,
		"seed":                func(c *Call) error { return c.finish("Seed: [%d]", c.Game.Seed) },
		"setblock":            setblock,
		"tellraw":             tellraw,
		"time query":          timeQuery,
		"time set":            timeSet,
		"whitelist list":      func(c *Call) error { return c.finish("There are no whitelisted players") },
	}
	if s.game.AtLeast("1.19") {
		s.commands["place template"], s.commands["place structure"] = s.placeTemplate, placeStructure
	}
	s.addTickQueries()
	if s.config.Flavour == Paper {
		s.addPaper()
	} else if s.game.AtLeast("1.21.6") {
		s.commands["version"] = version
	}
}

// Call is one run of a command.
type Call struct {
	Game *Game
	// Dimension is changed by "execute in" and "execute at".
	Dimension string
	// Pos is the position that ~ is relative to.
	Pos Vec
	// Self is the entity that @s selects. It is nil unless "execute as" has set it.
	Self *Entity

	line    string
	rest    string
	session *session
	// forked is set by "execute as", "at" or "if", after which the game hides errors.
	forked bool
}

// ErrSyntax makes the server answer as the game does to an argument it cannot parse.
var ErrSyntax = errors.New("Incorrect argument for command")

// dispatch finds the handler of a command, runs it, and words its error as the game does.
func (s *Server) dispatch(c *Call) {
	vanilla := s.takeNamespace(c)
	if first, _, _ := strings.Cut(c.rest, " "); !vanilla && s.config.Essentials && slices.Contains(essentialsCommands, first) {
		essentials(c, first)
		return
	}
	name := ""
	for candidate := range s.commands {
		if len(candidate) > len(name) && strings.HasPrefix(c.rest+" ", candidate+" ") {
			name = candidate
		}
	}
	if name == "" {
		c.Reply("Unknown or incomplete command%s below for error", c.Game.changedIn("26.1", ", see", ". See"))
		c.Reply("%s<--[HERE]", c.line)
		return
	}
	c.rest = strings.TrimPrefix(c.rest[len(name):], " ")
	err := s.commands[name](c)
	switch {
	case errors.Is(err, ErrSyntax):
		c.Reply("%s", err)
		c.Reply("%s<--[HERE]", c.line)
	case err != nil && !c.forked:
		c.Reply("%s", err)
	}
}

// Reply adds one message to the command's output.
func (c *Call) Reply(format string, args ...any) {
	c.session.print(fmt.Sprintf(format, args...))
}

// finish replies, unless an argument is left over, which is a syntax error.
func (c *Call) finish(format string, args ...any) error {
	if !c.More() {
		c.Reply(format, args...)
	}
	return c.End()
}

// setDimension takes a dimension's id, and makes it the dimension of later positions.
func (c *Call) setDimension() error {
	if c.Dimension = namespaced(c.Word()); !slices.Contains(c.Game.Dimensions, c.Dimension) {
		return fmt.Errorf("Unknown dimension '%s'", c.Dimension)
	}
	return nil
}

// More reports whether any argument is left.
func (c *Call) More() bool { return c.rest != "" }

// Rest takes all that is left of the command.
func (c *Call) Rest() string {
	rest := c.rest
	c.rest = ""
	return rest
}

// Word takes the next argument. Spaces inside quotes or brackets do not end it.
func (c *Call) Word() string {
	word, rest := cutOutsideBrackets(c.rest, ' ')
	c.rest = rest
	return word
}

// End fails if any argument is left.
func (c *Call) End() error {
	if c.More() {
		return ErrSyntax
	}
	return nil
}

// Vec takes three coordinates, each absolute or relative. As in the game, a
// whole x or z means the middle of that block.
func (c *Call) Vec() (Vec, error) {
	var pos Vec
	for axis := range pos {
		text, relative := strings.CutPrefix(c.Word(), "~")
		if relative {
			pos[axis] = c.Pos[axis]
			if text == "" {
				continue
			}
		}
		n, err := parseNumber(text)
		if err != nil {
			return pos, err
		}
		if !relative && axis != 1 && !strings.Contains(text, ".") {
			n += 0.5
		}
		pos[axis] += n
	}
	return pos, nil
}

// BlockPos takes a block's coordinates, in the call's dimension.
func (c *Call) BlockPos() (BlockPos, error) {
	ahead := *c
	for range 3 {
		if word := ahead.Word(); !strings.HasPrefix(word, "~") && strings.Contains(word, ".") {
			return BlockPos{}, ErrSyntax
		}
	}
	pos, err := c.Vec()
	return pos.block(c.Dimension), err
}

// parseNumber parses a number as the game does, which allows no exponent and no plus sign.
func parseNumber(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789.-") != "" {
		return 0, ErrSyntax
	}
	return n, nil
}

// cutOutsideBrackets cuts text at the first separator that is outside quotes and brackets.
func cutOutsideBrackets(text string, separator byte) (before, after string) {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case quote != 0 && b == '\\':
			i++
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case b == '"' || b == '\'':
			quote = b
		case b == '[' || b == '{':
			depth++
		case b == ']' || b == '}':
			depth--
		case b == separator && depth == 0:
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

func namespaced(id string) string {
	if strings.Contains(id, ":") {
		return id
	}
	return "minecraft:" + id
}

// pairs yields the keys and values of a comma-separated list, such as a selector's options.
func pairs(list, separator string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for rest := list; rest != ""; {
			var pair string
			pair, rest = cutOutsideBrackets(rest, ',')
			if key, value, _ := strings.Cut(pair, separator); !yield(strings.TrimSpace(key), strings.TrimSpace(value)) {
				return
			}
		}
	}
}
