package combat

import "strings"

// rolls holds an attack roll, and the max hit before the effects that change each rolled value.
type rolls struct {
	attack, maxHit int
}

// scale multiplies both figures by a fraction.
func (r *rolls) scale(numerator, denominator int) {
	r.attack, r.maxHit = r.attack*numerator/denominator, r.maxHit*numerator/denominator
}

func addPercent(value, percent int) int { return value + value*percent/100 }

// prayedStrength applies a strength prayer. The weakest ones add a level even where 5% is less than one.
func (f *fight) prayedStrength(level int) int {
	if f.prayer.strength == 5 && level <= 20 {
		return level + 1
	}
	return addPercent(level, f.prayer.strength)
}

// stanceBonus returns what the stance adds to a level, given the stance that favours that level.
func (f *fight) stanceBonus(favouring Stance) int {
	switch f.stance {
	case favouring:
		return 11
	case Controlled:
		return 9
	}
	return 8
}

func baseRolls(accuracyLevel, strengthLevel int, t totals) rolls {
	return rolls{accuracyLevel * (t.attack + 64), (strengthLevel*(t.strength+64) + 320) / 640}
}

func (f *fight) wearsVoid(t traits) bool {
	return f.noteIf(t.hasAll(voidArmour|voidHelms[f.class]), "Void set")
}

func (f *fight) wearsSalve(t, amulets traits) bool {
	return f.noteIf(f.undead && t.hasAny(amulets), "Salve amulet")
}

func (f *fight) wearsMask(t, masks traits) bool {
	return f.noteIf(f.onTask && t.hasAny(masks), "Slayer helmet or black mask")
}

func (f *fight) wieldsAgainst(kind weaponKind, attribute string) bool {
	return f.noteIf(f.weapon.kind == kind && f.monster.is(attribute), f.weapon.baseName)
}

func (f *fight) wieldsInWilderness() bool {
	return f.noteIf(f.weapon.kind == wildernessWeapon && f.InWilderness, "Wilderness weapon")
}

// demonbane returns the percent that a demonbane effect adds against this monster.
func (f *fight) demonbane(percent int) int {
	percent = percent * f.monster.demonbanePercent() / 100
	f.noteIf(percent > 0, "Demonbane")
	return percent
}

// meleeSalveOrMask returns the fraction by which a salve amulet or, failing that, a mask scales melee.
func (f *fight) meleeSalveOrMask(t traits) (numerator, denominator int) {
	switch {
	case f.wearsSalve(t, salveEnchanted|salveEnchantedImbued):
		return 6, 5
	case f.wearsSalve(t, anySalve), f.wearsMask(t, mask):
		return 7, 6
	}
	return 1, 1
}

func (f *fight) meleeRolls(t totals) rolls {
	accuracy := addPercent(f.Levels.Attack+f.Boosts.Attack, f.prayer.accuracy) + f.stanceBonus(Accurate)
	strength := f.prayedStrength(f.Levels.Strength+f.Boosts.Strength) + f.stanceBonus(Aggressive)
	if f.wearsVoid(t.traits) {
		accuracy, strength = accuracy*11/10, strength*11/10
	}
	base := baseRolls(accuracy, strength, t)
	r := base
	r.scale(f.meleeSalveOrMask(t.traits))

	// A weapon has one kind, so the order of these cases does not matter.
	switch kind := f.weapon.kind; {
	case kind == arclight:
		r.scale(100+f.demonbane(70), 100)
	case kind == silverlight:
		r.scale(100+f.demonbane(60), 100)
	case kind == burningClaws:
		r.scale(100+f.demonbane(5), 100)
	case f.noteIf(kind == obsidianWeapon && t.traits.hasAll(obsidianSet), "Obsidian set"):
		r.attack, r.maxHit = r.attack+base.attack/10, r.maxHit+base.maxHit/10
	case f.wieldsAgainst(dragonLance, "dragon"):
		r.scale(6, 5)
	case f.wieldsAgainst(keris, "kalphite"):
		r = f.kerisRolls(r)
	case f.weapon.Category != "Bow" && !strings.Contains(f.weapon.baseName, "sceptre") && f.wieldsInWilderness():
		r.scale(3, 2)
	case f.weapon.baseName == "Leaf-bladed battleaxe" && f.wieldsAgainst(leafBladed, "leafy"):
		r.maxHit = r.maxHit * 47 / 40
	case f.noteIf(kind == colossalBlade, "Colossal blade"):
		r.maxHit += min(2*f.monster.Size, 10)
	}
	if f.noteIf(f.attackType == Crush && t.traits.hasAny(inquisitorSet), "Inquisitor's armour") {
		r.scale(200+t.traits.weigh(inquisitorHelm, 1)+t.traits.weigh(inquisitorBody, 2)+t.traits.weigh(inquisitorLegs, 2), 200)
	}
	return r
}

func (f *fight) kerisRolls(r rolls) rolls {
	switch f.weapon.baseName {
	case "Keris partisan of breaching":
		r.scale(133, 100)
	case "Keris partisan of amascut":
		r.maxHit = r.maxHit * 115 / 100
	default:
		r.maxHit = r.maxHit * 133 / 100
	}
	return r
}

func (f *fight) rangedRolls(t totals) rolls {
	r := f.rangedBaseRolls(t)
	if f.noteIf(f.weapon.kind == crystalBow && t.traits.hasAny(crystalSet), "Crystal armour") {
		n := t.traits.weigh(crystalHelm, 1) + t.traits.weigh(crystalLegs, 2) + t.traits.weigh(crystalBody, 3)
		r.attack, r.maxHit = r.attack*(20+n)/20, r.maxHit*(40+n)/40
	}

	// The weapon's gains are in percent, and apply last.
	var attackGain, hitGain int
	switch {
	case f.wieldsInWilderness():
		attackGain, hitGain = 50, 50
	case f.wieldsAgainst(dragonCrossbow, "dragon"):
		attackGain, hitGain = 30, 25
	case f.weapon.kind == scorchingBow:
		attackGain = f.demonbane(30)
		hitGain = attackGain
	}

	before := r.maxHit
	switch {
	case f.wearsSalve(t.traits, salveEnchantedImbued):
		r.scale(6, 5)
	case f.wearsSalve(t.traits, salveImbued):
		r.scale(7, 6)
	case f.wearsMask(t.traits, maskImbued):
		// The weapon's gain in damage is added to the mask's, where it would otherwise multiply it.
		if f.weapon.kind == scorchingBow && hitGain > 0 {
			hitGain = 30
		}
		r.attack, r.maxHit, hitGain = r.attack*23/20, r.maxHit*(115+hitGain)/100, 0
	}
	if f.meleeStrength {
		numerator, denominator := f.meleeSalveOrMask(t.traits)
		r.maxHit = before * numerator / denominator
	}
	if f.noteIf(f.weapon.kind == twistedBow, "Twisted bow") {
		r.attack, r.maxHit = r.attack*f.twistedPercent(140, 10)/100, r.maxHit*f.twistedPercent(250, 14)/100
	}
	return rolls{addPercent(r.attack, attackGain), addPercent(r.maxHit, hitGain)}
}

func (f *fight) rangedBaseRolls(t totals) rolls {
	level := f.Levels.Ranged + f.Boosts.Ranged
	accuracy := addPercent(level, f.prayer.accuracy) + f.stanceBonus(Accurate)
	if f.noteIf(f.meleeStrength, "Eclipse atlatl: damage comes from Strength") {
		level = f.Levels.Strength + f.Boosts.Strength
	}
	strength := f.prayedStrength(level) + f.stanceBonus(Accurate)
	if f.wearsVoid(t.traits) {
		accuracy = accuracy * 11 / 10
		if f.noteIf(t.traits.hasAll(eliteVoid), "Elite void") {
			strength = strength * 9 / 8
		} else {
			strength = strength * 11 / 10
		}
	}
	return baseRolls(accuracy, strength, t)
}

// twistedPercent returns the Twisted bow's scale, which grows with the monster's magic up to most.
func (f *fight) twistedPercent(most, factor int) int {
	limit := 250
	if f.monster.is("xerician") {
		limit = 350
	}
	magic := min(max(f.monster.MagicLevel, f.monster.MagicAttack), limit)
	distance := 3*magic/10 - 10*factor
	return min(max(most+(3*magic-factor)/100-distance*distance/100, 0), most)
}

func (f *fight) magicRolls(t totals) rolls {
	if f.noteIf(f.weapon.kind == shadow && f.spell == nil, "Tumeken's shadow: the gear's magic bonuses are tripled") {
		t.attack, t.strength = 3*t.attack, min(3*t.strength, 1000)
	}
	level := addPercent(f.Levels.Magic+f.Boosts.Magic, f.prayer.accuracy) + max(f.stanceBonus(Accurate), 9)
	if f.wearsVoid(t.traits) {
		level = level * 29 / 20
		if f.noteIf(t.traits.hasAll(eliteVoid), "Elite void") {
			t.strength += 50
		}
	}
	base := rolls{level * (t.attack + 64), f.baseHit}

	percent, masked := 0, false
	switch {
	case f.wearsSalve(t.traits, salveEnchantedImbued):
		percent = 20
	case f.wearsSalve(t.traits, salveImbued):
		percent = 15
	default:
		masked = f.wearsMask(t.traits, maskImbued)
	}
	if f.noteIf(f.weapon.kind == smokeStaff && f.spell != nil && f.spell.Book == "standard", f.weapon.baseName) {
		percent += 10
	}
	r := rolls{addPercent(base.attack, percent), base.maxHit + base.maxHit*(t.strength+f.prayer.magicStrength+10*percent)/1000}

	// The mask scales damage before the wand does, and accuracy after it.
	if masked {
		r.maxHit = r.maxHit * 23 / 20
	}
	if f.wieldsAgainst(dragonWand, "dragon") {
		r.attack, r.maxHit = r.attack*7/4, r.maxHit*7/5
	}
	if masked {
		r.attack = r.attack * 23 / 20
	}
	if f.spell != nil && f.spell.isDemonbane() {
		gain := 20
		if f.weapon.kind == purgingStaff {
			gain = 40
		}
		r.attack = addPercent(r.attack, f.demonbane(gain))
	}
	if strings.Contains(f.weapon.baseName, "sceptre") && f.wieldsInWilderness() {
		r.scale(3, 2)
	}
	if f.spell == nil || f.spell.Element == "" {
		return r
	}
	if f.noteIf(f.spell.Element == f.monster.Weakness, "Elemental weakness") {
		r.attack += base.attack * f.monster.WeaknessPercent / 100
		r.maxHit += base.maxHit * f.monster.WeaknessPercent / 100
	}
	if f.noteIf(t.traits.hasAny(tomes[f.spell.Element]), "Elemental tome") {
		r.maxHit = r.maxHit * 11 / 10
	}
	return r
}
