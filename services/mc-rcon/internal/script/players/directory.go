// Package players holds the scripts about players and the past: list_players, player_info,
// player_stats and history. They work from the files, and ask a running server for what it
// knows better.
package players

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/spelling"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog/history"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// askTimeout is how long a server gets to say who is online, before the files answer alone.
const askTimeout = 10 * time.Second

// hostFaults are the codes of the errors that may name the host's folders and addresses.
var hostFaults = []proto.Code{proto.NotConfigured, proto.Unavailable, proto.Failed}

// withoutHostDetails wraps a script that any player may run from chat. For a player who is not an
// operator, it replaces the message of any error whose code is in hostFaults.
func withoutHostDetails[In, Out any](run func(context.Context, *toolbox.Env, In) (Out, error)) func(context.Context, *toolbox.Env, In) (Out, error) {
	return func(ctx context.Context, env *toolbox.Env, args In) (Out, error) {
		result, err := run(ctx, env, args)
		if code := proto.CodeOf(err); slices.Contains(hostFaults, code) && env.Privacy.Limits(env.Who()) {
			err = proto.Errorf(code, "Waygate cannot reach the server or read its files. An operator can find out why with `waygate doctor`.")
		}
		return result, err
	}
}

// whoIsOnline asks the server who is online. It does not wake a paused server, which is always empty.
// With an error, nobody is known to be online.
func whoIsOnline(ctx context.Context, env *toolbox.Env) (game.Players, error) {
	ctx, cancel := context.WithTimeout(rcon.WithoutWaking(ctx), askTimeout)
	defer cancel()
	players, err := game.Server(env.Command).Players(ctx)
	if rcon.IsPaused(err) {
		return game.Players{}, nil
	}
	return players, err
}

// offlineNote explains an answer that was given without the server. It leaves out the cause,
// which names the host's addresses.
func offlineNote(asking error) string {
	if asking == nil {
		return ""
	}
	return "The server is stopped or cannot be asked (server_status says which), so this is from its files and nobody counts as online."
}

// A directory has everyone who has a file in the world.
type directory struct {
	env      *toolbox.Env
	world    *world.World
	accounts []world.Account
	past     *history.Result
}

func openDirectory(env *toolbox.Env, w *world.World) (*directory, error) {
	accounts, err := w.Accounts(env.Paths.Server)
	return &directory{env: env, world: w, accounts: accounts}, err
}

// fromLogs returns the sessions and names in the logs. They only improve an answer, so logs that
// cannot be read count as empty.
func (d *directory) fromLogs(ctx context.Context) *history.Result {
	if d.past == nil {
		d.past = &history.Result{}
		if logs, err := d.env.Logs(); err == nil {
			*d.past, _ = logs.Search(ctx, history.Query{})
		}
	}
	return d.past
}

// completeNames fills in the names that the server's lists no longer have, from the logs or else from
// a Bukkit player's own file.
func (d *directory) completeNames(ctx context.Context) error {
	for i, account := range d.accounts {
		if account.Name == "" {
			d.accounts[i].Name = d.fromLogs(ctx).Names[account.UUID]
		}
		if d.accounts[i].Name == "" && ctx.Err() == nil {
			player, _ := d.world.Player(account) // A damaged file has no name, and is reported when it is asked for.
			d.accounts[i].Name = player.Name
		}
	}
	return ctx.Err()
}

// find returns the account of a name or a UUID.
func (d *directory) find(ctx context.Context, player string) (world.Account, error) {
	if account, ok := world.FindAccount(d.accounts, player); ok && account.Name != "" {
		return account, nil
	}
	if err := d.completeNames(ctx); err != nil {
		return world.Account{}, err
	}
	if account, ok := world.FindAccount(d.accounts, player); ok {
		return account, nil
	}
	var names []string
	for _, account := range d.accounts {
		names = append(names, account.Name)
	}
	hint := "list_players lists everyone."
	if slices.ContainsFunc(d.fromLogs(ctx).Sessions, func(s history.Session) bool { return strings.EqualFold(s.Player, player) }) {
		hint = "The logs have that name, so history can tell of them."
	} else if nearest := spelling.Nearest(player, names); nearest != "" && !d.env.Privacy.Limits(d.env.Who()) {
		hint = "Did you mean " + nearest + "?"
	}
	return world.Account{}, proto.Errorf(proto.NotFound, "The world has no saved player named %.40s. %s", player, hint)
}

// label returns what a result calls an account.
func label(account world.Account) string { return cmp.Or(account.Name, account.UUID) }
