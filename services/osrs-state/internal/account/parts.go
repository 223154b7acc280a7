package account

import (
	"github.com/go-json-experiment/json"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// Record is a *Known of any type. Records compare by pointer, which is how a store finds the parts
// that a merge has changed.
type Record interface {
	Stamped() Stamp
}

// Stamped returns the stamp of the newest observation in k.
func (k *Known[T]) Stamped() Stamp { return k.Stamp }

// slot is one typed field of an Account.
type slot interface {
	get() Record
	decode(data []byte) error
}

type field[T any] struct{ known **Known[T] }

func (f field[T]) get() Record {
	if *f.known == nil {
		return nil
	}
	return *f.known
}

func (f field[T]) decode(data []byte) error {
	known := &Known[T]{}
	if err := json.Unmarshal(data, known); err != nil {
		return err
	}
	*f.known = known
	return nil
}

func (a *Account) slots() map[plugin.Part]slot {
	return map[plugin.Part]slot{
		plugin.PartState:       field[plugin.State]{&a.State},
		plugin.PartQuests:      field[plugin.Quests]{&a.Quests},
		plugin.PartKills:       field[plugin.Kills]{&a.Kills},
		plugin.PartInventory:   field[plugin.Container]{&a.Inventory},
		plugin.PartEquipment:   field[plugin.Container]{&a.Equipment},
		plugin.PartBank:        field[plugin.Container]{&a.Bank},
		plugin.PartCombatTasks: field[plugin.CombatTasks]{&a.Combat},
		plugin.PartLogCatalog:  field[plugin.CollectionLog]{&a.Log},
		plugin.PartExchange:    field[Exchange]{&a.Exchange},
		plugin.PartFarming:     field[plugin.Farming]{&a.Farming},
		plugin.PartLoot:        field[Loot]{&a.Loot},
		plugin.PartTrades:      field[plugin.Trades]{&a.Trades},
		plugin.PartSeedVault:   field[plugin.Container]{&a.SeedVault},
		plugin.PartProfile:     field[plugin.Profile]{&a.Profile},
	}
}

// Records returns every known part.
func (a *Account) Records() map[plugin.Part]Record {
	records := map[plugin.Part]Record{}
	for part, section := range a.Sections {
		records[part] = section
	}
	for part, slot := range a.slots() {
		if record := slot.get(); record != nil {
			records[part] = record
		}
	}
	return records
}

// StampOf returns the stamp of a part, and false if the part was never observed.
func (a *Account) StampOf(part plugin.Part) (Stamp, bool) {
	if section := a.Sections[part]; section != nil {
		return section.Stamp, true
	}
	if slot, ok := a.slots()[part]; ok && slot.get() != nil {
		return slot.get().Stamped(), true
	}
	return Stamp{}, false
}

// Restore sets a part from the JSON of its Record. It is for an account that is
// being loaded, and that nothing else can see yet.
func (a *Account) Restore(part plugin.Part, data []byte) error {
	if slot, ok := a.slots()[part]; ok {
		return slot.decode(data)
	}
	var section *Known[plugin.Section]
	if err := (field[plugin.Section]{&section}).decode(data); err != nil {
		return err
	}
	if a.Sections == nil {
		a.Sections = map[plugin.Part]*Known[plugin.Section]{}
	}
	a.Sections[part] = section
	return nil
}
