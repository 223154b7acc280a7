package osrs

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Folder is RuneLite's folder. Its methods write the files as RuneLite and the two exporters do.
type Folder string

// ProfilePath is the profile file's place in a Folder.
const ProfilePath = "profiles2/$rsprofile--1.properties"

// Profile is one account in one game mode, as the profile file has it.
type Profile struct {
	Hash int64
	Type string // Type is the game mode, such as STANDARD or DEMONIC_PACTS_LEAGUE.
	Name string
	// Values holds the other settings by group and name, such as "killcount.zulrah".
	Values map[string]string
}

// SetLoot sets the Loot Tracker's total for a monster. Drops are pairs of an id and a quantity.
func (p Profile) SetLoot(monster string, kills int, first, last time.Time, drops ...int64) {
	total := encode(object{"type": "NPC", "name": monster, "kills": kills, "first": first.UnixMilli(), "last": last.UnixMilli(), "drops": drops})
	p.Values["loottracker.drops_NPC_"+monster] = string(total)
}

var (
	valueEscapes = strings.NewReplacer(`\`, `\\`, ":", `\:`, "=", `\=`, "#", `\#`, "!", `\!`)
	keyEscapes   = strings.NewReplacer(" ", `\ `)
)

// SaveProfiles replaces the profile file.
func (f Folder) SaveProfiles(profiles ...Profile) error {
	var text strings.Builder
	fmt.Fprintf(&text, "#RuneLite configuration\n#%s\n", time.Now().Format(time.UnixDate))
	for _, p := range profiles {
		values := map[string]string{"rsprofile.accountHash": strconv.FormatInt(p.Hash, 10), "rsprofile.type": p.Type, "rsprofile.displayName": p.Name}
		maps.Copy(values, p.Values)
		id := fmt.Sprintf("%.4s%04x", p.Type, uint16(p.Hash))
		for _, key := range slices.Sorted(maps.Keys(values)) {
			group, name, _ := strings.Cut(key, ".")
			fmt.Fprintf(&text, "%s.rsprofile.%s.%s=%s\n", group, id, keyEscapes.Replace(valueEscapes.Replace(name)), valueEscapes.Replace(values[key]))
		}
	}
	return f.Write(ProfilePath, []byte(text.String()))
}

// Write replaces a file by renaming another over it. The file gets the exact time, which the system's coarser clock
// would not give it.
func (f Folder) Write(name string, data []byte) error {
	path, now := filepath.Join(string(f), name), time.Now()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".tmp", data, 0o600); err != nil {
		return err
	}
	if err := os.Chtimes(path+".tmp", now, now); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}

// Login is a player on a world at one moment.
type Login struct {
	*Player
	World      int
	WorldTypes []string
	At         time.Time
	// BankSeenAt is zero if the bank is unknown, and before At if the bank is from an earlier
	// login.
	BankSeenAt time.Time
}

func exportedItems(items []Item) []object {
	list := []object{}
	for slot, item := range items {
		list = append(list, object{"slot": slot, "id": item.ID, "name": item.Name, "quantity": item.Qty})
	}
	return list
}

// ExportData writes Account Data Exporter's snapshot, which does not have the world's types.
func (f Folder) ExportData(l Login) error {
	levels, offers, quests := object{}, []object{}, []object{}
	for skill, xp := range l.XP {
		levels[skill] = object{"level": LevelAt(xp), "boostedLevel": LevelAt(xp), "xp": xp}
	}
	for _, o := range l.Offers {
		offers = append(offers, object{
			"slot": o.Slot, "state": o.State, "itemId": o.Item.ID, "itemName": o.Item.Name, "listedPrice": o.Price,
			"totalQuantity": o.Item.Qty, "completedQuantity": o.Completed, "spent": o.Price * o.Completed,
		})
	}
	for _, name := range slices.Sorted(maps.Keys(l.Quests)) {
		quests = append(quests, object{"name": name, "state": l.Quests[name]})
	}
	bank := object{"loaded": false, "items": []object{}}
	if !l.BankSeenAt.IsZero() {
		bank = object{"loaded": true, "fromCache": l.BankSeenAt.Before(l.At), "lastSeenTimestamp": l.BankSeenAt.UnixMilli(), "items": exportedItems(l.Bank)}
	}
	snapshot := object{
		"schemaVersion": "1.0.3", "timestamp": l.At.UnixMilli(), "rsn": l.Name, "world": l.World, "gameState": "LOGGED_IN",
		"combatLevel": combatLevel(l.Player), "accountTypeName": strings.ToLower(l.AccountType), "exportDirectory": string(f),
		"skills": levels, "bank": bank, "quests": object{"entries": quests, "questPoints": l.QuestPoints},
		"inventory":     object{"loaded": true, "lastSeenTimestamp": l.At.UnixMilli(), "items": exportedItems(l.Inventory)},
		"grandExchange": object{"loaded": true, "offers": offers},
	}
	if err := f.Write("account-data-exporter/"+l.Name+".json", encode(snapshot)); err != nil {
		return err
	}
	return f.Write("account-data-exporter/latest.json", encode(snapshot))
}

func (l Login) exportHeader(at time.Time) object {
	return object{"exported_at": at.Format(time.RFC3339Nano), "plugin_version": "0.6.0", "session_id": "one-run", "reason": "stat_changed"}
}

// ExportCharacter writes Character Export's character.json.
func (f Folder) ExportCharacter(l Login) error {
	stats := object{}
	for skill, xp := range l.XP {
		stats[skill] = object{"real_level": LevelAt(xp), "boosted_level": LevelAt(xp), "experience": xp}
	}
	file := l.exportHeader(l.At)
	file["account_name"], file["world"], file["world_types"], file["stats"] = l.Name, l.World, append([]string{"MEMBERS"}, l.WorldTypes...), stats
	return f.Write("character-exporter/"+l.Name+"/character.json", encode(file))
}

// ExportBank writes Character Export's bank.json.
func (f Folder) ExportBank(l Login) error {
	file := l.exportHeader(l.BankSeenAt)
	file["items"] = exportedItems(l.Bank)
	return f.Write("character-exporter/"+l.Name+"/bank.json", encode(file))
}
