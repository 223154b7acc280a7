package lookup

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
)

// monsterNicknames gives a monster's name by the Key of its nickname.
var monsterNicknames = map[string]string{
	"bandos": "General Graardor", "graardor": "General Graardor", "kree": "Kree'arra", "armadyl": "Kree'arra",
	"zilyana": "Commander Zilyana", "sara": "Commander Zilyana", "kril": "K'ril Tsutsaroth", "zammy": "K'ril Tsutsaroth",
	"cerb": "Cerberus", "corp": "Corporeal Beast", "duke": "Duke Sucellus", "huey": "The Hueycoatl", "jad": "TzTok-Jad",
	"kbd": "King Black Dragon", "kq": "Kalphite Queen", "mole": "Giant Mole", "muspah": "Phantom Muspah", "sire": "Abyssal Sire",
	"thermy": "Thermonuclear smoke devil", "vork": "Vorkath", "zuk": "TzKal-Zuk", "td": "Tormented Demon",
}

// MonsterNickname returns the name that a nickname stands for, or "".
func MonsterNickname(query string) string { return monsterNicknames[Key(query)] }

// ExpandMonster spells out a monster's nickname, or the shortened words of its name.
func ExpandMonster(query string) string {
	if name := MonsterNickname(query); name != "" {
		return name
	}
	return Expand(Words(query), shortWords)
}

// usualVersions lists the names that the wiki gives the version of a monster that players mostly fight.
var usualVersions = []string{"Post-quest", "Normal", "Regular", "Standard", "Serpentine", "Delve 1", "Upstairs"}

// specialVersions lists words that mark a stronger or rarer version.
var specialVersions = []string{"Catacombs", "Wilderness", "Alpha", "Awakened", "Hard mode", "Challenge Mode", "Entry mode", "Deadman", "Temple Trekking"}

// VersionRank orders the versions of a monster. The usual one has the lowest rank.
func VersionRank(monster, version string) int {
	if version == "" || version == monster {
		return -1
	}
	if i := slices.IndexFunc(usualVersions, func(usual string) bool { return strings.HasPrefix(version, usual) }); i >= 0 {
		return i
	}
	if slices.ContainsFunc(specialVersions, func(special string) bool { return strings.Contains(version, special) }) {
		return len(usualVersions) + 1
	}
	return len(usualVersions)
}

// FindVersion returns the index of the first of a monster's versions that query can mean.
func FindVersion(monster string, versions []string, query string) (int, error) {
	if i := slices.Index(versions, query); i >= 0 {
		return i, nil
	}
	var index Index[string]
	for _, version := range versions {
		index.Add(version, version)
	}
	if found := index.Find(query); len(found) == 1 {
		return slices.Index(versions, found[0]), nil
	}
	named := slices.DeleteFunc(slices.Clone(versions), func(version string) bool { return version == "" })
	if len(named) == 0 {
		return 0, proto.Errorf(proto.NotFound, "%s has only one version, so leave version out", monster)
	}
	return 0, proto.Errorf(proto.NotFound, "%q is not one version of %s; it has: %s", query, monster, strings.Join(named, "; "))
}

// taskMonsters lists, by the Key of a Slayer task, the monsters that count for it without bearing its name. For a
// task that no monster is named after, the first is the usual one.
var taskMonsters = map[string][]string{
	"aberrantspectres":    {"Deviant spectre"},
	"abyssaldemons":       {"Abyssal Sire"},
	"araxytes":            {"Araxxor"},
	"aviansies":           {"Kree'arra"},
	"bears":               {"Grizzly bear", "Callisto", "Artio"},
	"blackdemons":         {"Demonic gorilla", "Skotizo"},
	"bluedragons":         {"Vorkath"},
	"cavekraken":          {"Kraken"},
	"cavekrakenboss":      {"Kraken"},
	"dagannoth":           {"Dagannoth Rex", "Dagannoth Prime", "Dagannoth Supreme"},
	"dagannothkings":      {"Dagannoth Rex", "Dagannoth Prime", "Dagannoth Supreme"},
	"elves":               {"Iorwerth Warrior", "Elf Warrior", "Iorwerth Archer", "Elf Archer"},
	"fossilislandwyverns": {"Spitting Wyvern", "Taloned Wyvern", "Long-tailed Wyvern", "Ancient Wyvern"},
	"gargoyles":           {"Dusk", "Dawn"},
	"greaterdemons":       {"K'ril Tsutsaroth", "Skotizo", "Tormented Demon"},
	"grotesqueguardians":  {"Dusk", "Dawn"},
	"hellhounds":          {"Cerberus"},
	"kalphite":            {"Kalphite Worker", "Kalphite Soldier", "Kalphite Guardian", "Kalphite Queen"},
	"kalphites":           {"Kalphite Worker", "Kalphite Soldier", "Kalphite Guardian", "Kalphite Queen"},
	"mutatedzygomites":    {"Zygomite", "Ancient Zygomite"},
	"scorpions":           {"Scorpia"},
	"skeletons":           {"Vet'ion", "Calvar'ion"},
	"spiders":             {"Sarachnis", "Venenatis", "Spindel", "Araxxor"},
	"spiritualcreatures":  {"Spiritual warrior", "Spiritual ranger", "Spiritual mage"},
	"trolls":              {"Mountain troll"},
	"tzhaar":              {"TzHaar-Ket", "TzHaar-Xil", "TzHaar-Mej", "TzTok-Jad"},
	"vampyres":            {"Feral Vampyre", "Vyrewatch", "Vyrewatch Sentinel"},
	"zombies":             {"Vorkath"},
}

// singulars returns the names that a plural could have been made from.
func singulars(plural string) []string {
	names := []string{plural}
	for _, ending := range [][2]string{{"s", ""}, {"es", ""}, {"ies", "y"}, {"ves", "f"}, {"men", "man"}} {
		if stem, cut := strings.CutSuffix(plural, ending[0]); cut {
			names = append(names, stem+ending[1])
		}
	}
	return names
}

// TaskMonsters returns names that the monster of a Slayer task could have, the likeliest first.
func TaskMonsters(task string) []string {
	task = strings.TrimPrefix(strings.ToLower(task), "the ") // A boss task is named "The Giant Mole".
	return slices.Concat(singulars(task), taskMonsters[Key(task)])
}

// CountsForTask reports whether a monster is known to count for a Slayer task. One whose name ends in the task's does,
// as a "Brutal black dragon" counts for "Black dragons".
func CountsForTask(monster, task string) bool {
	plain, _, _ := strings.Cut(monster, " (")
	name := " " + strings.Join(Words(plain), " ")
	return task != "" && slices.ContainsFunc(TaskMonsters(task), func(wanted string) bool {
		return strings.HasSuffix(name, " "+strings.Join(Words(wanted), " "))
	})
}
