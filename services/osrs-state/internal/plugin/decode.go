package plugin

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrUnknown means that a body is well formed and says nothing: an unopened
// bank, or the zeros of a login that has not finished.
var ErrUnknown = errors.New("the plugin does not know this yet")

// Decode reads the body of a part into a State, Quests, Kills, Container, CombatTasks, CollectionLog, Exchange,
// Farming, Profile, Loot, Trades or Section. It leaves out each field whose type has changed, and names it in ignored.
// It fails only when what remains could overwrite knowledge with nothing. Errors name fields and never quote values.
func Decode(part Part, body []byte) (value any, ignored []string, err error) {
	if len(body) > part.MaxBytes() {
		return nil, nil, fmt.Errorf("it is larger than %d KiB", part.MaxBytes()>>10)
	}
	switch part {
	case PartState:
		return decode(body, checkState)
	case PartQuests:
		return decode(body, func(q Quests) error { return need("quests", len(q.Quests) > 0) })
	case PartKills:
		return decode(body, func(k Kills) error { return need("bosses", k.Bosses != nil) })
	case PartInventory, PartEquipment, PartBank, PartSeedVault:
		return decode(body, checkContainer)
	case PartCombatTasks:
		return decode(body, checkCombatTasks)
	case PartLogCatalog:
		return decode(body, func(l CollectionLog) error { return need("catalog", l.Catalog != nil) })
	case PartExchange:
		return decode(body, func(e Exchange) error { return need("offers", e.Offers != nil) })
	case PartFarming:
		return decode(body, checkFarming)
	case PartProfile:
		return decode(body, func(p Profile) error { return need("character", p.Character != "") })
	case PartLoot:
		return decode(body, func(l Loot) error { return need("sources", l.Sources != nil) })
	case PartTrades:
		return decode(body, func(t Trades) error { return need("trades", t.Trades != nil) })
	default:
		return decode(body, checkSection)
	}
}

func decode[T any](body []byte, check func(T) error) (any, []string, error) {
	value, ignored, err := Tolerant[T](body)
	if err != nil {
		return nil, nil, err
	}
	if err := check(value); err != nil {
		if len(ignored) > 0 {
			err = fmt.Errorf("the type of %s has changed", ignored[0])
		}
		return nil, nil, err
	}
	return value, ignored, nil
}

// Tolerant decodes a JSON object, without those of its members that do not fit T.
// It returns the path of each misfit.
func Tolerant[T any](body []byte) (value T, ignored []string, err error) {
	if jsontext.Value(body).Kind() == '{' && json.Unmarshal(body, &value) == nil {
		return value, nil, nil
	}
	members, err := Members(body)
	if err != nil {
		return value, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		var probe T
		err := remarshal(map[string]jsontext.Value{name: members[name]}, &probe)
		if misfit, ok := errors.AsType[*json.SemanticError](err); ok {
			ignored = append(ignored, string(misfit.JSONPointer))
			delete(members, name)
		}
	}
	var rest T
	if remarshal(members, &rest) != nil {
		return rest, nil, errNotObject
	}
	return rest, ignored, nil
}

var errNotObject = errors.New("it is not a JSON object")

// Members splits a JSON object.
func Members(body []byte) (map[string]jsontext.Value, error) {
	var members map[string]jsontext.Value
	if json.Unmarshal(body, &members) != nil || members == nil {
		return nil, errNotObject
	}
	return members, nil
}

// remarshal converts a value to another type through JSON.
func remarshal(from, into any) error {
	data, err := json.Marshal(from, json.Deterministic(true))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// need returns an error that names field unless it is present.
func need(field string, present bool) error {
	if !present {
		return fmt.Errorf("%s is missing", field)
	}
	return nil
}

// Loading reports whether the skills are the zeros of a login in progress.
// Nobody has Hitpoints below 9.
func (s State) Loading() bool {
	hitpoints, ok := s.Skills["Hitpoints"]
	return ok && hitpoints.Level < 9 && hitpoints.XP == 0
}

func checkState(s State) error {
	if _, ok := s.Identity(); !ok || s.Loading() {
		return ErrUnknown
	}
	hitpoints, ok := s.Skills["Hitpoints"]
	return need("a skill's level or xp", !ok || hitpoints.Level > 0 && hitpoints.XP > 0)
}

func checkContainer(c Container) error {
	if !c.Available {
		return ErrUnknown
	}
	complete := func(i Item) bool { return i.ID > 0 && (i.Qty > 0 || i.Placeholder) }
	if len(c.Items) > 0 && !slices.ContainsFunc(c.Items, complete) {
		return need("an item's id or qty", false)
	}
	return need("items", c.Items != nil)
}

func checkCombatTasks(c CombatTasks) error {
	if c.Tiers != nil && !slices.ContainsFunc(c.Tiers, func(t CombatTier) bool { return len(t.Tasks) > 0 }) {
		return ErrUnknown
	}
	return need("tiers", c.Tiers != nil)
}

func checkFarming(f Farming) error {
	if !f.Available {
		return ErrUnknown
	}
	undatedPatch := slices.ContainsFunc(f.Patches, func(p Patch) bool { return p.ObservedAt.IsZero() })
	undatedHouse := slices.ContainsFunc(f.BirdHouses.Houses, func(h BirdHouse) bool { return h.ObservedAt.IsZero() })
	return need("observedAt", !undatedPatch && !undatedHouse)
}

func checkSection(s Section) error {
	if s.Available != nil && !*s.Available || len(s.Extra) == 0 {
		return ErrUnknown
	}
	return nil
}
