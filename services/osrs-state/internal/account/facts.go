package account

import (
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// KillCount returns how often the account has killed a boss, and false if that is unknown. The name may be in any
// case, and with or without "The".
func (a *Account) KillCount(boss string) (kills int64, known bool) {
	if a.Kills == nil {
		return 0, false
	}
	for _, b := range a.Kills.Value.Bosses {
		if b.Kills != nil && plugin.BossKey(b.Name) == plugin.BossKey(boss) {
			return *b.Kills, true
		}
	}
	return 0, false
}

// LacksLevels reports whether the account has no levels but those from the hiscores.
func (a *Account) LacksLevels() bool {
	if a.State == nil {
		return true
	}
	for name := range a.State.Value.Skills {
		if (dates{a.State.Stamp, a.State.Rows}).of("skill/"+name).Source != plugin.SourceHiscores {
			return false
		}
	}
	return true
}

// HiscoresTable returns the hiscores table that is closest to the account's game mode, and whether it ranks exactly
// that mode. Ironmen are in the main table too.
func (a *Account) HiscoresTable() (table string, exact bool) {
	for _, table := range []string{"deadman", "seasonal"} {
		if strings.Contains(a.Key.Mode, table) {
			return table, a.Key.Mode == table
		}
	}
	return "main", a.Key.Mode == plugin.Standard
}

// SlayerTask is an account's current assignment.
type SlayerTask struct {
	Name      string `json:"task"` // It is usually a plural, such as "Abyssal demons".
	Remaining int    `json:"taskRemaining"`
	Assigned  int    `json:"initialAmount,omitzero"`
	Area      string `json:"area,omitzero"` // It is where the task must be done, if the master named a place.
}

// SlayerTask returns the current task, and false if there is none or it is unknown.
func (a *Account) SlayerTask() (task SlayerTask, assigned bool) {
	section := a.Sections[plugin.PartSlayer]
	if section == nil || json.Unmarshal(section.Value.Extra, &task) != nil || task.Name == "" || task.Remaining <= 0 {
		return SlayerTask{}, false
	}
	return task, true
}
