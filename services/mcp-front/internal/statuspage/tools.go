package statuspage

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

// gameTools is a game's tools, under the names that /mcp gives them.
type gameTools struct {
	Game  string
	Tools []wire.Tool
}

// toolsByGame lists what the visitor may call. The spokes of a game must be adjacent.
func toolsByGame(visitor access.Principal, spokes []rpc.Spoke) (games []gameTools) {
	listed := map[string]bool{} // Instances share their tools, so each is listed once.
	for _, spoke := range spokes {
		for _, tool := range spoke.Manifest.Tools {
			tool.Name = wire.FullName(spoke.Game, tool.Name)
			if listed[tool.Name] || visitor.Check(spoke.Game, spoke.Instance, tool.Role) != nil {
				continue
			}
			listed[tool.Name] = true
			if len(games) == 0 || games[len(games)-1].Game != spoke.Game {
				games = append(games, gameTools{Game: spoke.Game})
			}
			last := &games[len(games)-1]
			last.Tools = append(last.Tools, tool)
		}
	}
	for _, game := range games {
		slices.SortFunc(game.Tools, func(a, b wire.Tool) int { return strings.Compare(a.Name, b.Name) })
	}
	return games
}
