package companion

import (
	"fmt"

	"github.com/waygate/waygate/internal/decimal"
	"github.com/waygate/waygate/services/osrs-state/internal/combat"
)

// describedMonster names the monster that an answer is about.
type describedMonster struct {
	ID            int      `json:"id"`
	Name          string   `json:"name"`
	Version       string   `json:"version,omitempty"`
	Hitpoints     int      `json:"hitpoints"`
	OtherVersions []string `json:"otherVersions,omitempty"`
}

// circumstances holds what an answer assumed, whether given or not.
type circumstances struct {
	Monster       describedMonster  `json:"monster"`
	Levels        combat.Levels     `json:"levels"`
	OnTask        bool              `json:"onTask"`
	InWilderness  bool              `json:"inWilderness"`
	KandarinDiary bool              `json:"kandarinDiary"`
	LeftOut       map[string]string `json:"leftOut"`
}

func (f *fighter) circumstances() circumstances {
	m, p := f.monster, f.player
	return circumstances{describedMonster{m.ID, m.Name, m.Version, m.Hitpoints, f.otherVersions}, p.Levels, p.OnTask, p.InWilderness, p.KandarinDiary, f.leftOut}
}

// ratedLoadout is a loadout and its rating, as tools give them.
type ratedLoadout struct {
	MaxHit        int           `json:"maxHit"`
	Accuracy      float64       `json:"accuracy"`
	DPS           float64       `json:"dps"`
	SecondsToKill *float64      `json:"secondsToKill"` // It is nil if the loadout deals no damage.
	AttackRoll    int           `json:"attackRoll"`
	DefenceRoll   int           `json:"defenceRoll"`
	AttackTicks   int           `json:"attackTicks"`
	AttackType    string        `json:"attackType"`
	Stance        combat.Stance `json:"stance"`
	Spell         string        `json:"spell,omitempty"`
	Equipment     []wornItem    `json:"equipment"`
	Prayers       []string      `json:"prayers"`
	Potions       []string      `json:"potions,omitempty"`
	Boosts        combat.Levels `json:"boosts"`
	Effects       []string      `json:"effects"`
	NotModelled   []string      `json:"notModelled"`
}

type wornItem struct {
	Slot string `json:"slot"` // It is "dart" for the one in a blowpipe.
	ID   int    `json:"id"`
	Name string `json:"name"`
}

// describe rates a loadout, and notes what the rating assumes.
func (f *fighter) describe(l combat.Loadout) ratedLoadout {
	player, potions := f.playerFor(l.Style.Type.Class())
	rating := combat.Rate(player, l, f.monster)
	rated := ratedLoadout{
		MaxHit: rating.MaxHit, Accuracy: decimal.Round(rating.Accuracy, 8), DPS: decimal.Round(rating.DPS, 8),
		AttackRoll: rating.AttackRoll, DefenceRoll: rating.DefenceRoll, AttackTicks: rating.Ticks,
		AttackType: l.Style.Type.String(), Stance: l.Style.Stance, Equipment: []wornItem{}, Prayers: []string{}, Potions: potions, Boosts: player.Boosts,
		Effects: append([]string{}, rating.Effects...), NotModelled: append([]string{}, combat.Unmodelled(l, f.monster)...),
	}
	if rating.DPS > 0 {
		rated.SecondsToKill = new(decimal.Round(combat.SecondsToKill(player, l, f.monster), 2))
	}
	if l.Spell != nil {
		rated.Spell = l.Spell.Name
	}
	for _, item := range l.Gear {
		if item != nil {
			rated.Equipment = append(rated.Equipment, wornItem{item.Slot.String(), item.ID, item.Name})
		}
	}
	if l.Dart != nil {
		rated.Equipment = append(rated.Equipment, wornItem{"dart", l.Dart.ID, l.Dart.Name})
	}
	for _, prayer := range player.Prayers {
		rated.Prayers = append(rated.Prayers, prayer.Name)
		if prayer.Scroll && f.args.Prayers == nil && f.view != nil {
			f.note(fmt.Sprintf("%s needs a scroll, and Waygate cannot see whether it was read. Name other prayers if it was not.", prayer.Name))
		}
	}
	f.note("Ordinary attacks on a monster at full health: no special attacks, drained Defence, overkill or time spent eating and moving.")
	return rated
}
