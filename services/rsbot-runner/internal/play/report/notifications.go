package report

import (
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// Notifications lists the push notifications that the events can cause, for the spoke to declare.
var Notifications = []spoke.Notification{
	{
		Event: kindState, When: map[string]string{"state": string(avatar.Failed)}, Kind: "failed", Default: true,
		Title: "Avatar failed", Text: "{avatar} has stopped.[ {reason}]",
	},
	{Event: kindLevelUp, Title: "Avatar levelled up", Text: "{avatar} reached level {level} in {skill}."},
}
