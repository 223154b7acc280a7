package account

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// Observation is one valid read of one part.
type Observation struct {
	Part  plugin.Part
	Stamp Stamp
	// Clock is what the player's clock showed at Stamp.At. The times in Value
	// are on that clock.
	Clock time.Time
	// Value is what plugin.Decode gave. Nil says that the part has not changed.
	Value any
	// Watched is set for loot whose link has kept reporting since its previous read, so that the new kills are recent.
	Watched bool
}

// Merge returns the account after an observation. It is pure, and its result
// does not depend on the order of observations or on how often each arrives.
// What an observation leaves out is kept.
func Merge(a *Account, o Observation, now time.Time) *Account {
	return Join(a, observed(o), now)
}

// Join returns an account with the key and name of a, and the best knowledge of both.
func Join(a, b *Account, now time.Time) *Account {
	joined := &Account{
		Key:       a.Key,
		Name:      a.Name,
		Loss:      joinLoss(a, b),
		LastSeen:  latest(a.LastSeen, b.LastSeen, now),
		Checked:   map[plugin.Part]time.Time{},
		State:     join(a.State, b.State, now, fillState),
		Quests:    join(a.Quests, b.Quests, now, fillQuests),
		Kills:     join(a.Kills, b.Kills, now, fillKills),
		Inventory: join(a.Inventory, b.Inventory, now, nil),
		Equipment: join(a.Equipment, b.Equipment, now, nil),
		Bank:      join(a.Bank, b.Bank, now, nil),
		Combat:    join(a.Combat, b.Combat, now, nil),
		Log:       join(a.Log, b.Log, now, fillLog),
		Exchange:  join(a.Exchange, b.Exchange, now, fillExchange),
		Farming:   join(a.Farming, b.Farming, now, fillFarming),
		Loot:      join(a.Loot, b.Loot, now, fillLoot),
		Trades:    join(a.Trades, b.Trades, now, fillTrades),
		SeedVault: join(a.SeedVault, b.SeedVault, now, nil),
		Profile:   join(a.Profile, b.Profile, now, nil),
		Sections:  map[plugin.Part]*Known[plugin.Section]{},
	}
	maps.Copy(joined.Checked, a.Checked)
	for part, at := range b.Checked {
		joined.Checked[part] = latest(a.Checked[part], at, now)
	}
	maps.Copy(joined.Sections, a.Sections)
	for part, section := range b.Sections {
		joined.Sections[part] = join(a.Sections[part], section, now, nil)
	}
	return joined
}

// fillState completes a state with the skills and fields that only the older version has. The other fill functions
// do the same for their parts; see join.
func fillState(r *rows, older, state plugin.State) plugin.State {
	state.Skills = joinMap(r, "skill/", older.Skills, state.Skills)
	state.AccountType = joinField(r, "accountType", older.AccountType, state.AccountType)
	state.CombatLevel = joinField(r, "combatLevel", older.CombatLevel, state.CombatLevel)
	state.Kudos = joinField(r, "kudos", older.Kudos, state.Kudos)
	state.QuestPoints = joinField(r, "questPoints", older.QuestPoints, state.QuestPoints)
	return state
}

func fillQuests(r *rows, older, quests plugin.Quests) plugin.Quests {
	quests.Quests = joinMap(r, "", older.Quests, quests.Quests)
	count := map[string]int{}
	for _, state := range quests.Quests {
		count[state]++
	}
	quests.Summary.Finished = count[plugin.QuestFinished]
	quests.Summary.InProgress = count[plugin.QuestInProgress]
	quests.Summary.NotStarted = count[plugin.QuestNotStarted]
	return quests
}

func fillKills(r *rows, older, kills plugin.Kills) plugin.Kills {
	key := func(b plugin.Boss) string { return plugin.BossKey(b.Name) }
	versions := []map[string]plugin.Boss{index(older.Bosses, key), index(kills.Bosses, key)}
	kills.Bosses = joinList(r, "", older.Bosses, kills.Bosses, key)
	for i, boss := range kills.Bosses {
		if (dates{r.newer.whole, r.joined}).of(key(boss)).Source == "" {
			continue
		}
		// A file has the count at the last kill on that PC, which may be lower than one from elsewhere. The name
		// stays as it was, because the history is kept under it.
		for _, version := range slices.Backward(versions) {
			if other, ok := version[key(boss)]; ok {
				kills.Bosses[i].Name, kills.Bosses[i].Kills = other.Name, new(max(*kills.Bosses[i].Kills, *other.Kills))
			}
		}
	}
	slices.SortFunc(kills.Bosses, func(a, b plugin.Boss) int { return strings.Compare(a.Name, b.Name) })
	return kills
}

func fillFarming(r *rows, older, farming plugin.Farming) plugin.Farming {
	farming.Patches = joinList(r, "", older.Patches, farming.Patches, plugin.Patch.Key)
	houses := joinList(r, "", older.BirdHouses.Houses, farming.BirdHouses.Houses, houseKey)
	if !farming.BirdHouses.Available {
		farming.BirdHouses.Extra = nil // Its note says that no bird house is known.
	}
	farming.BirdHouses.Houses, farming.BirdHouses.Available = houses, len(houses) > 0
	return farming
}

func houseKey(h plugin.BirdHouse) string { return "birdhouse/" + h.Space }

// observed returns an account that knows one observation and nothing else.
func observed(o Observation) *Account {
	a := &Account{LastSeen: o.Stamp.At, Checked: map[plugin.Part]time.Time{o.Part: o.Stamp.At}}
	switch value := o.Value.(type) {
	case plugin.State:
		value.Skills = maps.Clone(value.Skills)
		maps.DeleteFunc(value.Skills, func(_ string, s plugin.Skill) bool { return s.Level == 0 })
		a.State = known(o, value)
	case plugin.Quests:
		a.Quests = known(o, value)
	case plugin.Kills:
		a.Kills = known(o, counted(value))
	case plugin.Container:
		a.setContainer(o, value)
	case plugin.CombatTasks:
		a.Combat = known(o, value)
	case plugin.CollectionLog:
		a.Log = known(o, datedLog(o, value))
	case plugin.Exchange:
		a.Exchange = known(o, ledger(o, value))
	case plugin.Farming:
		a.Farming = datedFarming(o, value)
	case plugin.Loot:
		a.Loot = known(o, lootOf(o, value))
	case plugin.Trades:
		a.Trades = known(o, value)
	case plugin.Profile:
		a.Profile = known(o, value)
	case plugin.Section:
		a.Sections = map[plugin.Part]*Known[plugin.Section]{o.Part: known(o, value)}
	}
	return a
}

func known[T any](o Observation, value T) *Known[T] {
	return &Known[T]{Value: value, Stamp: o.Stamp}
}

// onHubClock converts a time from the player's clock. The difference is rounded,
// so that clocks which agree leave the plugin's times as they are.
func (o Observation) onHubClock(t time.Time) time.Time {
	if t.IsZero() || o.Clock.IsZero() {
		return t
	}
	return t.Add(o.Stamp.Time().Sub(o.Clock).Round(10 * time.Second))
}

// counted moves the bosses whose kill count the plugin cannot read to Uncounted.
func counted(kills plugin.Kills) plugin.Kills {
	all := kills.Bosses
	kills.Bosses, kills.Uncounted = nil, nil
	for _, boss := range all {
		if boss.Kills == nil {
			kills.Uncounted = append(kills.Uncounted, boss.Name)
		} else {
			kills.Bosses = append(kills.Bosses, boss)
		}
	}
	return kills
}

// setContainer sets the inventory, equipment, seed vault or bank. For the bank, it also marks the placeholders.
func (a *Account) setContainer(o Observation, c plugin.Container) {
	switch o.Part {
	case plugin.PartInventory:
		a.Inventory = known(o, c)
	case plugin.PartEquipment:
		a.Equipment = known(o, c)
	case plugin.PartSeedVault:
		a.SeedVault = known(o, c)
	case plugin.PartBank:
		c.CapturedAt = o.onHubClock(c.CapturedAt)
		if c.CapturedAt.IsZero() || c.CapturedAt.After(o.Stamp.At) {
			c.CapturedAt = o.Stamp.At
		}
		c.Items, c.Placeholders = slices.Clone(c.Items), new(0)
		for i, item := range c.Items {
			if item.IsPlaceholder() {
				c.Items[i].Placeholder, c.Items[i].Qty = true, 0
				*c.Placeholders++
			}
		}
		a.Bank = known(o, c)
	}
}

// datedFarming stamps each row with the player's last visit. RuneLite keeps
// those per PC, so a fresh read on a second PC can hold very old patches.
func datedFarming(o Observation, farming plugin.Farming) *Known[plugin.Farming] {
	visits := map[string]Stamp{}
	farming.Patches = slices.Clone(farming.Patches)
	for i := range farming.Patches {
		p := &farming.Patches[i]
		p.ObservedAt, p.ReadyAt, p.RegrowsAt = o.onHubClock(p.ObservedAt), o.onHubClock(p.ReadyAt), o.onHubClock(p.RegrowsAt)
		visits[p.Key()] = o.Stamp.visited(p.ObservedAt)
	}
	farming.BirdHouses.Houses = slices.Clone(farming.BirdHouses.Houses)
	for i := range farming.BirdHouses.Houses {
		h := &farming.BirdHouses.Houses[i]
		h.ObservedAt = o.onHubClock(h.ObservedAt)
		visits[houseKey(*h)] = o.Stamp.visited(h.ObservedAt)
	}
	return &Known[plugin.Farming]{Value: farming, Stamp: o.Stamp, Rows: visits}
}
