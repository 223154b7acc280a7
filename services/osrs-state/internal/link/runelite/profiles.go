package runelite

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/magiconair/properties"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// profilePath is stock RuneLite's file of per-account settings, within its folder.
const profilePath = "profiles2/$rsprofile--1.properties"

// groups lists the groups that have a key which Waygate reads. Lines of other groups are not even parsed.
var groups = []string{
	"rsprofile", "killcount", "personalbest", "slayer", "timetracking", "geoffer", "grandexchange", "loottracker", "itemCharge", "questhelper",
}

// settings holds one profile's values, by group and then by name. It lives only while the file is being converted.
type settings map[string]map[string]string

// number returns a value as a whole number, or nil.
func (s settings) number(group, name string) *whole {
	if n, ok := parseWhole(s[group][name]); ok {
		return &n
	}
	return nil
}

// numberOrZero returns a value as a whole number, or 0.
func (s settings) numberOrZero(group, name string) whole {
	n, _ := parseWhole(s[group][name])
	return n
}

// parseSettings splits the profile file into the settings of each profile, by the profile's key.
func parseSettings(text string) (map[string]settings, error) {
	var known []byte
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if group, _, ok := strings.Cut(strings.TrimLeft(line, " \t"), ".rsprofile."); ok && slices.Contains(groups, group) {
			known = append(append(known, line...), '\n')
		}
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes(known)
	if err != nil {
		return nil, errors.New("it is half written, or is not a properties file") // The library's error could quote a value.
	}
	all := map[string]settings{}
	for key, value := range parsed.Map() {
		group, rest, _ := strings.Cut(key, ".rsprofile.")
		id, name, _ := strings.Cut(rest, ".")
		if all[id] == nil {
			all[id] = settings{}
		}
		if all[id][group] == nil {
			all[id][group] = map[string]string{}
		}
		all[id][group][name] = strings.TrimSpace(value)
	}
	return all, nil
}

// profile is one account in one game mode.
type profile struct {
	plugin.Identity        // The name is empty if the file has none, and the mode if the event is over.
	login           string // It is a digest of the account hash, which the account's profiles share.
	character       string // It is a digest of the account hash and the type.
	kind            string // It is RuneLite's type, such as STANDARD.
	slayer          *slayerTotals
	parts           []part
	unreadable      []string // These are the groups with a value that could not be read.

	active  time.Time // It is the last time that the profile is known to have been played.
	touched time.Time // It is the later of active and when the profile appeared in the file.
}

// digest returns a short text that stands for some values, and from which they cannot be read.
func digest(values ...string) string {
	sum := sha256.Sum256([]byte("waygate/" + strings.Join(values, "/")))
	return hex.EncodeToString(sum[:12])
}

// profilesOf converts the profiles that have an account hash and a type.
func profilesOf(all map[string]settings) (profiles []*profile) {
	for _, id := range slices.Sorted(maps.Keys(all)) {
		s := all[id]
		hash, err := strconv.ParseInt(s["rsprofile"]["accountHash"], 10, 64)
		kind := s["rsprofile"]["type"]
		if err != nil || hash == -1 || kind == "" { // RuneLite's hash is -1 while nobody is logged in.
			continue
		}
		login := digest(strconv.FormatInt(hash, 10))
		p := &profile{login: login, character: digest(login, kind), kind: kind}
		if name := displayName(s["rsprofile"]["displayName"]); foldName(name) != "" {
			p.Name = name
		}
		p.Mode = modeOf(kind)
		p.convert(s)
		profiles = append(profiles, p)
	}
	return profiles
}

func displayName(name string) string { return strings.ReplaceAll(name, "\u00a0", " ") }

// foldName returns the form in which names are compared, or "" for text that is no player's name.
func foldName(name string) string {
	folded, _ := plugin.FoldName(name)
	return folded
}

const (
	seasonal = "seasonal"
	// lastKnownLeague was the type of every seasonal world in August 2026. A league that is not listed here is later.
	lastKnownLeague = "DEMONIC_PACTS_LEAGUE"
)

var finishedEvents = []string{
	"TRAILBLAZER_LEAGUE", "SHATTERED_RELICS_LEAGUE", "TRAILBLAZER_RELOADED_LEAGUE", "RAGING_ECHOES_LEAGUE", "DEADMAN_REBORN", "GRID_MASTER",
}

// modeOf returns the game mode of a type of profile, or "" for an event that is over. As with worlds, a type that is
// not known is a mode of its own.
func modeOf(kind string) string {
	switch {
	case slices.Contains(finishedEvents, kind):
		return ""
	case strings.HasSuffix(kind, "_LEAGUE"):
		return seasonal
	case kind == "BETA":
		return "beta_world"
	default:
		return strings.ToLower(kind)
	}
}

// retireLeagues leaves each account only its latest league as the seasonal mode.
func retireLeagues(profiles []*profile) {
	for _, p := range profiles {
		superseded := func(other *profile) bool {
			return other != p && other.login == p.login && other.Mode == seasonal && other.kind != lastKnownLeague &&
				(p.kind == lastKnownLeague || !other.touched.Before(p.touched))
		}
		if p.Mode == seasonal && slices.ContainsFunc(profiles, superseded) {
			p.Mode = ""
		}
	}
}

// shareNames gives each profile its account's present name. A profile has the name as of its own last login, so
// another mode takes the ordinary game's unless it was played later.
func shareNames(profiles []*profile) {
	for _, p := range profiles {
		for _, main := range profiles {
			if main.login == p.login && main.Mode == plugin.Standard && main.Name != "" && (p.Name == "" || !p.touched.After(main.touched)) {
				p.Name = main.Name
			}
		}
	}
}

// played reports whether the profile should become an account. One of the standard mode always
// does, and any other once it has some data.
func (p *profile) played() bool { return p.Mode == plugin.Standard || len(p.parts) > 0 }
