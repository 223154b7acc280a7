package combat

import "strings"

// damage is the mean and the maximum damage of a hit or an attack.
type damage struct {
	mean float64
	most int
}

// and returns the damage of two hits together.
func (d damage) and(other damage) damage { return damage{d.mean + other.mean, d.most + other.most} }

// or returns the damage when other replaces d with some chance.
func (d damage) or(other damage, chance float64) damage {
	return damage{d.mean*(1-chance) + other.mean*chance, max(d.most, other.most)}
}

// landing returns the damage of a hit that lands with some chance.
func (d damage) landing(chance float64) damage { return damage{d.mean * chance, d.most} }

// A hitRule turns a rolled value into the damage that the monster takes.
type hitRule struct {
	// These are the attacker's effects, which come first.
	scale, extra int // scale is in ten-thousandths.
	least        int

	// These are the monster's reductions.
	halved, rerollsOver50, kraken bool
	armour                        int
}

// roll returns the damage of a hit that lands, and is uniform from low to high.
func (h hitRule) roll(low, high int) damage {
	var d damage
	for rolled := low; rolled <= high; rolled++ {
		value := max(rolled*h.scale/10000+h.extra, h.least)
		if h.halved {
			value /= 2
		}
		if h.kraken && value > 0 {
			value = max(value/7, 1)
		}
		if h.rerollsOver50 && value > 50 {
			d.mean, d.most = d.mean+47.5-float64(h.armour), max(d.most, 50-h.armour) // It becomes 45 to 50.
			continue
		}
		value = max(value-h.armour, 0)
		d.mean, d.most = d.mean+float64(value), max(d.most, value)
	}
	d.mean /= float64(high - low + 1)
	return d
}

// plainHit returns the rule for a hit with no effect of the attacker's.
func (f *fight) plainHit() hitRule {
	h := hitRule{scale: 10000, least: 1}
	if f.class == Magic && (f.baseHit == 0 || f.spell != nil && f.spell.MaxHit == 0) {
		h.least = 0
	}
	switch f.monster.Name {
	case "Corporeal Beast":
		h.halved = f.noteIf(f.class != Magic && !f.piercesCorporealBeast(), "The Corporeal Beast halves this weapon's hits")
	case "Zulrah":
		h.rerollsOver50 = f.noteIf(true, "Zulrah turns a hit over 50 into 45 to 50")
	case "Kraken", "Cave kraken":
		h.kraken = f.noteIf(f.class == Ranged, "Krakens take a seventh of ranged damage")
	}
	if f.noteIf(f.class != Magic && f.monster.Defence.FlatArmour != 0, "Flat armour") {
		h.armour = f.monster.Defence.FlatArmour
	}
	return h
}

func (f *fight) piercesCorporealBeast() bool {
	name := f.weapon.baseName
	spear := strings.Contains(name, "spear") && name != "Blue moon spear" // That one is a staff.
	return f.attackType == Stab && (spear || f.weapon.kind == fang || strings.Contains(name, "halberd"))
}

// damage returns what one attack deals, misses included.
func (f *fight) damage(maxHit int, accuracy float64, t traits) damage {
	h := f.plainHit()
	switch f.class {
	case Melee:
		return f.meleeDamage(h, maxHit, accuracy, t)
	case Ranged:
		return f.rangedDamage(h, maxHit, accuracy, t)
	}
	hit := h.roll(0, maxHit)
	if f.noteIf(f.weapon.kind == sanguinesti && f.spell == nil, "Sanguinesti staff: a fifth of hits deal 8 more") {
		h.extra = 8
		hit = hit.or(h.roll(0, maxHit), 0.2)
	}
	return hit.landing(accuracy)
}

func (f *fight) meleeDamage(h hitRule, maxHit int, accuracy float64, t traits) damage {
	switch kind := f.weapon.kind; {
	case f.noteIf(kind == fang, "Osmumten's fang: hits are 15% to 85% of the max"):
		trim := maxHit * 3 / 20
		return h.roll(trim, maxHit-trim).landing(accuracy)
	case f.noteIf(kind == scythe, "Scythe: one hit for each tile of the monster's size, up to three"):
		var hits damage
		for i := range min(max(f.monster.Size, 1), 3) {
			hits = hits.and(h.roll(0, maxHit>>i))
		}
		return hits.landing(accuracy)
	case f.noteIf(kind == twoHits, "Two hits"):
		return h.roll(0, maxHit/2).and(h.roll(0, maxHit-maxHit/2)).landing(accuracy)
	case f.noteIf(kind == macuahuitl, "Two hits, the second only if the first lands"):
		return h.roll(0, maxHit/2).and(h.roll(0, maxHit-maxHit/2).landing(accuracy)).landing(accuracy)
	case f.noteIf(kind == veracFlail && t.hasAll(veracSet), "Verac's set"):
		return h.roll(0, maxHit).landing(accuracy).or(h.roll(1, maxHit+1), 0.25)
	case f.wieldsAgainst(keris, "kalphite"):
		tripled := h
		tripled.scale *= 3
		return h.roll(0, maxHit).or(tripled.roll(0, maxHit), 1.0/51).landing(accuracy)
	case f.noteIf(kind == dharokAxe && t.hasAll(dharokSet), "Dharok's set"):
		h.scale += max(-f.Boosts.Hitpoints, 0) * f.Levels.Hitpoints
	case f.noteIf(kind == obsidianWeapon && t.hasAny(berserkerNecklace), "Berserker necklace"):
		h.scale = 12000
	}
	return h.roll(0, maxHit).landing(accuracy)
}

// rangedDamage adds the effect of enchanted bolts, which replaces the attack even if that would have missed.
func (f *fight) rangedDamage(h hitRule, maxHit int, accuracy float64, t traits) damage {
	ordinary := h.roll(0, maxHit).landing(accuracy)
	if !t.hasAny(rubyBolts | diamondBolts) {
		return ordinary
	}
	often, diamondPercent, rubyPercent := 1.0, 115, 20
	if f.noteIf(f.KandarinDiary, "Kandarin hard diary") {
		often = 1.1
	}
	if f.noteIf(f.weapon.kind == zaryteCrossbow, "Zaryte crossbow") {
		diamondPercent, rubyPercent = 126, 22
	}
	if f.noteIf(t.hasAny(diamondBolts), "Diamond bolts") {
		return ordinary.or(h.roll(0, maxHit*diamondPercent/100), 0.1*often)
	}
	f.noteIf(true, "Ruby bolts, at the monster's full health; they deal less as it weakens")
	hit := min(f.monster.Hitpoints, 500) * rubyPercent / 100
	h.least, h.halved = 0, false
	return ordinary.or(h.roll(hit, hit), 0.06*often)
}
