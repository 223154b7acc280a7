package game

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const ticksPerDay = 24000

var (
	gameTime     = regexp.MustCompile(`^(?:The (?:game )?time|Time) is (\d{1,18})( tick\(s\))?$`)
	dayTime      = regexp.MustCompile(`^(?:The time is|Time is|Clock \S+ is at) (\d{1,18})(?: tick\(s\))?$`)
	versionReply = regexp.MustCompile(`(?:name = |MC: |Implementing API version )(\d+\.[\d.]*\d|\d\dw\d\d[a-z])`)
	ruleReply    = regexp.MustCompile(`^Game ?rule \S+ is currently set to:? (true|false)$`)
	countReply   = regexp.MustCompile(`^Test (?:failed|passed[.,] [Cc]ount: (\d{1,9}))$`)
	testReply    = regexp.MustCompile(`^(Test passed|Test failed|` + ReplyNotLoaded + `)$`)
)

// Time is the overworld's clock, in ticks of a twentieth of a second.
type Time struct {
	GameTicks int64 `json:"game_ticks"`
	DayTicks  int64 `json:"day_ticks"` // Sunrise is at 0, and noon at 6000.
}

// Time returns the overworld's clock.
func (s Server) Time(ctx context.Context) (Time, error) {
	total, err := s.queryFirst(ctx, gameTime, "time query gametime")
	if err != nil {
		return Time{}, err
	}
	query := "time query daytime"
	if total[1] != "" { // Only 26.1 and later say "tick(s)", and they have no daytime.
		query = "time query time"
	}
	day, err := s.queryFirst(ctx, dayTime, query)
	if err != nil {
		return Time{}, err
	}
	return Time{GameTicks: parseDigits(total[0]), DayTicks: parseDigits(day[0]) % ticksPerDay}, nil
}

// Weather returns "clear", "rain" or "thunder" for the overworld. It fails before 1.20.5,
// which has no query for the weather.
func (s Server) Weather(ctx context.Context) (string, error) {
	weather := "clear"
	for _, worse := range []struct{ name, flag string }{{"rain", "raining"}, {"thunder", "thundering"}} {
		// 26.3 renamed "condition" to "type", and each release ignores the other's key.
		query := `execute if predicate {condition:"minecraft:weather_check",type:"minecraft:weather_check",` + worse.flag + `:true}`
		groups, err := s.queryFirst(ctx, testReply, query)
		if err != nil {
			return "", err
		}
		if groups[0] != "Test passed" {
			break
		}
		weather = worse.name
	}
	return weather, nil
}

// errVersionPending means that Bukkit is still checking for updates, and will tell its version later.
var errVersionPending = errors.New("the server is still looking up its version")

// Version returns the server's release. Vanilla has the command from 1.21.6. Bukkit first
// answers only that it is checking for updates, so the query is retried a few times.
func (s Server) Version(ctx context.Context) (string, error) {
	return backoff.Retry(ctx, func() (string, error) {
		reply, err := s.Run(ctx, "version")
		if match := versionReply.FindStringSubmatch(reply); match != nil {
			return match[1], nil
		}
		if strings.Contains(reply, "Checking version") {
			return "", errVersionPending
		}
		return "", backoff.Permanent(cmp.Or(err, Unrecognised("version", reply)))
	}, backoff.WithBackOff(backoff.NewConstantBackOff(250*time.Millisecond)), backoff.WithMaxTries(5))
}

// MobSpawning returns the game rule that lets mobs spawn, under either of its names.
func (s Server) MobSpawning(ctx context.Context) (bool, error) {
	groups, err := s.queryFirst(ctx, ruleReply, "gamerule spawn_mobs", "gamerule doMobSpawning")
	return err == nil && groups[0] == "true", err
}

// Count returns how many entities a selector matches, seen from a place or, if
// that is nil, from the spawn. The selector must have been validated.
func (s Server) Count(ctx context.Context, from *Place, selector string) (int, error) {
	query := "execute if entity " + selector
	if from != nil {
		// The query gives coordinates rather than "execute at", after which the game says nothing when
		// the test fails.
		query = fmt.Sprintf("execute in %s positioned %.3f %.3f %.3f if entity %s", from.Dimension, from.X, from.Y, from.Z, selector)
	}
	groups, err := s.queryFirst(ctx, countReply, query)
	if err != nil {
		return 0, err
	}
	return int(parseDigits(groups[0])), nil
}

// ErrNotLoaded is the error about a block in a chunk that the server has not loaded.
var ErrNotLoaded = errors.New("the position is not loaded")

// BlockIs tests a block against a predicate such as "minecraft:lever[powered=true]".
func (s Server) BlockIs(ctx context.Context, dimension string, pos world.Pos, predicate string) (bool, error) {
	groups, err := s.queryFirst(ctx, testReply, IfBlock(dimension, pos, predicate))
	switch {
	case err != nil:
		return false, err
	case groups[0] == ReplyNotLoaded:
		return false, ErrNotLoaded
	}
	return groups[0] == "Test passed", nil
}

// parseDigits converts a group that a pattern has matched as digits. An empty group gives 0.
func parseDigits(group string) int64 {
	n, _ := strconv.ParseInt(group, 10, 64)
	return n
}
