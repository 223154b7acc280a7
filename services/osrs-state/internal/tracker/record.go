package tracker

import (
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/account/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// record adds to the history what differs between two versions of an account. It
// reports whether that includes values which a session starts with.
func (tr *tracked) record(before, after *account.Account) (baseline bool) {
	var changed []plugin.Part
	old := before.Records()
	records := after.Records()
	for part, record := range records {
		if record != old[part] {
			changed = append(changed, part)
			tr.history.Saw(record.Stamped().At)
		}
	}
	tr.history.Saw(after.LastSeen)

	for _, part := range changed {
		values := measure(after, part)
		if values == nil {
			continue
		}
		stamp := records[part].Stamped()
		at := stamp.Time()
		// What the first read of a session finds was gained elsewhere, such as on a phone, however long after the
		// login that read comes. The profile file is different, as it is read only when play on this PC changes it.
		switch start := tr.history.Saw(stamp.At).Start; {
		case stamp.At.IsZero() || stamp.Source == plugin.SourceRuneLite:
			baseline = baseline || old[part] == nil
		case before.Checked[part].Before(start):
			at, baseline = start, true
		}
		tr.history.Record(at, values)
	}
	return baseline
}

// measure returns the metrics in a part, or nil if it has none.
func measure(a *account.Account, part plugin.Part) map[string]int64 {
	values := map[string]int64{}
	switch part {
	case plugin.PartState:
		for name, skill := range a.State.Value.Skills {
			values[history.XP+name], values[history.Level+name] = skill.XP, int64(skill.Level)
		}
		if points := a.State.Value.QuestPoints; points != nil {
			values[history.QuestPoints] = int64(*points)
		}
	case plugin.PartKills:
		for _, boss := range a.Kills.Value.Bosses {
			values[history.Kills+boss.Name] = *boss.Kills
		}
	case plugin.PartQuests:
		for name, state := range a.Quests.Value.Quests {
			values[history.Quest+name] = 0
			if state == plugin.QuestFinished {
				values[history.Quest+name] = 1
			}
		}
	default:
		return nil
	}
	return values
}

// recordBankValue adds the value of the bank to the history, if prices are at hand.
func (t *Tracker) recordBankValue(tr *tracked, a *account.Account, at time.Time) {
	if a.Bank == nil {
		return
	}
	coins, ok := t.cfg.BankValue(a.Bank.Value.Items)
	if !ok {
		return
	}
	// A bank that arrives late is recorded no earlier than the last value. It is still the newest
	// bank, and a later revaluation of the old one would otherwise hide it.
	tr.valuedAt = t.Now()
	if at.IsZero() {
		at = tr.valuedAt
	}
	if last := tr.history.Span(history.BankValue).Last; last.After(at) && !last.After(tr.valuedAt) {
		at = last
	}
	tr.history.Record(at, map[string]int64{history.BankValue: coins})
}
