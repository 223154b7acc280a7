package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/mcname"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/status"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const commandsTimeout = 20 * time.Second

// checkRCON runs the read-only commands that scripts rely on.
func (c *checker) checkRCON(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, commandsTimeout)
	defer cancel()
	players, err := c.Game.Players(ctx)
	if err != nil && !errors.Is(err, game.ErrUnrecognised) {
		c.usable("RCON", status.Part{Detail: err.Error(), Unset: !c.Setup.WantsRCON()})
		c.checkBinding()
		return
	}
	c.online = players
	target, _ := c.Setup.RCON() // This cannot fail, because the login worked.
	c.add("RCON", service.OK, "logged in at "+target.Addr, "")

	replies := []error{
		err,
		errorOf(c.Game.Time(ctx)),
		errorOf(c.Game.MobSpawning(ctx)),
		errorOf(c.Game.Count(ctx, nil, "@e[limit=1]")),
		errorOf(c.Game.Loaded(ctx, world.Overworld, world.ChunkPos{})),
		errorOf(c.Game.Forced(ctx, world.Overworld, world.ChunkPos{})),
	}
	if i := slices.IndexFunc(players.Names, mcname.IsAccount); i >= 0 {
		name := players.Names[i]
		replies = append(replies, errorOf(c.Game.Locate(ctx, name)), errorOf(c.Game.Health(ctx, name)), errorOf(c.Game.Inventory(ctx, name)))
	} else {
		c.add("player data", service.Note, "not checked, because nobody is online", "Join the game, then run this again.")
	}
	c.reportReplies(replies)
}

func errorOf[T any](_ T, err error) error { return err }

// reportReplies adds a finding for each query that failed, or one for all if none did.
func (c *checker) reportReplies(replies []error) {
	understood := 0
	for _, err := range replies {
		switch {
		case err == nil:
			understood++
		case errors.Is(err, game.ErrUnrecognised):
			c.add("commands", service.Problem, err.Error(), "Scripts that need this command will fail. They expect Minecraft 1.14 or later. "+reportIt)
		default:
			c.add("commands", service.Problem, err.Error(), "")
			return // The other queries failed for the same reason.
		}
	}
	if understood == len(replies) {
		c.add("commands", service.OK, fmt.Sprintf("the replies to all %d checks are understood", understood), "")
	}
}

// checkBinding adds a note if server-ip makes RCON listen on another address than localhost.
func (c *checker) checkBinding() {
	file, _ := c.Setup.Properties() // The RCON check has reported a file that cannot be read.
	if ip := file["server-ip"]; c.Setup.Host == "localhost" && !slices.Contains([]string{"", "0.0.0.0", "127.0.0.1", "::", "localhost"}, ip) {
		c.add("RCON", service.Note, fmt.Sprintf("server-ip is %q, so RCON listens only there", ip), "Set RCON_HOST to that address.")
	}
}
