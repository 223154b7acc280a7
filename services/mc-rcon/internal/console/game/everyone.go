package game

import (
	"context"
	"regexp"
	"strconv"
	"strings"
)

// posMessage matches one of several joined messages about a player's Pos.
var posMessage = regexp.MustCompile(`(?s)(.*?)` + entityDataMark + `\[([-\d.E]+)d, ([-\d.E]+)d, ([-\d.E]+)d\]`)

// LocateAll returns where each online player is, by account name. It usually takes three
// commands, however many they are. A player who leaves meanwhile is left out.
func (s Server) LocateAll(ctx context.Context) (map[string]Place, error) {
	players, err := s.Players(ctx)
	if err != nil || len(players.Names) == 0 {
		return nil, err
	}
	reply, err := s.Run(ctx, "execute as @a run data get entity @s Pos")
	if err != nil {
		return nil, err
	}
	positions := posMessage.FindAllStringSubmatch(reply, -1)
	// An error is ignored, because the loop below then asks about each player separately.
	dimensions, _ := s.tagOfEachPlayer(ctx, len(players.Names), "Dimension")
	aligned := len(positions) == len(players.Names) && len(dimensions) == len(players.Names)

	places := map[string]Place{}
	for i, name := range players.Names {
		// The replies have display names, in the order of the list unless someone has come or gone.
		if aligned && strings.Contains(dimensions[i].display, name) && strings.TrimSpace(positions[i][1]) == dimensions[i].display {
			axis := func(n int) float64 {
				value, _ := strconv.ParseFloat(positions[i][2+n], 64) // The game has printed a double.
				return value
			}
			places[name] = Place{Position{axis(0), axis(1), axis(2)}, dimensions[i].value.Text}
			continue
		}
		switch place, err := s.Locate(ctx, name); {
		case err == nil:
			places[name] = place
		case !isOutOfReach(err):
			return nil, err
		}
	}
	return places, nil
}
