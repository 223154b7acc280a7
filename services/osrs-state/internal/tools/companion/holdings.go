package companion

import (
	"strings"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/combat"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

// optionalAccount finds the account for a tool that can answer without one. It returns nil if the caller has none, or
// is in Minecraft chat. An account that was named must exist.
func (t tools) optionalAccount(call *spoke.Call, name string) (*account.View, error) {
	view, err := t.account(call, name)
	if err == nil {
		return &view, nil
	}
	if name == "" || account.InPublic(call.Principal()) {
		err = nil
	}
	return nil, err
}

// stacksIn returns the real stacks of the containers that have been seen. A bank note counts as its item.
func stacksIn(containers ...*account.Known[plugin.Container]) (stacks []plugin.Item) {
	for _, container := range containers {
		if container == nil {
			continue
		}
		for _, stack := range container.Value.Items {
			if stack.Owned() && !stack.IsPlaceholder() {
				stack.ID = prices.Unnoted(stack.ID)
				stacks = append(stacks, stack)
			}
		}
	}
	return stacks
}

// heldStacks returns all that an account has in its bank, carries or wears.
func heldStacks(view *account.View) []plugin.Item {
	return stacksIn(view.Bank, view.Inventory, view.Equipment)
}

const noBankNote = "The bank has not been seen, so only what is worn or carried counts. Open the bank once with Waygate running."

// progressOf returns the levels and quests of an account, which may be nil.
func progressOf(view *account.View) combat.Progress {
	progress := combat.Progress{Levels: map[string]int{}, Unfinished: map[string]bool{}}
	if view != nil && view.State != nil {
		for name, skill := range view.State.Value.Skills {
			if skill.Level > 0 {
				progress.Levels[strings.ToLower(name)] = skill.Level
			}
		}
	}
	if view != nil && view.Quests != nil {
		for name, state := range view.Quests.Value.Quests {
			progress.Unfinished[name] = state == plugin.QuestNotStarted || state == plugin.QuestInProgress
		}
	}
	return progress
}

func isIronman(view *account.View) bool { return view.State != nil && view.State.Value.Ironman() }
