package game

import (
	"context"
	"regexp"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/snbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

var (
	listReply   = regexp.MustCompile(`(?s)^There are (\d{1,9})(?:/| of a max (?:of )?)(\d{1,9}) players online:\s*(.*)$`)
	nameAndUUID = regexp.MustCompile(`^(\S+) \(([0-9a-f-]{36})\)$`)
	// tagMessage matches one of several messages that are joined with nothing between
	// them, each about a string or an array.
	tagMessage = regexp.MustCompile(`(?s)(.*?)` + entityDataMark + `("[^"]*"|'[^']*'|\[I;[-\d, ]*\])`)
)

// Players lists who is online.
type Players struct {
	Online int      `json:"online"`
	Max    int      `json:"max"`
	Names  []string `json:"names"`
	// UUIDs maps each name to its UUID. It is empty if the server is too old to list them.
	UUIDs map[string]string `json:"-"`
}

// Players returns the account names of all who are online.
func (s Server) Players(ctx context.Context) (Players, error) {
	players, cut, err := s.list(ctx, "list uuids", "list") // Old servers list no UUIDs.
	if err != nil || !cut {
		return players, err
	}
	// The list was truncated, which only Paper does. The names are read from each player's data
	// instead, where Bukkit keeps the account name.
	names, err := s.tagOfEachPlayer(ctx, players.Online, "bukkit.lastKnownName")
	if err != nil {
		return Players{}, err
	}
	uuids, err := s.uuids(ctx, names)
	if err != nil {
		return Players{}, err
	}
	players.Online, players.Names, players.UUIDs = len(names), []string{}, uuids
	for _, name := range names {
		players.Names = append(players.Names, name.value.Text)
	}
	return players, nil
}

// DisplayNames returns the names that chat shows for the online players, in the order of Players.
func (s Server) DisplayNames(ctx context.Context) ([]string, error) {
	players, cut, err := s.list(ctx, "list")
	if err != nil || !cut {
		return players.Names, err
	}
	tags, err := s.tagOfEachPlayer(ctx, players.Online, "Dimension")
	var displays []string
	for _, tag := range tags {
		displays = append(displays, tag.display)
	}
	return displays, err
}

// list sends the first of the list commands that the server knows. cut reports that Paper
// truncated the names.
func (s Server) list(ctx context.Context, queries ...string) (players Players, cut bool, err error) {
	groups, err := s.queryFirst(ctx, listReply, queries...)
	if err != nil {
		return Players{}, false, err
	}
	players = Players{Online: int(parseDigits(groups[0])), Max: int(parseDigits(groups[1])), Names: []string{}, UUIDs: map[string]string{}}
	for name := range strings.SplitSeq(groups[2], ", ") {
		if match := nameAndUUID.FindStringSubmatch(name); match != nil {
			name = match[1]
			players.UUIDs[name] = match[2]
		}
		if name != "" {
			players.Names = append(players.Names, name)
		}
	}
	return players, isTruncated(groups[2]), nil
}

// playerTag is one tag of one player, with the display name that the game printed before it.
type playerTag struct {
	display string
	value   snbt.Value
}

// tagOfEachPlayer returns the tag at path, a string or an int array, of each online player.
// The game sends one short message for each player, which Paper truncates only if a display
// name has many colours. That is an error, so that no player is left out unnoticed.
func (s Server) tagOfEachPlayer(ctx context.Context, expected int, path string) ([]playerTag, error) {
	query := "execute as @a run data get entity @s " + path
	reply, err := s.Run(ctx, query)
	if err != nil {
		return nil, err
	}
	if reply == "" || tagMessage.ReplaceAllString(reply, "") != "" {
		return nil, Unrecognised(query, reply)
	}
	var tags []playerTag
	matches := tagMessage.FindAllStringSubmatch(reply, -1)
	for _, match := range matches {
		value, err := snbt.Parse(match[2])
		// A truncated message ends in dots, and is matched as part of the next display name. Without
		// dots, an unexpected count means only that someone has joined or left.
		if err != nil || len(matches) != expected && strings.Contains(match[1], "...") {
			return nil, Unrecognised(query, reply)
		}
		tags = append(tags, playerTag{strings.TrimSpace(match[1]), value})
	}
	return tags, nil
}

// uuids returns the UUID of each account in names. One query gives all UUIDs by display name.
// A player whose display name is missing or not unique gets a query of their own.
func (s Server) uuids(ctx context.Context, names []playerTag) (map[string]string, error) {
	shown := map[string][]string{}
	// An error is ignored, because the loop below then asks about each player separately.
	tags, _ := s.tagOfEachPlayer(ctx, len(names), "UUID")
	for _, tag := range tags {
		shown[tag.display] = append(shown[tag.display], formatUUID(tag.value))
	}
	uuids := map[string]string{}
	for _, name := range names {
		account := name.value.Text
		if found := shown[name.display]; len(found) == 1 {
			uuids[account] = found[0]
			continue
		}
		err := s.playerData(ctx, account, "UUID", func(value snbt.Value) bool {
			uuids[account] = formatUUID(value)
			return uuids[account] != ""
		})
		if err != nil && !isOutOfReach(err) {
			return nil, err
		}
	}
	return uuids, nil
}

// formatUUID writes the game's four ints as a UUID. Any other tag gives "".
func formatUUID(tag snbt.Value) string {
	var ints []int64
	for _, item := range tag.Items {
		if word, ok := item.Number(); ok {
			ints = append(ints, int64(word))
		}
	}
	if len(ints) != 4 {
		return ""
	}
	return world.FormatUUID([4]int64(ints))
}
