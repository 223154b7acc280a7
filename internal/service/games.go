package service

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// Games holds the ids in WAYGATE_GAMES, the games that are run and listed. Empty means all.
type Games []string

// ParseGames reads WAYGATE_GAMES. A game that is not built in is written with a plus
// sign before it, because its id could not otherwise be told from a mistake.
func ParseGames(settings config.Settings) (games Games, err error) {
	builtIn := slices.DeleteFunc(proto.Games(), func(id string) bool { return id == wire.HubGame })
	for name := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(settings["WAYGATE_GAMES"]), ",", " ")) {
		id, own := strings.CutPrefix(name, "+")
		if !own && !slices.Contains(builtIn, id) {
			return nil, fmt.Errorf("setting WAYGATE_GAMES has %.64q, which is not a built-in game: list some of %s, with commas between, and put + before the id of a game of your own",
				name, strings.Join(builtIn, ", "))
		}
		if err := wire.CheckGame(id); err != nil {
			return nil, fmt.Errorf("setting WAYGATE_GAMES: %w", err)
		}
		games = append(games, id)
	}
	return games, nil
}

// Includes reports whether a game is turned on. It is always true for the hub's own tools, and for the
// empty id of a service that belongs to no game.
func (g Games) Includes(game string) bool {
	return len(g) == 0 || game == "" || game == wire.HubGame || slices.Contains(g, game)
}
