package tools

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/fleet"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const goalsShown = 10

type listedAvatar struct {
	avatar.Avatar
	// Direction is always empty. It shadows the avatar's own direction, which is too long for a list.
	Direction string `json:"direction,omitempty"`
}

type avatarList struct {
	Avatars    []listedAvatar `json:"avatars"`
	NextCursor string         `json:"next_cursor,omitempty"`
}

func (t tools) list(ctx context.Context, r request, in paging) (out avatarList, err error) {
	stored, err := t.fleet.Store.Avatars(ctx, r.scope)
	if err != nil {
		return out, err
	}
	listed := make([]listedAvatar, len(stored))
	for i, a := range stored {
		listed[i].Avatar = a.Avatar
	}
	out.Avatars, out.NextCursor, err = page(listed, in)
	return out, err
}

// status is the result of avatar_status.
type status struct {
	avatar.Avatar
	Goals            []avatar.Goal    `json:"goals"`
	Character        *avatar.Sighting `json:"character,omitempty"`
	SpentToday       float64          `json:"spent_today_usd"`
	EstimatedToday   float64          `json:"estimated_today_usd,omitempty"`
	UnansweredToday  float64          `json:"unanswered_today_usd,omitempty"`
	OwnerSpentToday  float64          `json:"owner_spent_today_usd"`
	OwnerDailyBudget float64          `json:"owner_daily_budget_usd"`
}

func (t tools) status(ctx context.Context, r request, in named) (out status, err error) {
	a, err := t.fleet.Avatar(ctx, r.scope, in.name())
	if err != nil {
		return out, err
	}
	owner, err := t.fleet.Store.Owner(ctx, r.scope, a.Owner)
	if err != nil {
		return out, err
	}
	today, err := t.fleet.Store.Spending(ctx, r.scope, a.Owner, 1)
	if err != nil {
		return out, err
	}
	out = status{Avatar: a.Avatar, Character: a.Sighting, OwnerSpentToday: owner.SpentToday.Dollars(), OwnerDailyBudget: owner.DailyBudget.Dollars()}
	if i := slices.IndexFunc(today, func(s store.Spend) bool { return s.Avatar == a.Name }); i >= 0 {
		out.SpentToday, out.EstimatedToday, out.UnansweredToday = today[i].Cost.Dollars(), today[i].Estimated.Dollars(), today[i].Unanswered.Dollars()
	}
	out.Goals, err = t.fleet.Store.Goals(ctx, r.scope, a.Name, goalsShown)
	return out, err
}

type logQuery struct {
	named
	paging
	Kind avatar.EntryKind `json:"kind"`
}

type logPage struct {
	Entries    []avatar.Entry `json:"entries"`
	NextCursor string         `json:"next_cursor,omitempty"`
}

// log returns a page of the feed, going back in time. The cursor is the id of the oldest entry returned so far.
func (t tools) log(ctx context.Context, r request, in logQuery) (out logPage, err error) {
	before, err := in.position()
	if err != nil {
		return out, err
	}
	if _, err := t.fleet.Store.Avatar(ctx, r.scope, in.name()); err != nil {
		return out, err
	}
	entries, err := t.fleet.Store.Feed(ctx, r.scope, in.name(), store.FeedQuery{Before: before, Kind: in.Kind, Limit: in.limit() + 1})
	out.Entries = newestThatFit(entries, in.limit())
	if len(out.Entries) < len(entries) {
		out.NextCursor = strconv.FormatInt(out.Entries[0].ID, 10)
	}
	return out, err
}

// newestThatFit returns the newest entries that fit both the limit and a result's size. It returns at least one,
// if there is one.
func newestThatFit(entries []avatar.Entry, limit int) []avatar.Entry {
	entries = entries[max(0, len(entries)-limit):]
	var budget wire.Budget
	for i, entry := range slices.Backward(entries) {
		if !budget.Fits(entry) {
			return entries[i+1:]
		}
	}
	return entries
}

// picture is the result of avatar_screenshot. The PNG itself is attached to the call.
type picture struct {
	Avatar string    `json:"avatar"`
	Taken  time.Time `json:"taken"`
}

func (t tools) screenshot(ctx context.Context, r request, in named) (picture, error) {
	png, err := t.fleet.Screenshot(ctx, r.scope, in.name())
	r.AttachPNG(png)
	return picture{in.name(), time.Now().UTC().Truncate(time.Second)}, err
}

type skillQuery struct {
	paging
	ID int64 `json:"id"`
}

type skillList struct {
	Skills     []store.Script `json:"skills"`
	NextCursor string         `json:"next_cursor,omitempty"`
}

func (t tools) skills(ctx context.Context, r request, in skillQuery) (out skillList, err error) {
	if in.ID != 0 {
		found, err := t.fleet.Store.Script(ctx, r.scope, in.ID)
		return skillList{Skills: []store.Script{found}}, err
	}
	stored, err := t.fleet.Store.Scripts(ctx, r.scope)
	if err != nil {
		return out, err
	}

	out.Skills, out.NextCursor, err = page(stored, in.paging)
	return out, err
}

type tableQuery struct {
	paging
	Skill string `json:"skill"`
}

type tablePage struct {
	fleet.Table
	NextCursor string `json:"next_cursor,omitempty"`
}

func (t tools) hiscores(ctx context.Context, _ request, in tableQuery) (out tablePage, err error) {
	if out.Table, err = t.fleet.Hiscores(ctx, in.Skill); err != nil {
		return out, err
	}
	out.Ranks, out.NextCursor, err = page(out.Ranks, in.paging)
	return out, err
}
