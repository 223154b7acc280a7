package statuspage

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

// tone is how alarming something is. It names a class of the style sheet.
type tone string

const (
	good tone = "good"
	idle tone = "idle"
	warn tone = "warn"
	bad  tone = "bad"
)

type badge struct {
	Label string
	Tone  tone
}

var badges = map[wire.Health]badge{
	wire.Ready:      {"Ready", good},
	wire.Paused:     {"Paused", good},
	wire.NeedsSetup: {"Needs setup", idle},
	wire.Degraded:   {"Degraded", warn},
	wire.Offline:    {"Offline", bad},
	wire.Rejected:   {"Rejected", bad},
}

type spokeView struct {
	badge
	Service, Place, Version string
	Detail, NextStep        string
}

// gamesFirst puts Waygate's own spoke last.
func gamesFirst(a, b rpc.Spoke) int {
	rank := map[string]int{wire.HubGame: 1}
	return cmp.Compare(rank[a.Game], rank[b.Game])
}

func describe(visitor access.Principal, s rpc.Spoke, now time.Time) spokeView {
	view := spokeView{badge: badges[s.State], Service: s.Service, Place: wire.Place(s.Game, s.Instance), Version: s.Manifest.Version}
	switch {
	case visitor.Owner != "": // An owner sees no detail, which may be about anyone's account.
		if view.Tone != good {
			view.NextStep = "Ask whoever runs this Waygate."
		}
	case view.Tone == good:
		view.Detail = s.Detail
	case s.State == wire.Offline:
		if !s.LastSeen.IsZero() {
			view.Detail = "Last heard " + ago(s.LastSeen, now) + "."
		}
		view.NextStep = fmt.Sprintf("Start %s again. If it is retired, run `waygate forget %s %s`.", s.Service, s.Game, s.Instance)
	case s.State == wire.Rejected:
		view.Detail = s.Detail
		view.NextStep = fmt.Sprintf("Correct or update %s, and start it again.", s.Service)
	default:
		view.NextStep = cmp.Or(s.Detail, "Run `waygate doctor`.")
	}
	return view
}

// summary is the page's headline.
type summary struct {
	Tone           tone
	Headline, Note string
}

var hubDown = summary{bad, "The hub is not answering", "Calls fail until it is back. Start it, or run `waygate doctor` where it runs."}

func summarise(spokes []rpc.Spoke) summary {
	games := slices.DeleteFunc(slices.Clone(spokes), func(s rpc.Spoke) bool { return s.Game == wire.HubGame })
	byTone := map[tone]int{}
	for _, spoke := range games {
		byTone[badges[spoke.State].Tone]++
	}
	note := fmt.Sprintf("%d of %s ready.", byTone[good], count(len(games), "game service"))
	switch {
	case len(games) == 0:
		return summary{idle, "No game to show", "A game appears here once its service has connected."}
	case byTone[bad] > 0:
		return summary{bad, "Something needs attention", note}
	case byTone[warn] > 0:
		return summary{warn, "Something needs attention", note}
	case byTone[good] == 0:
		return summary{idle, "Set up your first game", note}
	case byTone[idle] > 0: // A game that is not set up is no fault.
		return summary{good, "Up and running", note}
	default:
		return summary{good, "Everything is ready", note}
	}
}
