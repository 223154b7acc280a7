package tools

import (
	"cmp"
	"context"
	"time"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/players"
	"github.com/waygate/waygate/services/osrs-state/internal/tools/chart"
)

const (
	ownSource     = "waygate"
	womSource     = "wiseoldman"
	sessionPeriod = "session"
)

type progressArgs struct {
	accountArg
	Period      string `json:"period"`
	SessionsAgo *int   `json:"sessionsAgo"`
	Username    string `json:"username"`
	Source      string `json:"source"`
	Chart       *bool  `json:"chart"`
}

func (in progressArgs) wantsChart() bool { return in.Chart == nil || *in.Chart }

type window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

type valueChange struct {
	Start  int64 `json:"start"`
	End    int64 `json:"end"`
	Gained int64 `json:"gained"`
}

type progress struct {
	Username string `json:"username"`
	Period   string `json:"period"`
	Source   string `json:"source"`
	*account.Observed
	Window            window          `json:"window,omitzero"`
	XPGained          *int64          `json:"xpGained,omitzero"`
	PlayedSeconds     int64           `json:"playedSeconds,omitzero"`
	XPPerHour         int64           `json:"xpPerHour,omitzero"`
	Gains             []players.Gain  `json:"gains"`
	QuestsFinished    []string        `json:"questsFinished,omitzero"`
	QuestPointsGained int64           `json:"questPointsGained,omitzero"`
	BankValue         *valueChange    `json:"bankValue,omitzero"`
	Notes             []string        `json:"notes"`
	Freshness         fetch.Freshness `json:"freshness,omitzero"`
	Credit            string          `json:"credit,omitzero"`

	lines []chart.Series // These are the chart's lines of XP gained.
}

func (t tools) progressDelta(ctx context.Context, call *spoke.Call, in progressArgs) (progress, error) {
	if in.SessionsAgo != nil {
		in.Period = cmp.Or(in.Period, sessionPeriod)
	}
	in.Period = cmp.Or(in.Period, "week")
	switch {
	case in.Username != "" && in.Account != "":
		return progress{}, spoke.Errorf(spoke.InvalidArguments, "give account or username, not both")
	case in.SessionsAgo != nil && in.Period != sessionPeriod:
		return progress{}, spoke.Errorf(spoke.InvalidArguments, "sessionsAgo goes only with the period session")
	}
	result, err := t.progress(ctx, call.Owner, in)
	if err != nil || len(result.lines) == 0 {
		return result, err
	}
	png, err := chart.Chart{
		Title:    result.Username + ": XP gained",
		Subtitle: chart.Compact(float64(*result.XPGained)) + " XP, " + in.Period,
		Footer:   cmp.Or(result.Credit, "Waygate's own history"),
		Lines:    result.lines,
	}.PNG()
	if err != nil {
		result.Notes = append(result.Notes, "There is no chart: "+err.Error())
	} else {
		call.AttachPNG(png)
	}
	return result, nil
}

// progress chooses the source: Waygate's history if it has one, else Wise Old Man.
func (t tools) progress(ctx context.Context, owner string, in progressArgs) (progress, error) {
	v, h, err := t.accounts.FindWithHistory(ctx, owner, cmp.Or(in.Username, in.Account))
	// A username is looked up on Wise Old Man unless Waygate has its ordinary character. A bare
	// name means that character, even if only a seasonal one was seen.
	if in.Username != "" && in.Source != ownSource && (err != nil || v.Key.Mode != plugin.Standard) {
		return t.publicProgress(ctx, in.Username, in)
	}
	if err != nil {
		return progress{}, err
	}

	_, changed := h.Began()
	public := v.Key.Mode == plugin.Standard && !v.Former && in.Period != sessionPeriod
	if in.Source == womSource && !public {
		return progress{}, spoke.Errorf(spoke.InvalidArguments, "Wise Old Man knows neither sessions, other game modes nor a name's earlier holder; leave out source")
	}
	if in.Source == womSource || in.Source == "" && public && !changed {
		result, err := t.publicProgress(ctx, v.Name, in)
		result.Observed = new(v.Observed())
		if in.Source == womSource {
			return result, err
		}
		if err == nil && result.XPGained != nil {
			result.Notes = append(result.Notes, "Waygate has seen no progress of this account yet, so this is from Wise Old Man.")
			return result, nil
		}
	}
	return ownProgress(v, h, in)
}
