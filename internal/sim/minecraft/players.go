package minecraft

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Op makes a player an operator, in ops.json too.
func (s *Server) Op(name string) (err error) {
	s.Do(func(g *Game) { err = s.op(g, name) })
	return err
}

func (s *Server) op(g *Game, name string) error {
	if slices.Contains(g.Operators, name) {
		return errors.New("Nothing changed. The player already is an operator")
	}
	g.Operators = append(g.Operators, name)
	return s.writeOperators(g.Operators)
}

// give only replies, and changes no inventory. A test sees what was given in Server.Commands.
func give(c *Call) error {
	players, err := c.Entities()
	if err != nil {
		return err
	}
	item, count := c.Word(), 1
	if c.More() {
		count, err = strconv.Atoi(c.Rest())
	}
	switch {
	case item == "" || err != nil:
		return ErrSyntax
	case len(players) == 0:
		return errNoPlayer
	}
	return c.finish("Gave %d [%s] to %s", count, item, players[0].displayName())
}

func mustBeOnline(g *Game, name string) *Entity {
	player := g.Player(name)
	if player == nil {
		panic("minecraft: " + name + " has not joined")
	}
	return player
}

func (s *Server) opCommand(c *Call) error {
	name := c.Rest()
	if err := s.op(c.Game, name); err != nil {
		return err
	}
	return c.finish("Made %s a server operator", name)
}

// Join puts a player at the spawn and logs the arrival.
func (s *Server) Join(name string) { s.JoinTeam("", name) }

// JoinTeam is Join for a player whose team shows a prefix before the name.
func (s *Server) JoinTeam(prefix, name string) {
	s.Do(func(g *Game) {
		player := newPlayer(g, name)
		player.Prefix = prefix
		g.Entities = append(g.Entities, player)
		s.logJoin(player, len(g.Entities), s.cacheUser(name))
	})
}

func newPlayer(g *Game, name string) *Entity {
	return &Entity{
		Type: playerType, Name: name, Dimension: Overworld, Pos: g.Spawn,
		Data: map[string]string{"Health": "20.0f", "foodLevel": "20", "XpLevel": "0", "playerGameType": "0", "Inventory": "[]", "EnderItems": "[]"},
	}
}

// logJoin writes the lines of an arrival. Vanilla logs the UUID only when it has
// asked Mojang for it. Paper always does, and logs the join before the login.
func (s *Server) logJoin(player *Entity, entityID int, formerName string) {
	paper := s.config.Flavour == Paper
	if paper || !s.config.Offline {
		s.logAt("INFO", "User Authenticator #1", fmt.Sprintf("UUID of player %s is %s", player.Name, s.UUID(player.Name)))
	}
	shown := player.displayName()
	if formerName != "" {
		shown += " (formerly known as " + formerName + ")"
	}
	logLogin := func(world string) {
		s.Log(fmt.Sprintf("%s[/127.0.0.1:50312] logged in with entity id %d at (%s%.1f, %.1f, %.1f)",
			player.Name, entityID, world, player.Pos[0], player.Pos[1], player.Pos[2]))
	}
	if paper {
		s.LogSystemMessage(shown + " joined the game")
		logLogin("[world]")
		return
	}
	logLogin("")
	s.LogSystemMessage(shown + " joined the game")
}

// Leave removes a player and logs the departure.
func (s *Server) Leave(name string) {
	s.Do(func(g *Game) {
		player := mustBeOnline(g, name)
		g.Entities = slices.DeleteFunc(g.Entities, func(e *Entity) bool { return e == player })
		s.Log(name + " lost connection: Disconnected")
		s.LogSystemMessage(player.displayName() + " left the game")
	})
}

// Advance logs that a player who has joined has made an advancement.
func (s *Server) Advance(name, title string) {
	s.Do(func(g *Game) {
		s.LogSystemMessage(fmt.Sprintf("%s has made the advancement [%s]", mustBeOnline(g, name).displayName(), title))
	})
}

// Chat logs a chat message from a player who has joined.
func (s *Server) Chat(name, message string) {
	s.Do(func(g *Game) {
		thread, line := serverThread, fmt.Sprintf("<%s> %s", mustBeOnline(g, name).displayName(), message)
		if s.config.Flavour == Paper {
			thread = "Async Chat Thread - #0"
		}
		if s.config.Offline {
			line = "[Not Secure] " + line
		}
		s.logAt("INFO", thread, line)
	})
}
