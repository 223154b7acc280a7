package combatdata

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/waygate/waygate/services/osrs-state/internal/combat"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// inRange reports whether each figure is one that the game could have. Anyone can edit the wiki, and the work of
// rating an attack grows with the max hit.
func inRange(limit int, figures ...int) bool {
	return !slices.ContainsFunc(figures, func(n int) bool { return n < -limit || n > limit })
}

type itemRow struct {
	ID                            int
	Name, Version, Slot, Category string
	Speed                         int
	IsTwoHanded                   bool
	Bonuses                       *struct {
		Str       int
		RangedStr int `json:"ranged_str"`
		MagicStr  int `json:"magic_str"`
	}
	Offensive *struct{ Stab, Slash, Crush, Ranged, Magic int }
}

// Valid implements fetch.Entry.
func (r itemRow) Valid() bool {
	_, known := combat.ParseSlot(r.Slot)
	b, o := r.Bonuses, r.Offensive
	return known && r.Name != "" && b != nil && o != nil &&
		inRange(2000, r.Speed, b.Str, b.RangedStr, b.MagicStr, o.Stab, o.Slash, o.Crush, o.Ranged, o.Magic)
}

func (r itemRow) item() combat.Item {
	slot, _ := combat.ParseSlot(r.Slot)
	item := combat.Item{ID: r.ID, Name: r.Name, Version: r.Version, Slot: slot, Category: r.Category, Speed: r.Speed, TwoHanded: r.IsTwoHanded}
	item.Strength, item.RangedStrength, item.MagicStrength = r.Bonuses.Str, r.Bonuses.RangedStr, r.Bonuses.MagicStr
	item.Attack = [...]int{
		combat.Stab: r.Offensive.Stab, combat.Slash: r.Offensive.Slash, combat.Crush: r.Offensive.Crush,
		combat.RangedAttack: r.Offensive.Ranged, combat.MagicAttack: r.Offensive.Magic,
	}
	return item
}

type monsterRow struct {
	ID            int
	Name, Version string
	Size          int
	Skills        *struct{ Def, HP, Magic int }
	Offensive     struct{ Magic int }
	Defensive     *struct {
		Stab, Slash, Crush, Magic int
		Light, Standard, Heavy    int
		FlatArmour                int `json:"flat_armour"`
	}
	Attributes      []string
	IsSlayerMonster bool `json:"is_slayer_monster"`
	Weakness        struct {
		Element  string
		Severity int
	}
}

// Valid implements fetch.Entry.
func (r monsterRow) Valid() bool {
	s, d := r.Skills, r.Defensive
	return r.Name != "" && s != nil && d != nil && min(s.Def, s.HP, s.Magic, r.Size) >= 0 && inRange(1000, r.Weakness.Severity) &&
		inRange(1_000_000, s.Def, s.HP, s.Magic, d.Stab, d.Slash, d.Crush, d.Magic, d.Light, d.Standard, d.Heavy, d.FlatArmour)
}

func (r monsterRow) monster() *combat.Monster {
	return &combat.Monster{
		ID: r.ID, Name: r.Name, Version: r.Version, Size: r.Size,
		Hitpoints: r.Skills.HP, DefenceLevel: r.Skills.Def, MagicLevel: r.Skills.Magic, MagicAttack: r.Offensive.Magic,
		Defence: combat.Defence(*r.Defensive), Attributes: r.Attributes, SlayerMonster: r.IsSlayerMonster,
		Weakness: r.Weakness.Element, WeaknessPercent: r.Weakness.Severity,
	}
}

type spellRow struct {
	Name, Spellbook, Element string
	MaxHit                   int `json:"max_hit"`
}

// Valid implements fetch.Entry.
func (r spellRow) Valid() bool {
	return r.Name != "" && r.Spellbook != "" && r.MaxHit >= 0 && r.MaxHit <= 200
}

func (r spellRow) spell() combat.Spell {
	return combat.Spell{Name: r.Name, MaxHit: r.MaxHit, Book: r.Spellbook, Element: r.Element}
}

var (
	decodeItems    = listDecoder(itemRow.item)
	decodeMonsters = listDecoder(monsterRow.monster)
	decodeSpells   = listDecoder(spellRow.spell)
	decodeAliases  = fetch.JSON(func(aliases map[int]int, _ *fetch.Entries) (*map[int]int, error) { return &aliases, nil })
)

// listDecoder returns a decoder of a list of rows. It refuses an empty list, which must not replace a good copy.
func listDecoder[Row fetch.Entry, T any](convert func(Row) T) func([]byte) (*[]T, int, error) {
	return fetch.JSON(func(list []json.RawMessage, count *fetch.Entries) (*[]T, error) {
		if len(list) == 0 {
			return nil, errors.New("its list is empty")
		}
		values := make([]T, 0, len(list))
		for _, row := range fetch.DecodeList[Row](count, list) {
			values = append(values, convert(row))
		}
		return &values, nil
	})
}
