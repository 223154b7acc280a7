package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waygate/waygate/services/mc-chat-agent/internal/player"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

const (
	usageKey = "usage"
	// maxSpenders caps the players that are counted one by one in a day. Those
	// who come later are counted together, under laterSpenders.
	maxSpenders   = 1000
	laterSpenders = "others"
)

// Errors that Reserve wraps.
var (
	// ErrOverBudget means that the day has no room for a request.
	ErrOverBudget = errors.New("the daily token budget is used up")
	// ErrOverShare means that the player has spent their share of the day.
	ErrOverShare = errors.New("a player's share of the daily token budget is used up")
	// ErrOverUnverifiedShare means that the unverified names have spent what they may together.
	ErrOverUnverifiedShare = errors.New("the unverified names' share of the daily token budget is used up")
)

// Budget is what may be spent in a day.
type Budget struct {
	// Tokens is for the whole server. Zero is no limit, for anyone.
	Tokens int64
	// SharePercent is the part of Tokens that one player may spend.
	SharePercent int64
}

// BudgetOf returns the budget that the settings give.
func BudgetOf(s *setup.Setup) Budget { return Budget{s.DailyTokens, s.PlayerShare} }

// Share returns the tokens that one player may spend, or zero if there is no limit.
func (b Budget) Share() int64 { return b.percent(b.SharePercent) }

// UnverifiedShare returns the tokens that all unverified names may spend together.
// Anybody can make up such names, and would otherwise get a new share with each.
func (b Budget) UnverifiedShare() int64 { return b.percent(max(b.SharePercent, 50)) }

// percent rounds up, so that no share of a budget is empty.
func (b Budget) percent(percent int64) int64 { return (b.Tokens*percent + 99) / 100 }

// Usage is one day's use. Tokens includes what is reserved.
type Usage struct {
	Day       string `json:"day"`
	Questions int    `json:"questions"`
	Tokens    int64  `json:"tokens"`
}

// spending is the stored form of a day's use, which also says who spent it.
type spending struct {
	Usage
	// Players has the tokens of each player, by player.Key.
	Players map[string]int64 `json:"players,omitempty"`
	// Unverified is the sum over all unverified names.
	Unverified int64 `json:"unverified,omitempty"`
}

func (u *spending) turnTo(now time.Time) {
	if day := now.UTC().Format(time.DateOnly); day != u.Day {
		*u = spending{Usage: Usage{Day: day}}
	}
}

// keyOf returns the key in Players that a player's tokens count under.
func (u *spending) keyOf(p player.Player) string {
	if _, known := u.Players[p.Key()]; !known && len(u.Players) >= maxSpenders {
		return laterSpenders
	}
	return p.Key()
}

func (u *spending) add(p player.Player, tokens int64) {
	if u.Players == nil {
		u.Players = map[string]int64{}
	}
	u.Tokens += tokens
	u.Players[u.keyOf(p)] += tokens
	if !p.Verified {
		u.Unverified += tokens
	}
}

// check returns why a request may not be sent. Shares are checked only when a
// question starts, and against what is already spent. So a share that is smaller
// than one request still buys a whole answer, and none is paid for and then cut short.
func (u *spending) check(r Reservation, budget Budget) error {
	switch spent := u.Players[u.keyOf(r.Player)]; {
	case budget.Tokens == 0:
		return nil
	case u.Tokens+r.Tokens > budget.Tokens:
		return fmt.Errorf("%w: %d of %d tokens are spent, and the next request may take %d", ErrOverBudget, u.Tokens, budget.Tokens, r.Tokens)
	case !r.NewQuestion:
		return nil
	case spent >= budget.Share():
		return fmt.Errorf("%w: %s has spent %d of %d tokens", ErrOverShare, r.Player, spent, budget.Share())
	case !r.Player.Verified && u.Unverified >= budget.UnverifiedShare():
		return fmt.Errorf("%w: they have spent %d of %d tokens", ErrOverUnverifiedShare, u.Unverified, budget.UnverifiedShare())
	}
	return nil
}

// Today returns the use so far, by the hub's calendar.
func (s *Store) Today(ctx context.Context) (Usage, error) {
	now, err := s.Now(ctx)
	if err != nil {
		return Usage{}, err
	}
	today, err := load[spending](ctx, s, usageKey)
	today.turnTo(now)
	return today.Usage, err
}

// Reservation is the most that a request should cost.
type Reservation struct {
	At     time.Time
	Player player.Player
	Tokens int64
	// NewQuestion is set for a question's first request.
	NewQuestion bool
}

// Reserve charges for a request before it is sent, so that neither concurrent
// questions nor a crash can overspend the budget.
func (s *Store) Reserve(ctx context.Context, r Reservation, budget Budget) error {
	var refusal error
	err := update(ctx, s, usageKey, func(u *spending) bool {
		u.turnTo(r.At)
		if refusal = u.check(r, budget); refusal != nil {
			return false
		}
		u.add(r.Player, r.Tokens)
		if r.NewQuestion {
			u.Questions++
		}
		return true
	})
	return errors.Join(err, refusal)
}

// Settle replaces a reservation with what was spent, and returns the day's total.
func (s *Store) Settle(ctx context.Context, r Reservation, spent int64) (total int64, err error) {
	err = update(ctx, s, usageKey, func(u *spending) bool {
		sameDay := u.Day == r.At.UTC().Format(time.DateOnly)
		if sameDay {
			u.add(r.Player, spent-r.Tokens)
		}
		total = u.Tokens
		return sameDay
	})
	return total, err
}
