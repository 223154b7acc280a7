package combat

import (
	"regexp"
	"slices"
	"strings"
)

// The data lists every item that has ever had combat bonuses. These patterns match the ones that exist only in a
// minigame, a quest, a league or Deadman, or no longer at all.
var (
	elsewhereNames = regexp.MustCompile(`(?i)\((bh|deadman[^)]*|beta|historical|basic|attuned|perfected|nz|the gauntlet|soul wars|castle wars|` +
		`last man standing|wilderness wars[^)]*|unobtainable[^)]*|off-hand|wrapped)\)|calamity|^(corrupted (\w+ \(|(scythe|twisted|tumeken|voidwaker|dragon|armadyl|dark|volatile))|` +
		`starter |(vesta|statius|morrigan|zuriel|koriff|maoma|saika)'s |crystal (bow|shield) \(i\))`)
	elsewhereItems = []string{
		"Barbed arrow", "Blunt arrow", "Bullet arrow", "Field arrow",
		"Dawnbringer", "Crystal blessing", "Devil's element", "Drygore blowpipe", "Fang of the hound", "Gloves of the damned",
		"Infernal tecpatl", "King's barrage", "Lithic sceptre", "Nature's recurve", "Nature's reprisal", "Shadowflame quadrant",
		"The dogsword", "Thunder khopesh", "Thousand-dragon ward", "Sunlight spear", "Sunlit bracers", "Amulet of the monarchs",
		"Emperor ring", "Sage's axe", "V's helm", "Helmet of the moon",
	}
	elsewhereVersions = []string{"Deadman Mode", "Last Man Standing", "Minigame", "Tutorial"}
)

// inMainGame reports whether the item can be taken to any fight in the main game.
func (i *Item) inMainGame() bool {
	return !elsewhereNames.MatchString(i.Name) && !slices.Contains(elsewhereItems, i.baseName) && !slices.Contains(elsewhereVersions, i.Version)
}

// Depleted reports whether the item must be charged or repaired before it works.
func (i *Item) Depleted() bool {
	switch i.Version {
	case "Broken", "Mangled", "0", "Inactive", "Empty":
		return true
	case "Uncharged":
		return i.Category == "Powered Staff" || hasAnyPrefix(i.baseName, "Craw's bow", "Webweaver bow")
	}
	return false
}

// isRatBane reports whether the weapon is one of those that attack only rats.
func isRatBane(weapon *Item) bool {
	return hasAnyPrefix(weapon.baseName, "Bone mace", "Bone shortbow", "Bone staff")
}

// lacksAmmoRule reports whether the weapon is a bow that is newer than the table of ammunition.
func lacksAmmoRule(weapon *Item) bool {
	makesItsOwn := weapon.kind == crystalBow || hasAnyPrefix(weapon.baseName, "Craw's bow", "Webweaver bow", "Crystal bow", "Corrupted bow", "Starter bow")
	return strings.HasSuffix(strings.ToLower(weapon.Category), "bow") && !weapon.NeedsAmmo() && !makesItsOwn
}

// UsableOn reports whether advice may offer the item against a monster: it could raise damage, it works as it is, and
// it belongs to the main game.
func (i *Item) UsableOn(monster *Monster) bool {
	return i.affectsDamage() && !i.Depleted() && !lacksAmmoRule(i) && (!isRatBane(i) || monster.is("rat")) && i.inMainGame()
}
