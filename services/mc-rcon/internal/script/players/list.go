package players

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/stats"
)

func init() { toolbox.Register("list_players", runListPlayers) }

// noFile is the Problem text for a player who is in the logs but has no file in the world.
const noFile = "The world has no file of theirs. history has their sessions."

type listResult struct {
	Total      int            `json:"total"`
	Players    []listedPlayer `json:"players"`
	NextCursor string         `json:"next_cursor,omitempty"`
	Note       string         `json:"note,omitempty"`
}

type listedPlayer struct {
	Player   string    `json:"player"`
	UUID     string    `json:"uuid,omitempty"`
	Online   bool      `json:"online"`
	LastSeen time.Time `json:"last_seen,omitzero"`
	// HoursPlayed is nil if the player's statistics cannot be read, and Problem then says why.
	HoursPlayed *float64 `json:"hours_played,omitempty"`
	Problem     string   `json:"problem,omitempty"`
}

func runListPlayers(ctx context.Context, env *toolbox.Env, args paging) (result listResult, err error) {
	w, err := env.World()
	if err != nil {
		return result, err
	}
	everyone, err := openDirectory(env, w)
	if err != nil {
		return result, err
	}
	everyone.addStatsOnly()
	if err := everyone.completeNames(ctx); err != nil {
		return result, err
	}
	online, asking := whoIsOnline(ctx, env)
	all := withOnline(everyone.lastSeen(ctx), online)
	// Those who are online come first. Their time alone would not hold them there, since it changes between pages.
	slices.SortFunc(all, func(a, b listedPlayer) int {
		if a.Online && !b.Online {
			return -1
		} else if b.Online && !a.Online {
			return 1
		}
		return cmp.Or(b.LastSeen.Compare(a.LastSeen), strings.Compare(a.Player, b.Player), strings.Compare(a.UUID, b.UUID))
	})

	// Statistics are read only for the players on this page. Until then each player gets a long
	// placeholder, so that the budget leaves room for the real number.
	for i := range all {
		all[i].HoursPlayed = new(99999.99)
	}
	result = listResult{Total: len(all), Note: offlineNote(asking)}
	if result.Players, result.NextCursor, err = pageOf(all, args, hashOf("players"), &wire.Budget{}); err != nil {
		return result, err
	}
	for i := range result.Players {
		player := &result.Players[i]
		if player.Problem != "" {
			player.HoursPlayed = nil
		} else if numbers, err := stats.Read(w.Dir(), player.UUID); err != nil {
			player.HoursPlayed, player.Problem = nil, "Their statistics are damaged."
		} else {
			*player.HoursPlayed, _ = stats.Humanize(stats.PlayTime, numbers[stats.PlayTime])
		}
	}
	return result, ctx.Err()
}

// lastSeen lists everyone with the end of their last session. It prefers the logs, because copying a
// world changes the times of its files. The logs also have the players of an earlier world.
func (d *directory) lastSeen(ctx context.Context) []listedPlayer {
	past, left := d.fromLogs(ctx), map[string]time.Time{}
	for _, session := range past.Sessions {
		left[session.Player] = cmp.Or(session.Left, past.To)
	}
	// The name in the logs is preferred, because the whitelist and similar files may still have a name
	// that the player has since changed.
	loggedName := func(account world.Account) string { return cmp.Or(past.Names[account.UUID], account.Name) }
	holders := map[string]int{}
	for _, account := range d.accounts {
		holders[loggedName(account)]++
	}
	var all []listedPlayer
	for _, account := range d.accounts {
		seen := account.Saved.Truncate(time.Second)
		if logged, ok := left[loggedName(account)]; ok && holders[loggedName(account)] == 1 {
			seen = logged
		}
		all = append(all, listedPlayer{Player: label(account), UUID: account.UUID, LastSeen: seen})
	}
	for name, seen := range left {
		uuid := past.UUIDs[name]
		if isFormerName := uuid != "" && past.Names[uuid] != name; holders[name] == 0 && !isFormerName {
			all = append(all, listedPlayer{Player: name, UUID: uuid, LastSeen: seen, Problem: noFile})
		}
	}
	return all
}

// withOnline marks those who are online, and adds any whom the server has not saved yet.
func withOnline(all []listedPlayer, online game.Players) []listedPlayer {
	now := time.Now().Truncate(time.Second)
	for _, name := range online.Names {
		uuid := online.UUIDs[name]
		at := slices.IndexFunc(all, func(player listedPlayer) bool {
			if uuid == "" || player.UUID == "" {
				return player.Player == name
			}
			return player.UUID == uuid
		})
		if at < 0 {
			at, all = len(all), append(all, listedPlayer{})
		}
		all[at] = listedPlayer{Player: name, UUID: cmp.Or(uuid, all[at].UUID), Online: true, LastSeen: now}
	}
	return all
}
