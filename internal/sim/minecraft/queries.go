package minecraft

import (
	"fmt"
	"math"
	"strconv"
)

const ticksPerDay = 24000

func list(c *Call) error {
	option := c.Rest()
	if option != "" && option != "uuids" {
		return ErrSyntax
	}
	players := c.Game.players()
	parts := []string{"There are ", strconv.Itoa(len(players)), " of a max of ", strconv.Itoa(c.Game.MaxPlayers), " players online: "}
	for i, player := range players {
		if i > 0 {
			parts = append(parts, ", ")
		}
		if option == "uuids" {
			parts = append(parts, player.Name, " (", c.session.server.UUID(player.Name), ")")
		} else {
			parts = append(parts, player.displayParts()...)
		}
	}
	c.ReplyParts(parts...)
	return nil
}

// locateStructure finds every kind of structure at Game.Structure.
func locateStructure(c *Call) error {
	at := c.Game.Structure
	distance := math.Hypot(float64(at.X)-c.Pos[0], float64(at.Z)-c.Pos[2])
	return c.finish("The nearest %s is at [%d, ~, %d] (%d blocks away)", namespaced(c.Word()), at.X, at.Z, int(distance))
}

// ifWeather simulates the one inline predicate that asks about the weather.
// Predicates could be inline from 1.20.5, and 26.3 renamed the key of their kind.
func ifWeather(c *Call) (bool, error) {
	parsed, err := parseSNBT(c.Word())
	predicate, _ := parsed.(map[string]any)
	kind, _ := predicate[c.Game.changedIn("26.3", "condition", "type")].(string)
	if err != nil || !c.Game.AtLeast("1.20.5") || namespaced(kind) != "minecraft:weather_check" {
		return false, ErrSyntax
	}
	fits := func(name string, actual bool) bool {
		return predicate[name] == nil || predicate[name] == strconv.FormatBool(actual)
	}
	return fits("raining", c.Game.Raining) && fits("thundering", c.Game.Thundering), nil
}

func timeQuery(c *Call) error {
	g, what := c.Game, c.Rest()
	if !g.AtLeast("26.1") {
		ticks, ok := map[string]int64{"gametime": g.GameTime, "daytime": g.DayTime % ticksPerDay, "day": g.DayTime / ticksPerDay}[what]
		if !ok {
			return ErrSyntax
		}
		return c.finish("The time is %d", ticks)
	}
	switch what {
	case "gametime":
		c.Reply("The game time is %d tick(s)", g.GameTime)
	case "time":
		c.Reply("Clock minecraft:overworld is at %d tick(s)", g.DayTime)
	case "day":
		c.Reply("Timeline minecraft:day is at %d tick(s)", g.DayTime%ticksPerDay)
	default:
		return fmt.Errorf("Can't find element '%s' of type 'minecraft:timeline'", namespaced(what))
	}
	return nil
}

func timeSet(c *Call) error {
	what := c.Rest()
	ticks, named := map[string]int64{"day": 1000, "noon": 6000, "night": 13000, "midnight": 18000}[what]
	if !named {
		var err error
		if ticks, err = strconv.ParseInt(what, 10, 32); err != nil {
			return ErrSyntax
		}
	}
	c.Game.DayTime = ticks
	return c.finish("Set the time to %d", ticks)
}

// gamerule answers a query about one of the two rules that are simulated. 1.21.11 renamed both.
func gamerule(c *Call) error {
	g, name := c.Game, c.Word()
	value, known := map[string]bool{
		g.changedIn("1.21.11", "doMobSpawning", "spawn_mobs"):            g.MobSpawning,
		g.changedIn("1.21.11", "logAdminCommands", "log_admin_commands"): !g.QuietAdmins,
	}[name]
	if !known {
		return ErrSyntax
	}
	return c.finish(g.changedIn("26.3", "Gamerule %s is currently set to: %t", "Game rule %s is currently set to %t"), name, value)
}

func version(c *Call) error {
	for _, message := range []string{"Server version info:", "id = " + c.Game.Version, "name = " + c.Game.Version, "data = 4671", "series = main"} {
		c.Reply("%s", message)
	}
	return nil
}
