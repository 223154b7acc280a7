package world

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/textfile"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// maxUserCache caps the size of usercache.json. Vanilla keeps only 1,000 names in it, but
// Paper keeps more.
const maxUserCache = 32 << 20

// PlayerFolders lists the folders of players' files: that of 26.1 and later, then the older one.
// A player's file is in the first that has one.
var PlayerFolders = []string{"players/data", "playerdata"}

var uuidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// IsUUID reports whether text is a UUID as the names of players' files have it.
func IsUUID(text string) bool { return uuidPattern.MatchString(text) }

// A Player is someone who has played in the world, online or not, as last saved.
type Player struct {
	UUID string
	// Name is empty if the server has forgotten it.
	Name      string
	Dimension string // Dimension is in the form that DimensionID returns.
	Pos       Pos
	// DataVersion is that of the player's last visit, since a file keeps its form until then.
	DataVersion int
	Data        nbt.Compound
	// Saved is when the game wrote the file.
	Saved time.Time
}

// A GlobalPos is a block in a dimension.
type GlobalPos struct {
	Dimension string `json:"dimension"`
	Position  Pos    `json:"position"`
}

// globalPosOf reads a compound of a dimension and a pos. It returns nil if there is none.
func globalPosOf(tag nbt.Value) *GlobalPos {
	if tag.Get("pos").Len() != 3 {
		return nil
	}
	return &GlobalPos{cmp.Or(tag.Get("dimension").Text(), Overworld), PosOf(tag.Get("pos"))}
}

// LastDeath returns where the player last died, which the game keeps from 1.19, or nil.
func (p Player) LastDeath() *GlobalPos { return globalPosOf(p.Data.Get("LastDeathLocation")) }

// Respawn returns the player's bed or respawn anchor, or nil if they respawn at the world's spawn.
func (p Player) Respawn() *GlobalPos {
	if !p.Data.Get("SpawnX").Exists() {
		return globalPosOf(p.Data.Get("respawn")) // This is the form from 1.21.5.
	}
	axis := func(name string) int { return int(p.Data.Get(name).Int()) }
	return &GlobalPos{cmp.Or(p.Data.Get("SpawnDimension").Text(), Overworld), Pos{axis("SpawnX"), axis("SpawnY"), axis("SpawnZ")}}
}

// Vehicle returns what the player rides. The game saves it with its rider and not in a chunk.
func (p Player) Vehicle() (Entity, bool) {
	return entityOf(p.Data.Get("RootVehicle").Get("Entity"), p.DataVersion)
}

// Players calls visit for each player's file, in the order of their UUIDs. Names
// come from the usercache.json in serverDir, or if that is empty, beside the world.
// A file that cannot be read is reported as damage, and one of an unknown form is an ErrNewer.
func (w *World) Players(ctx context.Context, serverDir string, visit func(Player)) (damage Damage, err error) {
	accounts, err := w.Accounts(serverDir)
	for _, account := range accounts {
		switch player, err := w.readPlayer(account, account.file); {
		case ctx.Err() != nil || errors.Is(err, ErrNewer):
			return Damage{}, cmp.Or(ctx.Err(), err)
		case err != nil:
			damage.Add(DamagedFile(account.file, err))
		default:
			visit(player)
		}
	}
	return damage, err
}

// An Account is a player who has a file in the world.
type Account struct {
	UUID string
	// Name is empty if the server's lists, such as usercache.json, do not have it.
	Name string
	// Saved is when the game last wrote the player's file, which it does as they leave.
	Saved time.Time

	file string
}

// Accounts lists the players in the order of their UUIDs, without reading their files.
// serverDir is as for Players.
func (w *World) Accounts(serverDir string) ([]Account, error) {
	names, accounts := w.Names(serverDir), map[string]Account{}
	for _, folder := range slices.Backward(PlayerFolders) {
		entries, err := listFolder(filepath.Join(w.dir, folder))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			// This leaves out backups (.dat_old), and the temporary file of a save.
			if uuid, isData := strings.CutSuffix(entry.Name(), ".dat"); isData && IsUUID(uuid) {
				file := folder + "/" + entry.Name()
				accounts[uuid] = Account{UUID: uuid, Name: names[uuid], Saved: w.modified(file), file: file}
			}
		}
	}
	return slices.SortedFunc(maps.Values(accounts), func(a, b Account) int { return strings.Compare(a.UUID, b.UUID) }), nil
}

// FindAccount returns the account of a name or a UUID, or an error with the code NotFound. A name
// can pass to another account, so it takes the one that played last. serverDir is as for Players.
func (w *World) FindAccount(serverDir, player string) (Account, error) {
	accounts, err := w.Accounts(serverDir)
	if err != nil {
		return Account{}, err
	}
	account, ok := FindAccount(accounts, player)
	if !ok {
		return Account{}, proto.Errorf(proto.NotFound, "The server knows no player %.40q. list_players has the names, and the UUIDs, which work here too.", player)
	}
	return account, nil
}

// FindAccount returns the account that has a name or a UUID, in any letter case. A name can pass to
// another account, so it takes the one that played last.
func FindAccount(accounts []Account, player string) (found Account, ok bool) {
	for _, account := range accounts {
		matches := player != "" && (strings.EqualFold(account.Name, player) || strings.EqualFold(account.UUID, player))
		if matches && (!ok || account.Saved.After(found.Saved)) {
			found, ok = account, true
		}
	}
	return found, ok
}

// Player reads an account's file.
func (w *World) Player(account Account) (Player, error) { return w.readAccount(account, account.file) }

// PreviousSave reads the copy that the game keeps of an account's file from the save before the last.
func (w *World) PreviousSave(account Account) (Player, error) {
	return w.readAccount(account, account.file+"_old")
}

func (w *World) readAccount(account Account, file string) (Player, error) {
	player, err := w.readPlayer(account, file)
	if err != nil && !errors.Is(err, ErrNewer) {
		err = fmt.Errorf("The player's file %s cannot be read: %s", file, describe(err))
	}
	return player, err
}

// readPlayer reads one of an account's files. After an error the player has only a UUID and a name.
func (w *World) readPlayer(account Account, file string) (Player, error) {
	player := Player{UUID: account.UUID, Name: account.Name}
	opened, err := os.Open(filepath.Join(w.dir, file))
	if err != nil {
		return player, err
	}
	defer opened.Close()
	info, err := opened.Stat() // The game replaces the file as it saves, so only this time belongs to the data.
	if err != nil {
		return player, err
	}
	data, err := nbt.Read(opened)
	if err != nil {
		return player, err
	}
	version := int(data.Get("DataVersion").Int())
	if data.Get("Pos").Len() != 3 || data.Get("Inventory").Kind() != nbt.KindList {
		return player, SchemaError("The file "+file, version, errors.New("it lacks a player's position or inventory"))
	}
	if err := cmp.Or(checkItems(data.Get("Inventory")), checkItems(data.Get("EnderItems"))); err != nil {
		return player, SchemaError("The file "+file, version, err)
	}
	dimension := data.Get("Dimension").Text()
	if dimension == "" { // Before 1.16 the dimension is a number.
		dimension, _ = DimensionID(fmt.Sprint("DIM", data.Get("Dimension").Int())) // Every number is valid.
	}
	name := cmp.Or(account.Name, data.Get("bukkit").Get("lastKnownName").Text())
	return Player{UUID: account.UUID, Name: name, Dimension: dimension, Pos: PosOf(data.Get("Pos")), DataVersion: version, Data: data, Saved: info.ModTime()}, nil
}

// nameFiles are the server's lists of names and UUIDs. usercache.json is the most recent, so it
// comes last, but it forgets a player after a month.
var nameFiles = []string{"banned-players.json", "whitelist.json", "ops.json", "usercache.json"}

// Names maps UUIDs to names, from the lists in serverDir, or if that is empty, beside the world.
// It leaves out a file that cannot be read, since the game rebuilds its cache as players join
// and a UUID still tells who is meant.
func (w *World) Names(serverDir string) map[string]string {
	serverDir = cmp.Or(serverDir, filepath.Dir(w.dir))
	names := map[string]string{}
	for _, file := range nameFiles {
		var entries []struct{ Name, UUID string }
		if text, err := textfile.Read(filepath.Join(serverDir, file), maxUserCache); err == nil {
			_ = json.Unmarshal([]byte(text), &entries)
		}
		// The most recent name is first in the file, so it is applied last.
		for _, entry := range slices.Backward(entries) {
			names[strings.ToLower(entry.UUID)] = entry.Name
		}
	}
	return names
}
