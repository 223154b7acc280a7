package events

import (
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

// Notifications lists the push notifications for the server's events, with their wording. A paused
// server does not count as degraded, so it sends none.
var Notifications = []spoke.Notification{
	{Event: gamelog.EventCrash, Default: true, Urgent: true, Title: "Minecraft crashed", Text: "{message}[ The report is {report}.]"},
	{
		// Only sustained lag is notified, because the server logs a warning of its own after a single
		// slow tick.
		Event: gamelog.EventLag, When: map[string]string{"sustained": "true"}, Default: true,
		Title: "Minecraft is lagging", Text: "The server has been slow for {seconds} seconds[, at {tps} ticks a second].",
	},
	{Degraded: true, Kind: "unreachable", Default: true, Urgent: true, Title: "Minecraft cannot be reached", Text: "{detail}"},
	{Event: gamelog.EventJoin, Title: "Player joined", Text: "{player} joined the game."},
	{Event: gamelog.EventStart, Title: "Minecraft started", Text: "The server is running[ {version}]."},
	{Event: gamelog.EventStop, Title: "Minecraft stopped", Text: "The server has stopped."},
}
