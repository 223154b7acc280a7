package tools

import (
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
)

// notifications says how the events read on a phone. The fields are those of account.Event.
var notifications = []spoke.Notification{
	{Event: account.PatchReady, Default: true, Title: "Patch ready", Text: "{account}: [{produce} in ]{region}[ ({patch})]"},
	{Event: account.BirdHouseReady, Default: true, Title: "Bird house ready", Text: "{account}: {space}[ ({type})]"},
	{
		Event: account.OfferFilled, When: map[string]string{"state": "SOLD"}, Default: true,
		Title: "Offer filled", Text: "{account} sold {quantity} × {item}[ for {coins} coins].",
	},
	{Event: account.OfferFilled, Default: true, Title: "Offer filled", Text: "{account} bought {quantity} × {item}[ for {coins} coins]."},
	{Event: account.PriceAlert, Default: true, Title: "Price alert", Text: "{item} is at {price} coins[, under {below}][, over {above}]."},
	{Event: account.LevelUp, Title: "Level up", Text: "{account} reached level {level} in {skill}."},
	{Event: account.QuestFinished, Title: "Quest finished", Text: "{account} finished {quest}."},
}
