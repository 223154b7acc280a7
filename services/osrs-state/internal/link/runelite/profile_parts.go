package runelite

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	// maxBuyWindows is how many of the latest buy-limit windows are kept. The file keeps expired ones for ever.
	maxBuyWindows = 200
	// maxLootDrops keeps the loot within its part's size. The sources that were played last are kept.
	maxLootDrops = 30_000
	// sourceOverhead is about how many drops take as much room as a source's other fields.
	sourceOverhead = 10
)

// convert sets the profile's parts from the keys that Waygate knows.
func (p *profile) convert(s settings) {
	p.addKills(s)
	p.addSlayer(s)
	p.addFarming(s)
	p.addExchange(s)
	p.addTrades(s)
	p.addLoot(s)
	p.addCharges(s)
	p.addContract(s)
	p.addBank(s)
}

// add adds a part, with the latest time that it holds, if any.
func (p *profile) add(part part, at time.Time) {
	part.at = at
	p.parts = append(p.parts, part)
}

// has reports whether the profile has a part.
func (p *profile) has(name plugin.Part) bool {
	return slices.ContainsFunc(p.parts, func(p part) bool { return p.name == name })
}

// cannotRead notes that a known key of a group has a value of another form.
func (p *profile) cannotRead(group string) {
	p.unreadable = lists.AppendOnce(p.unreadable, group)
}

// bossKey matches the names that RuneLite gives kill counts. Any other key in their group is some plugin's own.
var bossKey = regexp.MustCompile(`^[a-z0-9 '()&,.+-]{1,64}$`)

func (p *profile) addKills(s settings) {
	var bosses []plugin.Boss
	for _, name := range slices.Sorted(maps.Keys(s["killcount"])) {
		kills := s.number("killcount", name)
		if kills == nil || *kills < 0 || !bossKey.MatchString(name) {
			continue
		}
		boss := plugin.Boss{Name: bossName(name), Kills: new(int64(*kills))}
		if seconds, err := strconv.ParseFloat(s["personalbest"][name], 64); err == nil && seconds > 0 && seconds < 1e6 {
			boss.Extra = member("personalBestSeconds", seconds)
		}
		bosses = append(bosses, boss)
	}
	if len(bosses) > 0 {
		p.add(newPart(plugin.PartKills, plugin.Kills{Bosses: bosses, Extra: member("trackedBosses", len(bosses))}), time.Time{})
	}
}

var oddCapitals = strings.NewReplacer("Tztok-jad", "TzTok-Jad", "Tzkal-zuk", "TzKal-Zuk", " Of ", " of ", " The ", " the ")

// bossName restores the capitals of a name that RuneLite keeps in lower case.
func bossName(lower string) string {
	letters := []rune(lower)
	for i, letter := range letters {
		if i == 0 || letters[i-1] == ' ' {
			letters[i] = unicode.ToUpper(letter)
		}
	}
	return oddCapitals.Replace(string(letters))
}

func (p *profile) addSlayer(s settings) {
	task := slayer{
		Points: s.number("slayer", "points"), Streak: s.number("slayer", "streak"),
		Task: s["slayer"]["taskName"], Area: s["slayer"]["taskLocation"],
		Remaining: s.numberOrZero("slayer", "amount"), Assigned: s.numberOrZero("slayer", "initialAmount"),
	}
	if task.Points != nil || s.number("slayer", "amount") != nil {
		p.slayer = task.totals()
		p.add(slayerPart(task), time.Time{})
	}
}

// addExchange adds the offers. An empty slot has no key, so the part is added for every profile that has traded.
func (p *profile) addExchange(s settings) {
	type saved struct {
		ItemID   whole  `json:"itemId"`
		Filled   whole  `json:"quantitySold"`
		Quantity whole  `json:"totalQuantity"`
		Price    whole  `json:"price"`
		Spent    whole  `json:"spent"`
		State    string `json:"state"`
	}
	var offers []plugin.Offer
	for slot := range exchangeSlots {
		text, occupied := s["geoffer"][strconv.Itoa(slot)]
		if !occupied {
			continue
		}
		o, err := decode[saved]([]byte(text))
		if err != nil {
			p.cannotRead("geoffer")
			return
		}
		offers = append(offers, plugin.Offer{
			Slot: slot, State: o.State, ItemID: int(o.ItemID), PricePerItem: int64(o.Price),
			TotalQuantity: int64(o.Quantity), QuantityFilled: int64(o.Filled), CoinsExchanged: int64(o.Spent),
		})
	}
	usage := buyWindows(s)
	if _, traded := s["grandexchange"]["tradeHistory"]; traded || len(offers) > 0 || usage != nil {
		p.add(exchangePart(offers, usage), time.Time{})
	}
}

// buyWindows returns the latest buy-limit windows, or nil. The file has their ends, and no quantities.
func buyWindows(s settings) *plugin.BuyUsage {
	var windows []plugin.Bought
	for name, value := range s["grandexchange"] {
		item, isWindow := strings.CutPrefix(name, "buylimit.")
		id, isID := parseWhole(item)
		if end, err := time.Parse(time.RFC3339, value); isWindow && isID && err == nil {
			windows = append(windows, plugin.Bought{ItemID: int(id), WindowStartedAt: end.Add(-plugin.BuyWindow).UTC()})
		}
	}
	if len(windows) == 0 {
		return nil
	}
	slices.SortFunc(windows, func(a, b plugin.Bought) int {
		return cmp.Or(b.WindowStartedAt.Compare(a.WindowStartedAt), cmp.Compare(a.ItemID, b.ItemID))
	})
	return &plugin.BuyUsage{
		Items: windows[:min(len(windows), maxBuyWindows)],
		Extra: plugin.Extra(`{"windowSeconds":14400,"isFloor":true,"note":"RuneLite's files say when a window resets, and not how many were bought."}`),
	}
}

func (p *profile) addTrades(s settings) {
	type saved struct {
		Buy      bool    `json:"b"`
		Item     whole   `json:"i"`
		Quantity whole   `json:"q"`
		Price    whole   `json:"p"`
		Time     instant `json:"t"`
	}
	text, traded := s["grandexchange"]["tradeHistory"]
	if !traded {
		return
	}
	history, err := decode[[]saved]([]byte(text))
	if err != nil {
		p.cannotRead("grandexchange")
		return
	}
	var trades plugin.Trades
	var last time.Time
	for _, t := range history {
		if t.Item > 0 && t.Quantity > 0 && t.Price >= 0 && !t.Time.at.IsZero() {
			trades.Trades = append(trades.Trades, plugin.Trade{Buy: t.Buy, ItemID: int(t.Item), Quantity: int64(t.Quantity), Price: int64(t.Price), At: t.Time.at})
			last = times.Later(last, t.Time.at)
		}
	}
	if len(trades.Trades) > 0 {
		p.add(newPart(plugin.PartTrades, trades), last)
	}
}

var lootTypes = []string{"NPC", "EVENT", "PICKPOCKET", "PLAYER", "UNKNOWN"}

func (p *profile) addLoot(s settings) {
	type saved struct {
		Type  string  `json:"type"`
		Name  string  `json:"name"`
		Kills whole   `json:"kills"`
		First instant `json:"first"`
		Last  instant `json:"last"`
		Drops []whole `json:"drops"`
	}
	var sources []plugin.LootSource
	for name, text := range s["loottracker"] {
		if !strings.HasPrefix(name, "drops_") {
			continue
		}
		total, err := decode[saved]([]byte(text))
		if err != nil || !slices.Contains(lootTypes, total.Type) || total.Name == "" || total.Last.at.IsZero() {
			p.cannotRead("loottracker")
			continue
		}
		source := plugin.LootSource{Type: total.Type, Name: total.Name, Kills: int64(total.Kills), First: total.First.at, Last: total.Last.at}
		if source.Type == "PLAYER" {
			// Other players' names are hidden for their privacy. Each still keeps a total of its
			// own.
			source.Name = "Other players"
		}
		for pair := range slices.Chunk(total.Drops, 2) {
			if len(pair) == 2 && pair[0] > 0 && pair[1] > 0 {
				source.Drops = append(source.Drops, plugin.Quantity{int64(pair[0]), int64(pair[1])})
			}
		}
		slices.SortFunc(source.Drops, func(a, b plugin.Quantity) int { return cmp.Compare(a.ID(), b.ID()) })
		sources = append(sources, source)
	}
	if len(sources) == 0 {
		return
	}
	slices.SortFunc(sources, func(a, b plugin.LootSource) int {
		return cmp.Or(b.Last.Compare(a.Last), strings.Compare(a.Key(), b.Key()), a.First.Compare(b.First))
	})
	kept, room := 0, maxLootDrops
	for ; kept < len(sources) && room > 0; kept++ {
		room -= sourceOverhead + len(sources[kept].Drops)
	}
	if kept < len(sources) {
		p.cannotRead("loottracker (too many sources)")
	}
	p.add(newPart(plugin.PartLoot, plugin.Loot{Sources: sources[:kept]}), sources[0].Last)
}

// chargedItems names the items whose charges RuneLite counts, by their keys.
var chargedItems = map[string]string{
	"amuletOfBounty": "Amulet of bounty", "amuletOfChemistry": "Amulet of chemistry", "bindingNecklace": "Binding necklace",
	"bloodEssence": "Blood essence", "braceletOfClay": "Bracelet of clay", "braceletOfSlaughter": "Bracelet of slaughter",
	"chronicle": "Chronicle", "dodgyNecklace": "Dodgy necklace", "expeditiousBracelet": "Expeditious bracelet",
	"explorerRing": "Explorer's ring", "ringOfForging": "Ring of forging",
}

func (p *profile) addCharges(s settings) {
	type charged struct {
		Item    string `json:"item"`
		Charges whole  `json:"charges"`
		Source  string `json:"source"`
	}
	var items []charged
	counted := false
	for _, key := range slices.Sorted(maps.Keys(chargedItems)) {
		charges := s.number("itemCharge", key)
		if counted = counted || charges != nil; charges != nil && *charges > 0 {
			items = append(items, charged{chargedItems[key], *charges, "runelite"})
		}
	}
	if counted {
		p.add(newPart(plugin.PartCharges, member("chargedItems", items)), time.Time{})
	}
}

// addContract adds the Farming Guild's contract. Its key is deleted when a contract ends, so the part is added for
// every profile that has farmed.
func (p *profile) addContract(s settings) {
	type contract struct {
		Active bool  `json:"active"`
		ItemID whole `json:"itemId,omitzero"`
	}
	if crop := max(s.numberOrZero("timetracking", "contract"), 0); crop > 0 || p.has(plugin.PartFarming) {
		p.add(newPart(plugin.PartActivities, member("farmingContract", contract{crop > 0, crop})), time.Time{})
	}
}

// addBank adds Quest Helper's bank, which is pairs of an id and a quantity in the order of the slots.
func (p *profile) addBank(s settings) {
	text, saved := s["questhelper"]["bankitems"]
	if !saved {
		return
	}
	pairs, err := decode[[]whole]([]byte(text))
	if err != nil || len(pairs)%2 != 0 {
		p.cannotRead("questhelper")
		return
	}
	var stacks []stack
	for slot := range len(pairs) / 2 {
		if id, quantity := pairs[2*slot], pairs[2*slot+1]; id > 0 && quantity > 0 && id != plugin.BankFiller {
			stacks = append(stacks, stack{Slot: whole(slot), ID: id, Quantity: quantity})
		}
	}
	if len(stacks) > 0 { // An empty list can mean that Quest Helper has not seen the bank.
		p.add(containerPart(plugin.PartBank, stacks), time.Time{})
	}
}
