package companion

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/waygate/waygate/internal/decimal"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// taskGearTimeout keeps a first download of the combat data from holding up the rest of whats_next.
const taskGearTimeout = 8 * time.Second

// A slayerOutlook is the current Slayer task, and the best gear that the account has for it.
type slayerOutlook struct {
	account.SlayerTask
	Monster *describedMonster `json:"monster,omitempty"`
	Gear    *styleAdvice      `json:"gear,omitempty"`
	// MinutesOfCombat is how long the remaining kills take, without any time between them.
	MinutesOfCombat     float64  `json:"minutesOfCombat,omitempty"`
	RequirementsUnknown []string `json:"requirementsUnknown,omitempty"`
	// Sources has the origins of the task and the bank, which the rest of whats_next does not use.
	Sources map[plugin.Part]account.Origin `json:"sources"`
	*provenance
}

// slayerOutlook returns nil without a task. If it cannot find the gear, it returns the task with the error.
func (t tools) slayerOutlook(ctx context.Context, view account.View) (*slayerOutlook, error) {
	task, assigned := view.SlayerTask()
	if !assigned {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, taskGearTimeout)
	defer cancel()
	outlook := &slayerOutlook{SlayerTask: task, Sources: view.Origins(plugin.PartSlayer, plugin.PartBank)}
	catalog, _, err := t.sources.Combat.Catalog(ctx)
	if err != nil {
		return outlook, err
	}
	monster := catalog.TaskMonster(task.Name)
	if monster == nil {
		return outlook, fmt.Errorf("no one monster is known for %q, so name one to best_gear", task.Name)
	}
	fight := fightArgs{Monster: monster.Name, OnTask: new(true)}
	if _, _, err := catalog.FindMonster(monster.Name, task.Area); err == nil { // Some versions are named after their area.
		fight.Version = task.Area
	}
	advice, err := t.adviseGear(ctx, &view, gearArgs{fightArgs: fight})
	if err != nil {
		return outlook, err
	}
	outlook.Monster, outlook.provenance = &advice.Monster, &advice.provenance
	if best := advice.Styles[0]; best.ratedLoadout != nil {
		outlook.Gear, outlook.RequirementsUnknown = &best, advice.RequirementsUnknown
		outlook.MinutesOfCombat = decimal.Round(*cmp.Or(best.FasterKill, best.ratedLoadout).SecondsToKill*float64(task.Remaining)/60, 1)
	}
	return outlook, nil
}
