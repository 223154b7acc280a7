package mcrcon

import (
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

// notifications says how the server's events read on a phone. A paused server is not degraded.
var notifications = []spoke.Notification{
	{Event: gamelog.EventCrash, Default: true, Urgent: true, Title: "Minecraft crashed", Text: "{message}[ The report is {report}.]"},
	{
		// The server's own warnings are left out, because one slow tick gives one.
		Event: gamelog.EventLag, When: map[string]string{"sustained": "true"}, Default: true,
		Title: "Minecraft is lagging", Text: "The server has been slow for {seconds} seconds[, at {tps} ticks a second].",
	},
	{Degraded: true, Kind: "unreachable", Default: true, Urgent: true, Title: "Minecraft cannot be reached", Text: "{detail}"},
	{Event: gamelog.EventJoin, Title: "Player joined", Text: "{player} joined the game."},
	{Event: gamelog.EventStart, Title: "Minecraft started", Text: "The server is running[ {version}]."},
	{Event: gamelog.EventStop, Title: "Minecraft stopped", Text: "The server has stopped."},
}
