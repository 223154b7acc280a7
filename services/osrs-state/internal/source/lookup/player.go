package lookup

import (
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// ErrPlayerName is the error for text that is not a player's name. It does not quote the text,
// which could be a login's email address.
var ErrPlayerName = proto.Errorf(proto.InvalidArguments, "that is not a player name: use the in-game name, 1 to 12 letters, digits or spaces")

// Player returns a display name in the one form that is sent to outside services.
func Player(name string) (string, error) {
	folded, ok := plugin.FoldName(strings.TrimSpace(name))
	if !ok {
		return "", ErrPlayerName
	}
	return folded, nil
}
