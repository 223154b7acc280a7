// Package players reads what two public services know of any player: levels and scores from the official hiscores,
// and gains from Wise Old Man. For a player whom a service does not know, errors match fetch.ErrNotFound.
package players

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// ErrName is the error for text that is not a player's name. It does not quote the text,
// which could be a login's email address.
var ErrName = proto.Errorf(proto.InvalidArguments, "that is not a player name: use the in-game name, 1 to 12 letters, digits or spaces")

// get fetches a document about a player. The request is built from the one form of the name that is sent to outside
// services. If the player is unknown, the error ends in missingFrom.
func get[T any](ctx context.Context, source *fetch.Source, player, missingFrom string, request func(name string) fetch.Request[T]) (none T, _ fetch.Freshness, _ error) {
	name, ok := plugin.FoldName(strings.TrimSpace(player))
	if !ok {
		return none, fetch.Freshness{}, ErrName
	}
	req := request(name)
	req.MaxAge, req.MayBeMissing = 5*time.Minute, true
	value, freshness, err := fetch.Get(ctx, source, req)
	if errors.Is(err, fetch.ErrNotFound) {
		err = fmt.Errorf("player %q was %w %s", player, err, missingFrom)
	}
	return value, freshness, err
}
