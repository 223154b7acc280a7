package combatdata

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/combat"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
)

// A Catalog finds equipment, monsters and spells from what a player would type. Its errors are fit to be returned
// from a tool's handler.
type Catalog struct {
	*combat.Data
	itemNames, monsterNames, spellNames lookup.Index[string]

	items    map[string][]*combat.Item // The key is the name, and the usual version is first.
	monsters map[string][]*combat.Monster
}

func newCatalog(data *combat.Data) *Catalog {
	c := &Catalog{Data: data, items: map[string][]*combat.Item{}, monsters: map[string][]*combat.Monster{}}
	for _, item := range data.Items {
		if c.items[item.Name] == nil {
			c.itemNames.Add(item.Name, item.Name)
		}
		c.items[item.Name] = append(c.items[item.Name], item)
	}
	for _, versions := range c.items {
		slices.SortStableFunc(versions, func(a, b *combat.Item) int { return itemRank(a) - itemRank(b) })
	}
	for _, monster := range data.Monsters {
		if c.monsters[monster.Name] == nil {
			c.monsterNames.Add(monster.Name, monster.Name)
			if short, cut := strings.CutPrefix(monster.Name, "The "); cut {
				c.monsterNames.Add(short, monster.Name)
			}
		}
		c.monsters[monster.Name] = append(c.monsters[monster.Name], monster)
	}
	for name, versions := range c.monsters {
		slices.SortStableFunc(versions, func(a, b *combat.Monster) int {
			return lookup.VersionRank(name, a.Version) - lookup.VersionRank(name, b.Version)
		})
	}
	for _, spell := range data.Spells {
		c.spellNames.Add(spell.Name, spell.Name)
	}
	return c
}

// itemRank orders the versions of an item, so that its bare name means the one that a player would fight with.
func itemRank(item *combat.Item) int {
	switch {
	case item.Depleted():
		return 3
	case strings.HasPrefix(item.Version, "Uncharged"):
		return 2
	case item.IsVariant() || strings.Contains(strings.ToLower(item.Version), "poison") && item.Version != "Unpoisoned":
		return 1
	}
	return 0
}

// Versions returns the items of exactly that name, the usual one first. Do not modify the list.
func (c *Catalog) Versions(name string) []*combat.Item { return c.items[name] }

// withVersion matches a name that ends in a version, as "Ahrim's hood 75" and "Amulet of glory(4)" do in the game.
var withVersion = regexp.MustCompile(`^(.+?)\s*(?:#(.+)|\(([^()]+)\)| (\d+))$`)

// FindItem returns the piece of equipment that an id, a name or a short form means.
func (c *Catalog) FindItem(query string) (*combat.Item, error) {
	query = strings.TrimSpace(query)
	if id, err := strconv.Atoi(query); err == nil {
		if item := c.Item(id); item != nil {
			return item, nil
		}
		return nil, proto.Errorf(proto.NotFound, "no equipment has the id %d; noted items have ids of their own, so try the name", id)
	}
	if names := c.itemNames.Exact(query); len(names) > 0 {
		return c.items[names[0]][0], nil
	}
	if parts := withVersion.FindStringSubmatch(query); parts != nil {
		if item := c.findVersion(parts[1], parts[2]+parts[3]+parts[4]); item != nil {
			return item, nil
		}
	}
	// Short forms name the tradeable item, which for a charged weapon is the uncharged one.
	long := strings.TrimSuffix(lookup.ExpandItem(query), " (uncharged)")
	if len(c.itemNames.Find(long)) == 0 {
		long = query
	}
	name, err := findOne(&c.itemNames, "equipment", query, long)
	if err != nil {
		return nil, err
	}
	return c.items[name][0], nil
}

// findVersion returns one version of an item, or nil. Poison and charges do not change a rating, so they may be any.
func (c *Catalog) findVersion(name, version string) *combat.Item {
	names := c.itemNames.Exact(name)
	if len(names) == 0 {
		return nil
	}
	versions := c.items[names[0]]
	if i := slices.IndexFunc(versions, func(item *combat.Item) bool { return lookup.Key(item.Version) == lookup.Key(version) }); i >= 0 {
		return versions[i]
	}
	if slices.Contains([]string{"p", "p+", "p++", "kp", "l", "full"}, strings.ToLower(version)) {
		return versions[0]
	}
	return nil
}

// FindSpell returns the spell that a name means.
func (c *Catalog) FindSpell(query string) (*combat.Spell, error) {
	name, err := findOne(&c.spellNames, "spell", query, query)
	if err != nil {
		return nil, err
	}
	return c.Spells[slices.IndexFunc(c.Spells, func(s *combat.Spell) bool { return s.Name == name })], nil
}

// FindMonster returns the monster that an id or a name means, and the names of its other versions. Without a version,
// it takes the usual one.
func (c *Catalog) FindMonster(query, version string) (monster *combat.Monster, others []string, _ error) {
	versions, err := c.monsterVersions(strings.TrimSpace(query))
	if err != nil {
		return nil, nil, err
	}
	monster = versions[0]
	if version != "" {
		var names []string
		for _, m := range versions {
			names = append(names, m.Version)
		}
		i, err := lookup.FindVersion(monster.Name, names, version)
		if err != nil {
			return nil, nil, err
		}
		monster = versions[i]
	}
	for _, m := range c.monsters[monster.Name] {
		if m.Version != monster.Version && m.Version != "" {
			others = lists.AppendOnce(others, m.Version)
		}
	}
	return monster, others, nil
}

func (c *Catalog) monsterVersions(query string) ([]*combat.Monster, error) {
	id, err := strconv.Atoi(query)
	if err != nil {
		name, err := findOne(&c.monsterNames, "monster", query, lookup.ExpandMonster(query))
		return c.monsters[name], err
	}
	other := func(m *combat.Monster) bool { return m.ID != id }
	i := slices.IndexFunc(c.Monsters, func(m *combat.Monster) bool { return !other(m) })
	if i < 0 {
		return nil, proto.Errorf(proto.NotFound, "no monster has the id %d; try its name", id)
	}
	// An id can belong to monsters of several names, and those of the first name come first.
	first := c.Monsters[i].Name
	rest := slices.DeleteFunc(slices.Clone(c.Monsters), func(m *combat.Monster) bool { return m.Name == first })
	return slices.DeleteFunc(slices.Concat(c.monsters[first], rest), other), nil
}

// MonsterNamed returns the usual version of the monster with exactly that name, apart from case and punctuation, or nil.
func (c *Catalog) MonsterNamed(name string) *combat.Monster {
	if names := c.monsterNames.Exact(name); len(names) > 0 {
		return c.monsters[names[0]][0]
	}
	return nil
}

// TaskMonster returns the usual monster of a Slayer task, such as "Abyssal demons", or nil.
func (c *Catalog) TaskMonster(task string) *combat.Monster {
	for _, name := range lookup.TaskMonsters(task) {
		if monster := c.MonsterNamed(name); monster != nil {
			return monster
		}
	}
	return nil
}

// findOne returns the one name that long, the spelt-out form of a query, can mean.
func findOne(index *lookup.Index[string], what, query, long string) (string, error) {
	const mostListed = 12
	names := index.Find(long)
	switch {
	case len(names) == 1, len(index.Exact(long)) > 0:
		return names[0], nil
	case len(names) > 1:
		return "", proto.Errorf(proto.InvalidArguments, "%q fits %d names; call again with one, such as: %s",
			query, len(names), strings.Join(names[:min(len(names), mostListed)], "; "))
	}
	hint := cmp.Or(strings.Join(index.Similar(query), ", or "), "another spelling")
	return "", proto.Errorf(proto.NotFound, "no %s matches %q; try %s", what, query, hint)
}
