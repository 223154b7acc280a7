package osrs

import (
	"maps"
	"slices"
	"time"
)

// game is what one running RuneLite holds in memory.
type game struct {
	// state is the game state that /health reports.
	state string
	// player stays set after logout, as the client's variables do.
	player *Player
	// present is true while a local player exists.
	present    bool
	worldTypes []string
	// form is the text in the login form.
	form       string
	healthName string
	nameless   bool
	unloaded   bool
	clockError time.Duration

	// Only the login screen wipes these.
	bank          []Item
	bankTabs      []int
	bankAt        time.Time
	viewed        map[string]map[int]int
	purchases     []purchase
	trackingSince time.Time
}

type purchase struct {
	item Item
	at   time.Time
}

func (g *game) now() time.Time { return time.Now().Add(g.clockError) }

func (g *game) wipe() {
	g.bank, g.bankAt, g.purchases = nil, time.Time{}, nil
	g.viewed, g.trackingSince = map[string]map[int]int{}, g.now()
}

func (g *game) enter(player *Player, worldTypes []string) {
	g.state, g.player, g.present = "LOGGED_IN", player, true
	g.form, g.healthName = player.Login, player.Name
	g.worldTypes = append([]string{"MEMBERS"}, worldTypes...)
}

func (p *Plugin) change(do func(g *game)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do(&p.game)
}

// Login passes the login screen and enters a members' world with the given
// further types, such as "SEASONAL".
func (p *Plugin) Login(player *Player, worldTypes ...string) {
	p.change(func(g *game) {
		g.wipe()
		g.enter(player, worldTypes)
	})
}

// Logout returns to the login screen. The bank, opened log pages and purchases
// are forgotten; everything else still answers, with the last player's values.
func (p *Plugin) Logout() {
	p.change(func(g *game) {
		g.state, g.present = "LOGIN_SCREEN", false
		g.wipe()
	})
}

// StartHop leaves the world without passing the login screen.
func (p *Plugin) StartHop() {
	p.change(func(g *game) { g.state, g.present = "HOPPING", false })
}

// Hop arrives in another world, as the character that plays there. The plugin
// keeps the bank, opened log pages and purchases of the world that it left.
func (p *Plugin) Hop(player *Player, worldTypes ...string) {
	p.change(func(g *game) { g.enter(player, worldTypes) })
}

// SetLoading starts or ends a teleport. Meanwhile /health says that nobody is
// logged in, and shows the login form's text.
func (p *Plugin) SetLoading(loading bool) {
	p.change(func(g *game) {
		g.state, g.healthName = "LOGGED_IN", g.player.Name
		if loading {
			g.state, g.healthName = "LOADING", g.form
		}
	})
}

// ForgetGameState acts as if the plugin had just been enabled: its game state
// is UNKNOWN until the next change.
func (p *Plugin) ForgetGameState() { p.change(func(g *game) { g.state = "UNKNOWN" }) }

// SetNameless makes the player's name unavailable, so that username shows the
// login form's text even while logged in.
func (p *Plugin) SetNameless(nameless bool) { p.change(func(g *game) { g.nameless = nameless }) }

// SetUnloaded makes every value read as zero, as in the first ticks after login.
func (p *Plugin) SetUnloaded(unloaded bool) { p.change(func(g *game) { g.unloaded = unloaded }) }

// SetClockError sets how far ahead the PC's clock is. Call it before Login.
func (p *Plugin) SetClockError(ahead time.Duration) { p.change(func(g *game) { g.clockError = ahead }) }

// Play changes the player who is logged in.
func (p *Plugin) Play(do func(*Player)) { p.change(func(g *game) { do(g.player) }) }

// OpenBank shows the plugin the player's bank as it is now.
func (p *Plugin) OpenBank() {
	p.change(func(g *game) {
		g.bank, g.bankTabs, g.bankAt = slices.Clone(g.player.Bank), slices.Clone(g.player.BankTabs), g.now()
	})
}

// OpenLogPage shows the plugin one page of the collection log.
func (p *Plugin) OpenLogPage(name string) {
	p.change(func(g *game) { g.viewed[name] = maps.Clone(g.player.Logged) })
}

// Buy lets the plugin watch a purchase fill, some time ago. Make them oldest first.
func (p *Plugin) Buy(item Item, ago time.Duration) {
	p.change(func(g *game) { g.purchases = append(g.purchases, purchase{item, g.now().Add(-ago)}) })
}

// values returns the character whose values the client holds.
func (g *game) values() *Player {
	if g.player == nil || g.unloaded {
		known := g.player
		if known == nil {
			known = NewPlayer("")
		}
		blank := &Player{AccountType: "NORMAL", Quests: map[string]string{}, Kills: map[string]int{}, LogPages: known.LogPages}
		for quest := range known.Quests {
			blank.Quests[quest] = "NOT_STARTED"
		}
		for boss := range known.Kills {
			blank.Kills[boss] = 0
		}
		return blank
	}
	return g.player
}
