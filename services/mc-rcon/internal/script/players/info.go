package players

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/privacy"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog/deathlog"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

func init() { toolbox.Register("player_info", withoutHostDetails(runPlayerInfo)) }

type infoArgs struct {
	Player string `json:"player"`
	Slot   string `json:"slot"`
}

type infoResult struct {
	Player string `json:"player"`
	UUID   string `json:"uuid,omitempty"`
	Online bool   `json:"online"`
	// SavedAt is set if the answer is from the player's file.
	SavedAt time.Time `json:"saved_at,omitzero"`
	game.Place
	Health     float64          `json:"health"`
	Food       int              `json:"food"`
	Level      int              `json:"level"`
	GameMode   string           `json:"game_mode,omitempty"`
	Respawn    *world.GlobalPos `json:"respawn,omitempty"`
	LastDeath  *deathlog.Death  `json:"last_death,omitempty"`
	Inventory  []game.Item      `json:"inventory"`
	EnderChest []game.Item      `json:"ender_chest"`
	toolbox.Notes
}

var gameModes = map[int64]string{0: "survival", 1: "creative", 2: "adventure", 3: "spectator"}

func runPlayerInfo(ctx context.Context, env *toolbox.Env, args infoArgs) (*infoResult, error) {
	args.Player = strings.TrimSpace(args.Player)
	if err := env.Privacy.Check(env, proto.Read, privacy.OfPlayer(env.Who(), args.Player)); err != nil {
		return nil, err
	}
	if _, err := game.Target(args.Player); err != nil && !world.IsUUID(strings.ToLower(args.Player)) {
		return nil, err
	}
	info, err := findPlayer(ctx, env, args.Player)
	if err != nil {
		return nil, err
	}
	info.addRecordedDeath(env.Paths.Data)
	if info.LastDeath != nil && info.LastDeath.InventoryAt.IsZero() {
		info.AddNote("What they had at their last death is not known. history with kind=death says when and how they died.")
	}
	if args.Slot != "" {
		info.keepSlot(args.Slot)
	}
	info.fit()
	return info, nil
}

// findPlayer asks the server about a player who is online, and reads the file of any other.
func findPlayer(ctx context.Context, env *toolbox.Env, player string) (*infoResult, error) {
	online, asking := whoIsOnline(ctx, env)
	for _, name := range online.Names {
		if strings.EqualFold(name, player) || strings.EqualFold(online.UUIDs[name], player) {
			// A player who leaves meanwhile is not found, and their file has just been written.
			if info, err := askServer(ctx, env.Command, name, online.UUIDs[name]); proto.CodeOf(err) != proto.NotFound {
				return info, err
			}
		}
	}
	w, err := env.World()
	if err != nil && asking == nil {
		return nil, proto.Errorf(proto.NotFound, "%s is not online, and the world's files cannot be read. Set MC_DIR or WORLD_DIR to ask about offline players.", player)
	} else if err != nil {
		return nil, asking
	}
	everyone, err := openDirectory(env, w)
	if err != nil {
		return nil, err
	}
	account, err := everyone.find(ctx, player)
	if proto.CodeOf(err) == proto.NotFound && asking == nil {
		return nil, proto.Errorf(proto.NotFound, "%s is not online. %w", player, err)
	} else if err != nil {
		return nil, err
	}
	saved, err := w.Player(account)
	notes := toolbox.Notes{Note: offlineNote(asking)}
	if err != nil {
		previous, alsoErr := w.PreviousSave(account)
		if alsoErr != nil || errors.Is(err, world.ErrNewer) {
			return nil, err
		}
		saved = previous
		notes.AddNote("The player's file is damaged, so this is the save before it, which the game will also fall back on.")
	}
	info := describeSaved(saved)
	info.Player, info.Notes = label(account), notes
	return info, nil
}

func askServer(ctx context.Context, server game.Server, name, uuid string) (info *infoResult, err error) {
	info = &infoResult{Player: name, UUID: uuid, Online: true}
	if info.Place, err = server.Locate(ctx, name); err != nil {
		return nil, err
	}
	if info.Health, err = server.Health(ctx, name); err != nil {
		return nil, err
	}
	if info.Inventory, err = server.Inventory(ctx, name); err != nil {
		return nil, err
	}
	if info.EnderChest, err = server.EnderChest(ctx, name); err != nil {
		return nil, err
	}
	tags, err := server.Tags(ctx, name, "foodLevel", "XpLevel", "playerGameType", "LastDeathLocation", "respawn", "SpawnX")
	if err == nil && tags.Get("SpawnX").Exists() {
		var rest nbt.Compound
		rest, err = server.Tags(ctx, name, "SpawnY", "SpawnZ", "SpawnDimension")
		tags = append(tags, rest...)
	}
	info.readState(world.Player{Data: tags})
	return info, err
}

func describeSaved(player world.Player) *infoResult {
	items := func(described []item.Description) []game.Item {
		all := []game.Item{}
		for _, description := range described {
			all = append(all, game.Item{Description: description})
		}
		return all
	}
	pos := player.Data.Get("Pos")
	info := &infoResult{
		UUID:       player.UUID,
		SavedAt:    player.Saved.Truncate(time.Millisecond),
		Place:      game.Place{Position: game.Position{X: pos.Index(0).Float(), Y: pos.Index(1).Float(), Z: pos.Index(2).Float()}, Dimension: player.Dimension},
		Health:     player.Data.Get("Health").Float(),
		Inventory:  items(item.DescribeInventory(player.Data)),
		EnderChest: items(item.DescribeEnderChest(player.Data)),
	}
	info.readState(player)
	return info
}

// readState reads the tags that have the same form from the server and from the file.
func (info *infoResult) readState(player world.Player) {
	info.Food, info.Level = int(player.Data.Get("foodLevel").Int()), int(player.Data.Get("XpLevel").Int())
	info.GameMode, info.Respawn = gameModes[player.Data.Get("playerGameType").Int()], player.Respawn()
	if place := player.LastDeath(); place != nil {
		info.LastDeath = &deathlog.Death{GlobalPos: place}
	}
}

// addRecordedDeath adds what Waygate learnt as the player last died, unless the game knows of a later death.
func (info *infoResult) addRecordedDeath(dataDir string) {
	deaths, err := deathlog.Read(dataDir)
	if err != nil {
		info.AddNote("Waygate's record of deaths cannot be read, so last_death has no time or inventory.")
	}
	for _, recorded := range slices.Backward(deaths) {
		if !strings.EqualFold(recorded.Player, info.Player) {
			continue
		}
		recorded.Player = ""
		switch kept := info.LastDeath; {
		case kept == nil, !info.Online && recorded.At.After(info.SavedAt):
			info.LastDeath = &recorded
		case recorded.GlobalPos == nil || *recorded.GlobalPos == *kept.GlobalPos:
			recorded.GlobalPos = kept.GlobalPos
			info.LastDeath = &recorded
		}
		return
	}
}

// keepSlot leaves only the items in one slot, or in one kind of slot such as "hotbar".
func (info *infoResult) keepSlot(slot string) {
	other := func(stack item.Description) bool {
		return !strings.HasPrefix(stack.Slot+".", strings.ToLower(slot)+".")
	}
	for _, list := range []*[]game.Item{&info.Inventory, &info.EnderChest} {
		*list = slices.DeleteFunc(*list, func(stack game.Item) bool { return other(stack.Description) })
	}
	if info.LastDeath != nil {
		info.LastDeath.Inventory = slices.DeleteFunc(info.LastDeath.Inventory, other)
	}
}

// fit shrinks the result to wire.MaxResultBytes. It first leaves out SNBT, and then the contents of
// the fullest containers.
func (info *infoResult) fit() {
	const roomForNote = 300
	if wire.Size(info) <= wire.MaxResultBytes {
		return
	}
	var stacks []*item.Description
	for _, list := range [][]game.Item{info.Inventory, info.EnderChest} {
		for i := range list {
			list[i].Data, list[i].DataOmitted = "", list[i].DataOmitted || list[i].Data != ""
			stacks = append(stacks, &list[i].Description)
		}
	}
	for i := 0; info.LastDeath != nil && i < len(info.LastDeath.Inventory); i++ {
		stacks = append(stacks, &info.LastDeath.Inventory[i])
	}
	slices.SortStableFunc(stacks, func(a, b *item.Description) int { return cmp.Compare(len(b.Contents), len(a.Contents)) })
	excess := wire.Size(info) + roomForNote - wire.MaxResultBytes
	if excess > 0 {
		info.AddNote("There was no room for the contents of the items marked contents_omitted. Pass slot to see one of them.")
	}
	for _, stack := range stacks {
		if excess > 0 && len(stack.Contents) > 0 {
			excess -= wire.Size(stack)
			stack.Contents, stack.ContentsOmitted = nil, true
			excess += wire.Size(stack)
		}
	}
}
