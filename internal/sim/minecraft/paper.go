package minecraft

import (
	"fmt"
	"regexp"
	"strings"
)

// maxParts is how many pieces of text Paper keeps of one translatable message.
const maxParts = 33

// essentialsCommands are the game's commands whose bare names EssentialsX takes.
var essentialsCommands = strings.Fields(`ban enchant gamemode give help item kick kill list me msg recipe time tp weather
	clear pardon return teleport tell w xp`)

// commandPrefix finds the namespace before a command's name.
var commandPrefix = regexp.MustCompile(`(^/?| run )minecraft:`)

// ReplyParts adds one translatable message, given as the pieces of text that the
// game joins it from. From 1.20.4 Paper drops all but the first 33.
func (c *Call) ReplyParts(parts ...string) {
	if c.session.server.config.Flavour == Paper && c.Game.AtLeast("1.20.4") && len(parts) > maxParts {
		parts = append(parts[:maxParts:maxParts], "...")
	}
	c.Reply("%s", strings.Join(parts, ""))
}

// takeNamespace removes "minecraft:" from the command's name if the server knows such names.
// It reports whether the command is certain to be the game's own and not a plugin's. Before
// 1.20.6 Bukkit parsed only the first name, and left those after "run" to the game.
func (s *Server) takeNamespace(c *Call) (vanilla bool) {
	if s.config.Flavour != Paper || c.rest != c.line && !c.Game.AtLeast("1.20.6") {
		return true
	}
	c.rest, vanilla = strings.CutPrefix(c.rest, "minecraft:")
	return vanilla
}

// essentials answers a command that the EssentialsX plugin has taken. Only its list is
// simulated. Its other commands do nothing, so that a test fails if it meant the game's.
func essentials(c *Call, name string) {
	if name != "list" {
		c.Reply("§cError: §4EssentialsX does not understand this /%s.\n", name)
		return
	}
	names := namesOf(c.Game.players())
	c.Reply("§6There are §c%d§6 out of maximum §c%d§6 players online.\n", len(names), c.Game.MaxPlayers)
	c.Reply("§6default§r: %s\n", strings.Join(names, "§f, "))
}

// addPaper registers the commands that Paper adds to the game's.
func (s *Server) addPaper() {
	fetched := false
	s.Handle("version", func(c *Call) error {
		if !fetched { // The real answer comes from another thread, too late for RCON.
			fetched = true
			c.Reply("§f§oChecking version, please wait...\n")
			return nil
		}
		api := c.Game.Version + "-R0.1-SNAPSHOT"
		c.Reply("§fThis server is running Paper version %s-42-main@0a1b2c3 (Implementing API version %s)\n", c.Game.Version, api)
		return nil
	})
	s.Handle("tps", func(c *Call) error {
		c.Reply("§6TPS from last 1m, 5m, 15m: §a%.1[1]f, §a%.1[1]f, §a%.1[1]f\n", c.Game.tps())
		return nil
	})
	s.Handle("mspt", func(c *Call) error {
		c.Reply("§6Server tick times §e(§7avg§e/§7min§e/§7max§e)§6 from last 5s§7,§6 10s§7,§6 1m§e:\n")
		c.Reply("§6◴ %s\n", fmt.Sprintf("%[1]s, %[1]s, %[1]s", fmt.Sprintf("§a%.1f§7/§a1.0§7/§a%.1f", c.Game.TickMillis, c.Game.TickMillis+6.7)))
		return nil
	})
}
