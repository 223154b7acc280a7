package runelite

import (
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// This file builds parts in the shapes of the MCP Server plugin, from what several sources have in common.

// part is one part of an account, as a file has it.
type part struct {
	name   plugin.Part
	body   []byte
	digest string
	at     time.Time // It is the part's own time, if it has one.
	// blank marks what the client shows before the server has sent the real values.
	blank bool
	// holdings is set for a bank; see plugin.Container.Holdings.
	holdings string
}

func newPart(name plugin.Part, value any) part {
	body := encode(value)
	return part{name: name, body: body, digest: plugin.Digest(body)}
}

// stack is an item in either exporter's containers.
type stack struct {
	Slot     whole  `json:"slot"`
	ID       whole  `json:"id"`
	Name     string `json:"name"`
	Quantity whole  `json:"quantity"`
}

var equipmentSlots = []string{"HEAD", "CAPE", "AMULET", "WEAPON", "BODY", "SHIELD", "ARMS", "LEGS", "HAIR", "GLOVES", "BOOTS", "JAW", "RING", "AMMO"}

func containerPart(name plugin.Part, stacks []stack) part {
	items := make([]plugin.Item, 0, len(stacks))
	for _, s := range stacks {
		item := plugin.Item{ID: int(s.ID), Qty: int64(s.Quantity), Name: s.Name}
		switch {
		case s.ID <= 0 || s.Quantity < 0 || s.Quantity == 0 && name != plugin.PartBank:
			continue
		case name == plugin.PartBank:
			item.BankSlot, item.Placeholder = new(int(s.Slot)), s.Quantity == 0
		case name == plugin.PartEquipment && s.Slot >= 0 && int(s.Slot) < len(equipmentSlots):
			item.Slot = equipmentSlots[s.Slot]
		}
		items = append(items, item)
	}
	container := plugin.Container{Container: string(name), Available: true, Items: items, Extra: member("uniqueItems", len(items))}
	p := newPart(name, container)
	if name == plugin.PartBank {
		p.holdings = container.Holdings()
	}
	return p
}

// quest is a quest in either exporter.
type quest struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

// questsPart returns the quests whose state is known. The error says that some had a state that neither exporter writes.
func questsPart(list []quest) (_ []part, err error) {
	states, blank := map[string]string{}, true
	for _, q := range list {
		switch {
		case q.Name == "" || q.State == "UNKNOWN":
		case slices.Contains([]string{plugin.QuestFinished, plugin.QuestInProgress, plugin.QuestNotStarted}, q.State):
			states[q.Name], blank = q.State, blank && q.State == plugin.QuestNotStarted
		default:
			err = errNotJSON
		}
	}
	if len(states) == 0 {
		return nil, err
	}
	p := newPart(plugin.PartQuests, plugin.Quests{Quests: states})
	p.blank = blank
	return []part{p}, err
}

var diaryTiers = []string{"easy", "medium", "hard", "elite"}

// diaryTier is one tier of an achievement diary. What a source cannot tell is nil.
type diaryTier struct {
	Complete      *bool  `json:"complete,omitzero"`
	State         string `json:"state,omitzero"`
	TasksComplete *whole `json:"tasksComplete,omitzero"`
}

// countsToTwo reports whether a tier's game variable is 1 while the tier is in progress, and 2 when it is complete.
// For all other tiers, 1 means complete.
func countsToTwo(region, tier string) bool { return region == "Karamja" && tier != "elite" }

func diariesPart(regions map[string]map[string]diaryTier) []part {
	var body struct {
		Regions map[string]map[string]diaryTier `json:"regions"`
		Summary struct {
			TiersComplete int `json:"tiersComplete"`
			TiersTotal    int `json:"tiersTotal"`
		} `json:"summary"`
	}
	body.Regions = regions
	started := false
	for _, tiers := range regions {
		for name, tier := range tiers {
			body.Summary.TiersTotal++
			switch {
			case tier.Complete == nil:
				tier.State = "UNKNOWN"
			case *tier.Complete:
				tier.State = "COMPLETE"
				body.Summary.TiersComplete++
			default:
				tier.State = "INCOMPLETE"
			}
			tiers[name], started = tier, started || tier.TasksComplete != nil && *tier.TasksComplete > 0
		}
	}
	if body.Summary.TiersTotal == 0 {
		return nil
	}
	p := newPart(plugin.PartDiaries, body)
	p.blank = !started && body.Summary.TiersComplete == 0
	return []part{p}
}

var combatTiers = []string{"easy", "medium", "hard", "elite", "master", "grandmaster"}

type combatTier struct {
	Tier           string       `json:"tier"`
	TierCompleted  bool         `json:"tierCompleted"`
	TasksCompleted whole        `json:"tasksCompleted"`
	TaskCount      whole        `json:"taskCount"`
	Tasks          []combatTask `json:"tasks,omitzero"`
}

type combatTask struct {
	ID        whole  `json:"id"`
	Name      string `json:"name"`
	Completed bool   `json:"completed"`
}

// combatParts returns the summary of the combat achievements, and their list if the tiers have tasks.
func combatParts(tiers []combatTier) (parts []part) {
	var body struct {
		Tiers          []combatTier `json:"tiers"`
		TotalTasks     whole        `json:"totalTasks"`
		TotalCompleted whole        `json:"totalCompleted"`
	}
	listed := false
	for _, tier := range tiers {
		if tier.Tier = strings.ToLower(tier.Tier); slices.Contains(combatTiers, tier.Tier) {
			tier.TierCompleted = tier.TaskCount > 0 && tier.TasksCompleted >= tier.TaskCount
			body.Tiers, listed = append(body.Tiers, tier), listed || len(tier.Tasks) > 0
			body.TotalTasks, body.TotalCompleted = body.TotalTasks+tier.TaskCount, body.TotalCompleted+tier.TasksCompleted
		}
	}
	if body.TotalTasks == 0 {
		return nil
	}
	if listed {
		parts = append(parts, newPart(plugin.PartCombatTasks, body))
	}
	for i := range body.Tiers {
		body.Tiers[i].Tasks = nil
	}
	parts = append(parts, newPart(plugin.PartCombatSummary, body))
	for i := range parts {
		parts[i].blank = body.TotalCompleted == 0
	}
	return parts
}

// slayer is the Slayer section. The task's fields are set only while there is one.
type slayer struct {
	Points    *whole   `json:"points,omitzero"`
	Streak    *whole   `json:"streak,omitzero"`
	Task      string   `json:"task,omitzero"`
	Remaining whole    `json:"taskRemaining"`
	Assigned  whole    `json:"initialAmount,omitzero"`
	Area      string   `json:"area,omitzero"`
	Unlocks   []unlock `json:"unlocks,omitzero"`
}

type unlock struct {
	Name     string `json:"name"`
	Unlocked bool   `json:"unlocked"`
}

func slayerPart(s slayer) part {
	if s.Remaining <= 0 { // The task's name stays set after the task has ended.
		s.Task, s.Remaining, s.Assigned, s.Area = "", 0, 0, ""
	}
	return newPart(plugin.PartSlayer, s)
}

// slayerTotals are the points and the streak. Both the profile file and an exporter have them, so they can show
// which profile an export is of.
type slayerTotals struct{ points, streak whole }

// totals returns nil unless both are known.
func (s slayer) totals() *slayerTotals {
	if s.Points == nil || s.Streak == nil {
		return nil
	}
	return &slayerTotals{*s.Points, *s.Streak}
}

const exchangeSlots = 8

var buying = map[string]bool{"BUYING": true, "BOUGHT": true, "CANCELLED_BUY": true, "SELLING": false, "SOLD": false, "CANCELLED_SELL": false}

// exchangePart keeps the offers that are valid. Usage may be nil.
func exchangePart(all []plugin.Offer, usage *plugin.BuyUsage) part {
	offers := []plugin.Offer{}
	for _, offer := range all {
		if buy, known := buying[offer.State]; known && offer.ItemID > 0 && offer.Slot >= 0 && offer.Slot < exchangeSlots {
			offer.Buying = buy
			offers = append(offers, offer)
		}
	}
	return newPart(plugin.PartExchange, plugin.Exchange{Offers: offers, BuyLimitUsage: usage, Extra: member("activeOffers", len(offers))})
}

// player is what an exporter says of the player, before the game mode is known.
type player struct {
	name        string
	worldTypes  []string // It is nil if the exporter does not give them.
	accountType string
	combatLevel *int
	questPoints *int
	skills      map[string]plugin.Skill
	details     playerDetails
}

// playerDetails are the fields of the plugin's state that Waygate serves without interpreting them.
type playerDetails struct {
	World        whole     `json:"world,omitzero"`
	Overall      overall   `json:"overall,omitzero"`
	Location     *location `json:"location,omitzero"`
	Hitpoints    whole     `json:"hitpoints,omitzero"`
	PrayerPoints *whole    `json:"prayerPoints,omitzero"`
	RunEnergy    *float64  `json:"runEnergy,omitzero"`
	Weight       *whole    `json:"weightTenthsKg,omitzero"` // Despite its name it is in whole kilograms, as in the plugin.
}

type overall struct {
	TotalLevel whole `json:"totalLevel"`
	XP         whole `json:"xp"`
}

type location struct {
	X        whole `json:"x"`
	Y        whole `json:"y"`
	Plane    whole `json:"plane"`
	RegionID whole `json:"regionId"`
}

// addSkill adds a skill to the player and to the totals, unless it has not loaded.
func (p *player) addSkill(name string, level, boosted, xp whole) {
	if level <= 0 || xp < 0 || name == "Overall" {
		return
	}
	if p.skills == nil {
		p.skills = map[string]plugin.Skill{}
	}
	p.skills[name] = plugin.Skill{Level: int(level), XP: int64(xp), Extra: member("boosted", boosted)}
	p.details.Overall.TotalLevel += level
	p.details.Overall.XP += xp
	switch name {
	case "Hitpoints":
		p.details.Hitpoints = boosted
	case "Prayer":
		p.details.PrayerPoints = &boosted
	}
}

// state returns the player's state, under the name and game mode of id.
func (p player) state(id plugin.Identity) plugin.State {
	state := plugin.State{
		Login:       plugin.Login{LoggedIn: true, Username: id.Name, WorldTypes: p.worldTypes},
		AccountType: p.accountType, CombatLevel: p.combatLevel, QuestPoints: p.questPoints, Skills: p.skills, Extra: encode(p.details),
	}
	if state.WorldTypes == nil {
		state.WorldTypes = plugin.WorldTypesOf(id.Mode)
	}
	if state.CombatLevel == nil {
		state.CombatLevel = plugin.CombatLevel(p.skills)
	}
	return state
}
