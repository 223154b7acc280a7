package mcrcon

import "github.com/waygate/waygate/pkg/spoke"

// notifications says how the server's events read on a phone. A paused server is not degraded.
var notifications = []spoke.Notification{
	{Degraded: true, Kind: "unreachable", Default: true, Urgent: true, Title: "Minecraft cannot be reached", Text: "{detail}"},
	{Event: "join", Title: "Player joined", Text: "{player} joined the game."},
	{Event: "server_start", Title: "Minecraft started", Text: "The server is running[ {version}]."},
	{Event: "server_stop", Title: "Minecraft stopped", Text: "The server has stopped."},
}
