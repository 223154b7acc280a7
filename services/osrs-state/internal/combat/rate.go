package combat

import (
	"cmp"

	"github.com/waygate/waygate/internal/lists"
)

const tickSeconds = 0.6

// A Loadout is what a player wears, and how they attack.
type Loadout struct {
	Gear  Gear
	Dart  *Item // It is the dart in a blowpipe.
	Style Style
	Spell *Spell // It counts only if the style casts a spell.
}

// A Rating describes one attack on a monster.
type Rating struct {
	// MaxHit is the most that one attack can deal: all its hits, after effects and the monster's reductions.
	MaxHit   int
	Accuracy float64
	// DPS is the mean damage per second. It ignores overkill.
	DPS                     float64
	AttackRoll, DefenceRoll int
	MeanDamage              float64
	Ticks                   int // It is the game ticks between attacks.
	// Effects names what changed the figures, beyond levels, bonuses and prayers.
	Effects []string
}

// Rate rates a loadout, whether or not the player could wear it.
func Rate(player Player, loadout Loadout, monster *Monster) Rating {
	f := newFight(&player, monster, loadout)
	var effects []string
	f.effects = &effects
	rating := f.rate(f.sum(loadout))
	rating.Effects = effects
	return rating
}

// SecondsToKill returns how long a loadout takes to deal the monster's hitpoints, or 0 if it deals no damage. It rates
// each hundredth of the fight apart, because ruby bolts deal less as the monster weakens. It ignores overkill.
func SecondsToKill(player Player, loadout Loadout, monster *Monster) (seconds float64) {
	const parts = 100
	weakened := *monster
	for part := range parts {
		weakened.Hitpoints = monster.Hitpoints - monster.Hitpoints*part/parts
		if dps := Rate(player, loadout, &weakened).DPS; dps > 0 {
			seconds += float64(monster.Hitpoints) / parts / dps
		}
	}
	return seconds
}

// totals is what a loadout's items add up to, for one style.
type totals struct {
	attack, strength int
	traits           traits
}

func (t totals) plus(other totals) totals {
	return totals{t.attack + other.attack, t.strength + other.strength, t.traits | other.traits}
}

// A bonusRule selects the bonuses that count for an attack.
type bonusRule struct {
	attackType    AttackType
	meleeStrength bool // It is true for melee, and for the atlatl.
	firesAmmo     bool
	ancientSpell  bool
}

// of returns what an item adds.
func (r bonusRule) of(item *Item) totals {
	t := totals{item.Attack[r.attackType], item.RangedStrength, item.traits}
	if r.attackType == RangedAttack && item.Slot == Ammo && !r.firesAmmo {
		t = totals{}
	}
	if r.attackType == RangedAttack && r.firesAmmo && item.traits.hasAny(chargedQuiver) {
		t.attack, t.strength = t.attack+10, t.strength+1
	}
	switch {
	case r.meleeStrength:
		t.strength = item.Strength
	case r.attackType == MagicAttack:
		t.strength = item.MagicStrength
		if r.ancientSpell {
			t.strength += item.traits.weigh(virtus, 30)
		}
	}
	return t
}

// A fight holds all that decides a rating except the armour, so that a search can rate much armour quickly.
type fight struct {
	*Player
	bonusRule
	monster *Monster
	weapon  *Item
	stance  Stance
	class   Class
	spell   *Spell // It is nil unless a spell is cast.
	prayer  Prayer

	defenceRoll int
	baseHit     int // It is the max hit of the spell or powered staff, before bonuses.
	undead      bool
	onTask      bool
	immune      bool
	unloaded    bool // It is true if the weapon lacks its ammunition.

	// effects collects the names of the effects applied. It is nil during a search.
	effects *[]string
}

var bareHands = &Item{Slot: Weapon, Category: "Unarmed"}

func newFight(player *Player, monster *Monster, l Loadout) fight {
	f := fight{Player: player, monster: monster, weapon: cmp.Or(l.Gear[Weapon], bareHands), stance: l.Style.Stance, class: l.Style.Type.Class()}
	if f.class == Magic {
		level := player.Levels.Magic + player.Boosts.Magic
		if l.Style.CastsSpell() && l.Spell != nil {
			f.spell, f.baseHit = l.Spell, l.Spell.baseHit(level)
		} else {
			f.baseHit, _ = poweredHit(f.weapon, level)
		}
	}
	f.bonusRule = bonusRule{
		attackType:    l.Style.Type,
		meleeStrength: f.class == Melee || f.class == Ranged && f.weapon.kind == atlatl,
		firesAmmo:     f.weapon.Fires(l.Gear[Ammo]),
		ancientSpell:  f.spell != nil && f.spell.Book == "ancient",
	}
	f.prayer = player.combinedPrayer(f.class)
	f.defenceRoll = monster.defenceRoll(l.Style.Type, f.weapon.Category)
	f.undead, f.onTask = monster.is("undead"), player.OnTask && monster.SlayerMonster
	f.unloaded = f.weapon.NeedsAmmo() && !f.firesAmmo && f.spell == nil
	f.immune = monster.immuneTo(f.class, f.weapon.Category) || monster.is("leafy") && !f.cutsLeaves(l.Gear[Ammo]) ||
		monster.is("vampyre3") && !hasAnyPrefix(f.weapon.baseName, vyreWeapons...)
	return f
}

// vyreWeapons gives the starts of the names of the only weapons that harm the strongest vampyres, such as Vyrewatch.
var vyreWeapons = []string{"Ivandis flail", "Blisterwood ", "Hallowed flail", "Sunspear"}

// cutsLeaves reports whether the attack can harm a turoth or kurask.
func (f *fight) cutsLeaves(ammo *Item) bool {
	switch f.class {
	case Melee:
		return f.weapon.kind == leafBladed
	case Ranged:
		return f.firesAmmo && ammo.traits.hasAny(broadAmmo)
	}
	return f.spell != nil && f.spell.Name == magicDart
}

// sum adds up a loadout's items.
func (f *fight) sum(l Loadout) (t totals) {
	for _, item := range l.Gear {
		if item == nil || item.Slot == Shield && f.weapon.TwoHanded {
			continue
		}
		t = t.plus(f.of(item))
		f.noteIf(item.traits.hasAny(virtus) && f.ancientSpell, "Virtus robes")
		f.noteIf(item.traits.hasAny(chargedQuiver) && f.firesAmmo && f.class == Ranged, "Dizana's quiver")
	}
	if l.Dart != nil && f.class == Ranged && f.weapon.IsBlowpipe() {
		t.strength += l.Dart.RangedStrength
	}
	return t
}

// noteIf records an effect if it applies, and reports whether it does.
func (f *fight) noteIf(applies bool, effect string) bool {
	if applies && f.effects != nil {
		*f.effects = lists.AppendOnce(*f.effects, effect)
	}
	return applies
}

// rate rates the attack. For the same traits, more attack or strength never lowers the DPS; the search relies on that.
func (f *fight) rate(t totals) Rating {
	r := Rating{DefenceRoll: f.defenceRoll, Ticks: f.ticks()}
	if f.noteIf(f.unloaded, "No damage: the weapon has no ammunition that it can fire") {
		r.Accuracy = hitChance(0, r.DefenceRoll)
		return r
	}
	var own rolls
	switch f.class {
	case Melee:
		own = f.meleeRolls(t)
	case Ranged:
		own = f.rangedRolls(t)
	default:
		own = f.magicRolls(t)
	}
	r.AttackRoll, r.Accuracy = own.attack, hitChance(own.attack, r.DefenceRoll)
	if f.noteIf(f.weapon.kind == fang && f.attackType == Stab, "Osmumten's fang: accuracy is rolled twice") {
		r.Accuracy = fangHitChance(own.attack, r.DefenceRoll)
	}
	if f.noteIf(f.immune, "No damage: the monster is immune to this attack") {
		return r
	}
	dealt := f.damage(max(own.maxHit, 0), r.Accuracy, t.traits)
	ticks := float64(r.Ticks)
	if f.noteIf(f.class == Melee && f.weapon.kind == macuahuitl && t.traits.hasAll(bloodMoonSet), "Blood moon set") {
		ticks -= r.Accuracy/3 + 2*r.Accuracy*r.Accuracy/9
	}
	r.MaxHit, r.MeanDamage, r.DPS = dealt.most, dealt.mean, dealt.mean/(ticks*tickSeconds)
	return r
}

func (f *fight) ticks() int {
	if f.spell != nil {
		if f.noteIf(f.weapon.kind == harmonisedStaff && f.spell.Book == "standard" && f.stance != ManualCast, "Harmonised nightmare staff") {
			return 4
		}
		return 5
	}
	ticks := f.weapon.Speed
	if ticks <= 0 {
		ticks = 4
	}
	if f.stance == Rapid {
		ticks--
	}
	return max(ticks, 1)
}

// hitChance returns the chance that an attack roll beats a defence roll.
func hitChance(attack, defence int) float64 {
	if attack < 0 {
		attack = min(attack+2, 0)
	}
	if defence < 0 {
		defence = min(defence+2, 0)
	}
	a, d := float64(attack), float64(defence)
	switch {
	case a < 0 && d < 0:
		a, d = -d, -a
	case a < 0:
		return 0
	case d < 0:
		return 1 - 1/((1-d)*(a+1))
	}
	if a > d {
		return 1 - (d+2)/(2*(a+1))
	}
	return a / (2 * (d + 1))
}

// fangHitChance is hitChance for Osmumten's fang on stab. Its formula covers no negative roll.
func fangHitChance(attack, defence int) float64 {
	a, d := float64(attack), float64(defence)
	switch {
	case a < 0 || d < 0:
		return hitChance(attack, defence)
	case a > d:
		return 1 - (d+2)*(2*d+3)/(6*(a+1)*(a+1))
	}
	return a * (4*a + 5) / (6 * (a + 1) * (d + 1))
}
