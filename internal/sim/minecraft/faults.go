package minecraft

import (
	"fmt"
	"path/filepath"
	"time"
)

const tickBudget = 50 // This is in milliseconds.

func (g *Game) tps() float64 { return 1000 / max(g.TickMillis, tickBudget) }

// addTickQueries registers the commands that tell the server's speed, apart from Paper's.
func (s *Server) addTickQueries() {
	if s.game.AtLeast("1.20.3") {
		s.commands["tick query"] = tickQuery
	}
	if s.config.Flavour == NeoForge {
		s.commands["neoforge tps"] = func(c *Call) error {
			for _, name := range []string{"Overworld", "Overall"} {
				c.Reply("%s: %.3f TPS (%.3f ms/tick)", name, c.Game.tps(), c.Game.TickMillis)
			}
			return nil
		}
	}
}

func tickQuery(c *Call) error {
	took, sample := c.Game.TickMillis, c.Game.changedIn("1.21.9", ", sample: 100", ". Sample: 100")
	if took > tickBudget {
		c.Reply("The game is running, but can't keep up with the target tick rate")
	} else {
		c.Reply("The game is running normally")
	}
	c.Reply("Target tick rate: 20.0 per second.\nAverage time per tick: %.1fms (Target: 50.0ms)", took)
	return c.finish("Percentiles: P50: %.1fms P95: %.1fms P99: %.1fms%s", took, took+0.9, took+6.7, sample)
}

// FallBehind logs the warning of a server that is late. Paper has none from 1.21.9.
func (s *Server) FallBehind(by time.Duration) {
	s.Do(func(g *Game) {
		if s.config.Flavour != Paper || !g.AtLeast("1.21.9") {
			s.logAt("WARN", serverThread, fmt.Sprintf("Can't keep up! Is the server overloaded? Running %dms or %d ticks behind", by.Milliseconds(), by.Milliseconds()/tickBudget))
		}
	})
}

// Crash ends the server with an exception. Like the game, it writes a report and then logs the
// same line as for a clean stop.
func (s *Server) Crash(description, exception string) error {
	now := time.Now()
	name := "crash-reports/crash-" + now.Format("2006-01-02_15.04.05") + "-server.txt"
	trace := exception + "\n\tat net.minecraft.server.MinecraftServer.tickServer(MinecraftServer.java:1)"
	report := fmt.Sprintf("---- Minecraft Crash Report ----\n// Oops.\n\nTime: %s\nDescription: %s\n\n%s\n", now.Format(time.DateTime), description, trace)
	if err := s.writeFile(name, []byte(report)); err != nil {
		return err
	}
	s.logAt("ERROR", serverThread, "Encountered an unexpected exception\n"+trace)
	s.logAt("ERROR", serverThread, "This crash report has been saved to: "+filepath.Join(s.config.Dir, name))
	s.Stop()
	return nil
}
