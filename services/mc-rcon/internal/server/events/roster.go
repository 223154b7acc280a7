package events

import (
	"context"
	"maps"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

const (
	listMaxAge  = 5 * time.Second
	listTimeout = 10 * time.Second
	maxRoster   = 10_000
)

// roster tracks who is online, to map the display names in the log to account names. A display
// name can have ranks and team prefixes, or be a nickname.
type roster struct {
	server game.Server
	// log has the players that the log saw join.
	log *gamelog.State
	// uuids maps account names to UUIDs, from the log and the server's list.
	uuids map[string]string

	listedAt time.Time
	listed   map[string]string // listed maps each account on the server's list to its display name.
	noRCON   bool              // noRCON is set if RCON is not configured.
}

func newRoster(server game.Server, log *gamelog.State) *roster {
	return &roster{server: server, log: log, uuids: map[string]string{}}
}

func (r *roster) join() { r.listedAt = time.Time{} }

func (r *roster) noteUUID(account, uuid string) {
	if len(r.uuids) >= maxRoster {
		clear(r.uuids)
	}
	if uuid != "" {
		r.uuids[account] = uuid
	}
}

func (r *roster) leave(account string) {
	delete(r.uuids, account) // The next player of that name may be someone else.
	r.listedAt = time.Time{}
}

func (r *roster) reset() {
	clear(r.uuids)
	r.listedAt = time.Time{}
}

// resolve returns the account behind a display name. certain is false if it could be another
// account.
func (r *roster) resolve(ctx context.Context, display string) (account string, certain bool) {
	fresh := r.refresh(ctx, listMaxAge)
	account, certain = gamelog.Identify(display, r.online())
	if !certain && !fresh && r.refresh(ctx, time.Second) {
		account, certain = gamelog.Identify(display, r.online())
	}
	if r.noRCON && !certain {
		// Those who joined before Waygate started are unknown, so go by the name's form.
		certain = gamelog.IsOnlyName(display, account, r.log.Online)
	}
	return account, certain
}

// victim returns the account that a death message names, or "" if nobody of that display name is online.
func (r *roster) victim(ctx context.Context, display string) string {
	r.refresh(ctx, time.Second)
	return gamelog.ShownAs(display, r.listed)
}

// online returns the display name of each account that is known to be online.
func (r *roster) online() map[string]string {
	online := map[string]string{}
	maps.Copy(online, r.log.Online)
	maps.Copy(online, r.listed)
	return online
}

// refresh asks the server who is online, unless it did within maxAge.
func (r *roster) refresh(ctx context.Context, maxAge time.Duration) (asked bool) {
	if time.Since(r.listedAt) < maxAge {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	players, err := r.server.Players(ctx)
	r.noRCON = proto.CodeOf(err) == proto.NotConfigured
	var displays []string
	if len(players.Names) > 0 {
		displays, _ = r.server.DisplayNames(ctx) // Without display names, fewer accounts are certain.
	}
	r.listed, r.listedAt = map[string]string{}, time.Now()
	for i, account := range players.Names {
		r.noteUUID(account, players.UUIDs[account])
		r.listed[account] = account
		if len(displays) == len(players.Names) {
			r.listed[account] = displays[i]
		}
	}
	return true
}
