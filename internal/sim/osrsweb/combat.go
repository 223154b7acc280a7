package osrsweb

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

var combatFiles = []string{"equipment.json", "equipment_aliases.json", "monsters.json", "spells.json"}

// SetCombatFile replaces one of the calculator's four files, such as "monsters.json".
func (s *Server) SetCombatFile(name string, body []byte) { s.change(func() { s.combat[name] = body }) }

// UseRealCombatData replaces the made-up equipment, monsters and spells with the recordings in dir, the osrs folder of
// the real game data.
func (s *Server) UseRealCombatData(dir string) error {
	for _, name := range combatFiles {
		body, err := os.ReadFile(filepath.Join(dir, "combat", name))
		if err != nil {
			return err
		}
		s.SetCombatFile(name, body)
	}
	return nil
}

func (s *Server) serveCombat(w http.ResponseWriter, r *http.Request) {
	body, found := s.combat[strings.TrimPrefix(r.URL.Path, combatPath)]
	if !found {
		page(w, http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // This fails only if the client has gone.
}

// toJSON encodes the simulator's own data, which cannot fail.
func toJSON(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

type object = map[string]any

// A sampleGear is a piece of equipment. Attack holds stab, slash, crush, magic and ranged, and strength holds melee,
// ranged and magic.
type sampleGear struct {
	id                            int
	name, version, slot, category string
	speed                         int
	attack                        [5]int
	strength                      [3]int
	// price is 0 for an untradeable item, or for one that SampleItems already lists.
	price int64
}

// sampleEquipment has the game's ids and names, with made-up figures.
var sampleEquipment = []sampleGear{
	{4151, "Abyssal whip", "", "weapon", "Whip", 4, [5]int{0, 80, 0, 0, 0}, [3]int{80}, 0},
	{1333, "Rune scimitar", "", "weapon", "Slash Sword", 4, [5]int{5, 45, 0, 0, 0}, [3]int{45}, 0},
	{4587, "Dragon scimitar", "", "weapon", "Slash Sword", 4, [5]int{10, 65, 0, 0, 0}, [3]int{65}, 0},
	{20000, "Dragon scimitar (or)", "", "weapon", "Slash Sword", 4, [5]int{10, 65, 0, 0, 0}, [3]int{65}, 0},
	{4718, "Dharok's greataxe", "Undamaged", "weapon", "2h Sword", 7, [5]int{0, 100, 95, 0, 0}, [3]int{105}, 0},
	{11889, "Zamorakian hasta", "", "weapon", "Spear", 4, [5]int{85, 65, 65, 0, 0}, [3]int{75}, 4_000_000},
	{22978, "Dragon hunter lance", "", "weapon", "Spear", 4, [5]int{85, 65, 65, 0, 0}, [3]int{70}, 48_000_000},
	{9185, "Rune crossbow", "", "weapon", "Crossbow", 6, [5]int{4: 90}, [3]int{}, 9_000},
	{21902, "Dragon crossbow", "", "weapon", "Crossbow", 6, [5]int{4: 95}, [3]int{}, 900_000},
	{20997, "Twisted bow", "", "weapon", "Bow", 6, [5]int{4: 70}, [3]int{1: 20}, 0},
	{12926, "Toxic blowpipe", "Charged", "weapon", "Thrown", 3, [5]int{4: 30}, [3]int{1: 20}, 0},
	{12924, "Toxic blowpipe", "Empty", "weapon", "Thrown", 3, [5]int{4: 30}, [3]int{1: 20}, 9_500_000},
	{811, "Rune dart", "Unpoisoned", "weapon", "Thrown", 3, [5]int{}, [3]int{1: 25}, 200},
	{1387, "Staff of fire", "", "weapon", "Staff", 5, [5]int{0, 0, 10, 10, 0}, [3]int{5}, 900},
	{11907, "Trident of the seas", "Partially charged", "weapon", "Powered Staff", 4, [5]int{3: 15}, [3]int{}, 0},
	{9144, "Runite bolts", "Unpoisoned", "ammo", "", 0, [5]int{}, [3]int{1: 115}, 60},
	{9243, "Diamond bolts (e)", "", "ammo", "", 0, [5]int{}, [3]int{1: 105}, 180},
	{892, "Rune arrow", "Unpoisoned", "ammo", "", 0, [5]int{}, [3]int{1: 50}, 45},
	{10828, "Helm of neitiznot", "", "head", "", 0, [5]int{}, [3]int{3}, 50_000},
	{11865, "Slayer helmet (i)", "", "head", "", 0, [5]int{3: 3, 4: 3}, [3]int{}, 0},
	{6570, "Fire cape", "Normal", "cape", "", 0, [5]int{1, 1, 1, 1, 1}, [3]int{4}, 0},
	{10499, "Ava's accumulator", "", "cape", "", 0, [5]int{4: 4}, [3]int{}, 0},
	{1704, "Amulet of glory", "Uncharged", "neck", "", 0, [5]int{10, 10, 10, 10, 10}, [3]int{6}, 12_000},
	{19553, "Amulet of torture", "", "neck", "", 0, [5]int{15, 15, 15, 0, 0}, [3]int{10}, 17_000_000},
	{12018, "Salve amulet(ei)", "", "neck", "", 0, [5]int{}, [3]int{}, 0},
	{10551, "Fighter torso", "Normal", "body", "", 0, [5]int{}, [3]int{4}, 0},
	{2503, "Black d'hide body", "", "body", "", 0, [5]int{3: -15, 4: 30}, [3]int{}, 7_000},
	{2497, "Black d'hide chaps", "", "legs", "", 0, [5]int{3: -10, 4: 17}, [3]int{}, 4_000},
	{11834, "Bandos tassets", "", "legs", "", 0, [5]int{3: -20, 4: -5}, [3]int{2}, 15_000_000},
	{12954, "Dragon defender", "Normal", "shield", "", 0, [5]int{25, 24, 23, -3, -2}, [3]int{6}, 0},
	{7462, "Barrows gloves", "", "hands", "", 0, [5]int{12, 12, 12, 6, 12}, [3]int{12}, 0},
	{11840, "Dragon boots", "", "feet", "", 0, [5]int{}, [3]int{4}, 150_000},
	{6737, "Berserker ring", "", "ring", "", 0, [5]int{}, [3]int{4}, 3_500_000},
	{6733, "Archers ring", "", "ring", "", 0, [5]int{4: 4}, [3]int{}, 2_500_000},
}

func (g sampleGear) row() object {
	return object{
		"id": g.id, "name": g.name, "version": g.version, "slot": g.slot, "category": g.category, "speed": g.speed, "image": g.name + ".png",
		"isTwoHanded": g.category == "Bow" || g.category == "2h Sword" || g.name == "Toxic blowpipe",
		"bonuses":     object{"str": g.strength[0], "ranged_str": g.strength[1], "magic_str": g.strength[2], "prayer": nil},
		"offensive":   object{"stab": g.attack[0], "slash": g.attack[1], "crush": g.attack[2], "magic": g.attack[3], "ranged": g.attack[4]},
		"defensive":   object{"stab": 0, "slash": 0, "crush": 0, "magic": 0, "ranged": 0},
	}
}

// sampleMonster returns a monster's row. Levels holds hitpoints, Defence and Magic, and defence holds stab, slash,
// crush, magic and ranged.
func sampleMonster(id int, name, version string, levels [3]int, defence [5]int, attributes ...string) object {
	return object{
		"id": id, "name": name, "version": version, "level": 100, "size": 3, "speed": 4, "style": nil, "max_hit": "30 (Magic)", "image": name + ".png",
		"skills":    object{"hp": levels[0], "def": levels[1], "magic": levels[2], "atk": 1, "ranged": 1, "str": 1},
		"offensive": object{"magic": 0},
		"defensive": object{
			"stab": defence[0], "slash": defence[1], "crush": defence[2], "magic": defence[3],
			"light": defence[4], "standard": defence[4], "heavy": defence[4], "flat_armour": 0,
		},
		"attributes": append([]string{}, attributes...), "immunities": object{"burn": nil}, "is_slayer_monster": true, "weakness": nil,
	}
}

func sampleCombatFiles() map[string][]byte {
	var equipment []object
	for _, gear := range sampleEquipment {
		equipment = append(equipment, gear.row())
	}
	monsters := []object{
		sampleMonster(8058, "Vorkath", "Dragon Slayer II", [3]int{450, 160, 150}, [5]int{65, 125, 125, 200, 80}, "dragon", "undead"),
		sampleMonster(8059, "Vorkath", "Post-quest", [3]int{750, 210, 150}, [5]int{25, 110, 110, 240, 25}, "dragon", "undead"),
		sampleMonster(2042, "Zulrah", "Serpentine", [3]int{500, 300, 300}, [5]int{0, 0, 0, -45, 50}),
		sampleMonster(415, "Abyssal demon", "Standard", [3]int{150, 135, 1}, [5]int{20, 20, 20, 0, 20}, "demon"),
		sampleMonster(955, "Kalphite Worker", "", [3]int{40, 20, 1}, [5]int{5, 5, 0, 10, 10}, "kalphite"),
	}
	spell := func(name string, maxHit int, book string, element any) object {
		return object{"name": name, "max_hit": maxHit, "spellbook": book, "element": element, "image": name + ".png"}
	}
	return map[string][]byte{
		"equipment.json":         toJSON(equipment),
		"equipment_aliases.json": toJSON(map[int]int{20000: 4587}),
		"monsters.json":          toJSON(monsters),
		"spells.json": toJSON([]object{
			spell("Wind Wave", 17, "standard", "air"), spell("Fire Wave", 20, "standard", "fire"), spell("Ice Barrage", 30, "ancient", nil),
		}),
	}
}

// SampleGoods returns prices for the sample equipment, drops and recipes, to be listed beside [SampleItems].
func SampleGoods() []Item {
	items := []Item{
		{ID: 12934, Name: "Zulrah's scales", High: 160, Low: 150}, {ID: 12922, Name: "Tanzanite fang", High: 9_400_000, Low: 9_300_000},
		{ID: 22124, Name: "Superior dragon bones", High: 18_500, Low: 18_000},
		{ID: 257, Name: "Ranarr weed", High: 6_000, Low: 5_900}, {ID: 99, Name: "Ranarr potion (unf)", High: 6_200, Low: 6_100},
		{ID: 231, Name: "Snape grass", High: 300, Low: 280}, {ID: 227, Name: "Vial of water", High: 5, Low: 4},
	}
	for _, gear := range sampleEquipment {
		if name := gear.name; gear.price > 0 {
			if gear.version == "Empty" {
				name += " (empty)"
			}
			items = append(items, Item{ID: gear.id, Name: name, Members: true, High: gear.price, Low: gear.price * 98 / 100})
		}
	}
	return items
}
