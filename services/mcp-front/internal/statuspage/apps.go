package statuspage

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// roleMeanings says what each role lets an app or a browser do.
var roleMeanings = map[proto.Role]string{
	proto.Read:  "Look at your games, and change nothing.",
	proto.Write: "Also change things, such as builds, price alerts and avatars.",
	proto.Admin: "Do everything, such as ban players and restore a world.",
}

// gameTitles names the built-in games for people. Any other is shown by its id.
var gameTitles = map[string]string{"mc": "Minecraft", "osrs": "Old School RuneScape", "rsbot": "AI avatars"}

// Consent is what the consent page shows.
type Consent struct {
	Visitor Visitor
	App     admin.App
	// DocumentHost publishes the app's name. It is empty for an app that has only named itself.
	DocumentHost string
	// Game is set if the app asks for that game alone.
	Game string
	// Roles are those that the visitor can give, lowest first.
	Roles  []proto.Role
	FormID string
}

// option is one of a form's choices.
type option struct{ Value, Label string }

// WriteConsent writes the page on which a person connects an app.
func (p *Page) WriteConsent(w http.ResponseWriter, consent Consent) {
	view := struct {
		Consent
		RoleOptions, Games []option
		// OnThisDevice is true if the code goes to a program on the visitor's own device.
		OnThisDevice bool
	}{Consent: consent, OnThisDevice: config.IsLoopback(consent.App.Host)}
	for _, role := range consent.Roles {
		view.RoleOptions = append(view.RoleOptions, option{string(role), roleMeanings[role]})
	}
	for _, game := range p.GamesOf(consent.Visitor) {
		if consent.Game == "" && game != wire.HubGame {
			view.Games = append(view.Games, option{game, gameTitle(game)})
		}
	}
	if consent.Game != "" {
		view.Game = gameTitle(consent.Game)
	}
	p.write(w, http.StatusOK, "consent.html", view, redirectingPolicy)
}

// GamesOf returns the ids of the games that have connected, and that a visitor reaches.
func (p *Page) GamesOf(visitor Visitor) (games []string) {
	for _, spoke := range p.catalog.Spokes() {
		if visitor.Check(spoke.Game, spoke.Instance, proto.Read) == nil {
			games = lists.AppendOnce(games, spoke.Game)
		}
	}
	return games
}

func gameTitle(game string) string { return cmp.Or(gameTitles[game], game) }

// LoginLink is what the page of a login link shows.
type LoginLink struct {
	Token admin.Token
	// Next is the page that the sign-in leads to.
	Next   string
	FormID string
}

// WriteLoginLink writes the page that asks whether to sign in with a link.
func (p *Page) WriteLoginLink(w http.ResponseWriter, link LoginLink) {
	p.write(w, http.StatusOK, "loginlink.html", link, policyLeadingTo(link.Next))
}

// Apps is the status page's list of connected apps.
type Apps struct {
	List []admin.Token
	// Unavailable is true if the list could not be read.
	Unavailable bool
}

type appView struct {
	admin.Token
	Reach, LastUse string
}

func describeApps(apps []admin.Token, now time.Time) (views []appView) {
	for _, app := range apps {
		view := appView{Token: app, Reach: "All games", LastUse: "Not used yet"}
		var titles []string
		for _, game := range app.Games() {
			titles = append(titles, gameTitle(game))
		}
		if len(titles) > 0 {
			view.Reach = strings.Join(titles, ", ")
		} else if app.Owner != "" {
			view.Reach = "Games with accounts"
		}
		if !app.App.LastUsed.IsZero() {
			view.LastUse = "Last used " + ago(app.App.LastUsed, now)
		}
		views = append(views, view)
	}
	return views
}
