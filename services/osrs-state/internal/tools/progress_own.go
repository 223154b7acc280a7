package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/account/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
	"github.com/waygate/waygate/services/osrs-state/internal/source/players"
	"github.com/waygate/waygate/services/osrs-state/internal/tools/chart"
)

const (
	chartSteps  = 120
	chartSkills = 3
)

var periodDays = map[string]int{"day": 1, "week": 7, "month": 31, "year": 365}

// ownProgress computes the gains in a period from Waygate's own history.
func ownProgress(v account.View, h *history.History, in progressArgs) (progress, error) {
	result := progress{
		Username: v.Name, Period: in.Period, Source: ownSource, Observed: new(v.Observed(plugin.PartState)),
		XPGained: new(int64), Gains: []players.Gain{}, Notes: []string{},
	}
	if err := result.chooseWindow(v.Now, h, in); err != nil {
		return progress{}, err
	}
	from, to := result.Window.From, result.Window.To

	levels := map[string]int{}
	for _, c := range h.Between(history.Level, from, to) {
		levels[c.Name] = int(c.Gained())
	}
	skills := largestFirst(h.Between(history.XP, from, to))
	for _, c := range skills {
		result.Gains = append(result.Gains, players.Gain{Metric: metricName(c.Name), Kind: "skill", Gained: c.Gained(), End: c.End, Levels: levels[c.Name]})
		*result.XPGained += c.Gained()
	}
	for _, c := range largestFirst(h.Between(history.Kills, from, to)) {
		result.Gains = append(result.Gains, players.Gain{Metric: metricName(c.Name), Kind: "boss", Gained: c.Gained(), End: c.End})
	}
	for _, c := range h.Between(history.Quest, from, to) {
		if c.Gained() > 0 {
			result.QuestsFinished = append(result.QuestsFinished, c.Name)
		}
	}
	for _, c := range h.Between(history.QuestPoints, from, to) {
		result.QuestPointsGained = c.Gained()
	}
	if v.State == nil {
		result.Notes = append(result.Notes, "No levels have been seen, so XP is not counted. The Account Data Exporter plugin adds them.")
	}
	result.setBankValue(h)
	if result.BankValue == nil && v.Bank != nil {
		result.Notes = append(result.Notes, "The bank's value is recorded once prices have been fetched, as bank_snapshot does.")
	}
	if in.Period == sessionPeriod && result.PlayedSeconds > 0 {
		result.XPPerHour = *result.XPGained * 3600 / result.PlayedSeconds
	}
	if lost := v.Loss; lost.Days > 0 && from.Before(lost.At) {
		result.Notes = append(result.Notes, fmt.Sprintf("Damage to the hub's storage has lost %d of this history's days. What was gained on one counts on a later day, or not at all.", lost.Days))
	}
	if in.wantsChart() {
		result.lines = ownLines(h, result.Window, skills)
	}
	return result, nil
}

// setBankValue joins the two kinds of bank value, where the window reaches back to the older.
func (p *progress) setBankValue(h *history.History) {
	from, to := p.Window.From, p.Window.To
	for _, c := range h.Between(history.BankValue, from, to) {
		p.BankValue = &valueChange{Start: c.Start, End: c.End, Gained: c.Gained()}
	}
	if p.BankValue != nil && !h.Span(history.BankValue).First.After(from) {
		return
	}
	for _, older := range h.Between(history.BankValueWithoutParts, from, to) {
		if p.BankValue == nil {
			p.BankValue = &valueChange{Start: older.End, End: older.End}
		}
		p.BankValue.Start -= older.Gained()
		p.BankValue.Gained += older.Gained()
		p.Notes = append(p.Notes, "For some or all of this period, the bank's value was recorded without charged, imbued and degraded items. "+
			"What those gained or lost in that time is left out.")
	}
}

// chooseWindow sets the span that the result covers: a session, or the known part of a period.
func (p *progress) chooseWindow(now time.Time, h *history.History, in progressArgs) error {
	if in.Period != sessionPeriod {
		p.Window = window{now.AddDate(0, 0, -periodDays[in.Period]), now}
		if began, _ := h.Began(); began.After(p.Window.From) {
			p.Window.From = began
			p.Notes = append(p.Notes, "Waygate's history begins inside this period; see window. The source wiseoldman may know more.")
		}
		return nil
	}
	sessions := h.Sessions()
	i := len(sessions) - 1 - *cmp.Or(in.SessionsAgo, new(0))
	if i < 0 {
		return spoke.Errorf(spoke.NotFound, "Only %d sessions of %s are known; sessionsAgo counts from 0.", len(sessions), p.Account)
	}
	p.Window = window{sessions[i].Start, sessions[i].End}
	p.PlayedSeconds = int64(p.Window.To.Sub(p.Window.From).Seconds())
	return nil
}

// largestFirst drops what did not change, and sorts the rest.
func largestFirst(changes []history.Change) []history.Change {
	changes = slices.DeleteFunc(changes, func(c history.Change) bool { return c.Gained() == 0 })
	slices.SortStableFunc(changes, func(a, b history.Change) int { return cmp.Compare(b.Gained(), a.Gained()) })
	return changes
}

// metricName spells a name as Wise Old Man does, so that both sources read alike.
func metricName(name string) string {
	if name == "Runecraft" {
		return "runecrafting"
	}
	return strings.Join(lookup.Words(name), "_")
}

// ownLines draws the total and, beside it, the skills that gained most.
func ownLines(h *history.History, w window, skills []history.Change) []chart.Series {
	times := make([]time.Time, chartSteps+1)
	for i := range times {
		times[i] = w.From.Add(w.To.Sub(w.From) / chartSteps * time.Duration(i))
	}
	times[chartSteps] = w.To
	line := func(name, prefix string) chart.Series {
		series, sums := chart.Series{Name: name}, h.Sum(prefix, times)
		for i, sum := range sums {
			series.Points = append(series.Points, chart.Point{At: times[i], Value: float64(sum - sums[0])})
		}
		return series
	}
	if len(skills) == 1 {
		return []chart.Series{line(skills[0].Name, history.XP)}
	}
	lines := []chart.Series{line("Total", history.XP)}
	for _, skill := range skills[:min(len(skills), chartSkills)] {
		lines = append(lines, line(skill.Name, history.XP+skill.Name))
	}
	return lines
}
