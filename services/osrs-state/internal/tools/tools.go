// Package tools serves what Waygate knows of accounts: the plugin's eight tools and seventeen
// routes, progress over time, and the tools that list, rename and forget accounts.
package tools

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker"
)

// maxResult is the size that a result keeps to, leaving room for a note.
const maxResult = wire.MaxResultBytes - 500

type tools struct {
	accounts *tracker.Tracker
	finder   Finder
	sources  *source.Sources
}

// Register adds the tools and resources to s.
func Register(s *spoke.Spoke, accounts *tracker.Tracker, sources *source.Sources) {
	s.DeclareEvents(account.EventKinds...)
	s.DeclareNotifications(notifications...)
	t := tools{accounts, Finder{accounts, sources.Prices}, sources}
	handle(s, "client_status", t.clientStatus)
	handle(s, "game_state", about(t, gameState))
	handle(s, "combat_achievements", about(t, combatAchievements))
	handle(s, "collection_log", about(t, collectionLog))
	handle(s, "bank_snapshot", t.bankSnapshot)
	handle(s, "find_item", about(t, findItem))
	handle(s, "grand_exchange", about(t, grandExchange))
	handle(s, "farming_state", about(t, farmingState))
	handle(s, "progress_delta", t.progressDelta)
	handle(s, "list_accounts", t.listAccounts)
	handle(s, "rename_account", t.renameAccount)
	handle(s, "forget_account", t.forgetAccount)
	t.registerResources(s)
}

type handler[In, Out any] = func(context.Context, *spoke.Call, In) (Out, error)

// handle registers a tool that reads accounts, and refuses it to Minecraft chat.
func handle[In, Out any](s *spoke.Spoke, name string, h handler[In, Out]) {
	spoke.Handle(s, proto.Contract("osrs", name), func(ctx context.Context, call *spoke.Call, in In) (none Out, _ error) {
		if account.InPublic(call.Principal()) {
			return none, account.ErrInPublic
		}
		return h(ctx, call, in)
	})
}

// accountArg is the argument that most tools share.
type accountArg struct {
	Account string `json:"account"`
}

func (a accountArg) selected() string { return a.Account }

// about turns a function of one account into a handler, which first finds the account that the call names.
func about[In interface{ selected() string }](t tools, answer func(account.View, In) (document, error)) handler[In, document] {
	return func(_ context.Context, call *spoke.Call, in In) (document, error) {
		view, err := t.finder.Find(call.Owner, in.selected())
		if err != nil {
			return nil, err
		}
		return answer(view, in)
	}
}

// document is a result that holds the plugin's fields, known or not, and Waygate's.
type document = jsontext.Value

// compose joins values that encode as JSON objects. Where two have a field, the
// later wins, so no field of a future plugin can displace one of Waygate's.
func compose(values ...any) (document, error) {
	all := map[string]jsontext.Value{}
	for _, value := range values {
		data, err := json.Marshal(value, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		members, err := plugin.Members(data)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, members)
	}
	return json.Marshal(all, json.Deterministic(true))
}

// dated is account.Observed with the plugin's name for the same time.
type dated struct {
	account.Observed
	CapturedAt time.Time `json:"capturedAt,omitzero"`
}

// datedBy returns the account's name and the age of the oldest of the parts.
func datedBy(v account.View, parts ...plugin.Part) dated {
	observed := v.Observed(parts...)
	return dated{observed, observed.ObservedAt}
}

type note struct {
	Note string `json:"note,omitzero"`
}

// neverSeen returns the error for a part that has not been read yet.
func neverSeen(v account.View, what string) error {
	return spoke.Errorf(spoke.Unavailable, "Waygate has not read the %s of %s yet. `waygate doctor` on the gaming PC says which "+
		"RuneLite plugin would add it, and client_status says what cannot be read.", what, v.ID())
}

// contains reports whether text holds part, ignoring case.
func contains(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(strings.TrimSpace(part)))
}

// composedSize returns the length of a value as compose encodes it.
func composedSize(value any) int {
	data, _ := json.Marshal(value) // Encoding the whole result reports any failure.
	return len(data)
}
