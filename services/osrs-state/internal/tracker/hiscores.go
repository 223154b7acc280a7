package tracker

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/players"
)

// These say how long to wait before asking the hiscores about an account again.
const (
	afterOutage = time.Minute
	afterPlay   = 15 * time.Minute
	whileIdle   = 6 * time.Hour
)

// LevelFiller looks up levels in the hiscores, for the accounts that have none from a file or
// plugin. It is not safe for concurrent use.
type LevelFiller struct {
	accounts *Tracker
	client   *players.Hiscores
	asked    map[account.Key]lookupTime
}

// lookupTime is when an account was last looked up, and whether the hiscores failed to answer.
type lookupTime struct {
	at     time.Time
	failed bool
}

// NewLevelFiller returns a LevelFiller.
func NewLevelFiller(accounts *Tracker, client *players.Hiscores) *LevelFiller {
	return &LevelFiller{accounts: accounts, client: client}
}

// Fill looks up each account whose turn has come.
func (f *LevelFiller) Fill(ctx context.Context) {
	asked := map[account.Key]lookupTime{}
	for _, v := range f.accounts.List("") {
		table, exact := v.HiscoresTable()
		if v.Former || !exact || !v.LacksLevels() {
			continue
		}
		last := f.asked[v.Key]
		if last.at.IsZero() && v.State != nil {
			last.at = v.State.Stamp.Found // It was looked up before a restart.
		}
		if asked[v.Key] = last; last.due(v) {
			err := f.fill(ctx, v.Account, table)
			asked[v.Key] = lookupTime{v.Now, err != nil && !errors.Is(err, fetch.ErrNotFound) && !errors.Is(err, fetch.ErrOff)}
		}
	}
	f.asked = asked
}

func (l lookupTime) due(v account.View) bool {
	switch {
	case l.failed:
		return elapsed(l.at, v.Now, afterOutage)
	case v.LastSeen.Add(afterPlay).After(l.at): // The hiscores are brought up to date at logout.
		return elapsed(l.at, v.Now, afterPlay)
	default:
		return elapsed(l.at, v.Now, whileIdle)
	}
}

func (f *LevelFiller) fill(ctx context.Context, a *account.Account, table string) error {
	standing, freshness, err := f.client.Lookup(ctx, a.Name, table)
	if err != nil {
		return err
	}
	if freshness.Stale {
		return fetch.ErrUnavailable
	}
	state, total, err := stateOf(a, standing)
	if err != nil || len(state.Skills) == 0 {
		return err
	}
	if a.Key.Mode == plugin.Standard && total > 0 {
		// An ironman's total is the same in both tables, and that of a former one stopped when the status ended. A
		// player who is not in that table may still be a group ironman.
		iron, _, err := f.client.Lookup(ctx, a.Name, "ironman")
		if _, ironTotal, _ := stateOf(a, iron); err == nil && ironTotal == total {
			state.AccountType = "IRONMAN"
		} else if err == nil && ironTotal > 0 && ironTotal < total {
			state.AccountType = "NORMAL"
		}
	}
	return f.accounts.addHiscores(ctx, a.Key, state)
}

// stateOf converts the ranked skills of a standing, and returns the total XP too.
func stateOf(a *account.Account, standing players.Standing) (state plugin.State, totalXP int64, err error) {
	state.Login = plugin.Login{LoggedIn: true, Username: a.Name, WorldTypes: plugin.WorldTypesOf(a.Key.Mode)}
	state.Skills = map[string]plugin.Skill{}
	var extra struct {
		Overall struct {
			TotalLevel int   `json:"totalLevel"`
			XP         int64 `json:"xp"`
		} `json:"overall,omitzero"`
	}
	for _, skill := range standing.Skills {
		if skill.Name == "Overall" {
			extra.Overall.TotalLevel, extra.Overall.XP = skill.Level, skill.XP
		} else if skill.Level > 0 {
			state.Skills[skill.Name] = plugin.Skill{Level: skill.Level, XP: skill.XP}
		}
	}
	state.CombatLevel = plugin.CombatLevel(state.Skills)
	state.Extra, err = json.Marshal(extra)
	return state, extra.Overall.XP, err
}

// addHiscores adds a state from the hiscores to an account. It is stored without a date, so that it fills in what is
// missing and replaces nothing that was seen in game.
func (t *Tracker) addHiscores(ctx context.Context, key account.Key, state plugin.State) error {
	if err := t.awaitHistory(ctx); err != nil {
		return err
	}
	t.writing.Lock()
	defer t.writing.Unlock()
	tr, now := t.accounts[key], t.Now()
	if tr == nil { // It was renamed or forgotten meanwhile.
		return nil
	}
	stamp := account.Stamp{Source: plugin.SourceHiscores, Found: now}
	c := &change{tracked: tr, next: tr.account}
	if err := c.merge(account.Observation{Part: plugin.PartState, Stamp: stamp, Value: state}, now); err != nil {
		return err
	}
	err := t.save(ctx, c)
	t.commit(ctx, c, now)
	return err
}
