package tools

import (
	"cmp"
	"context"
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

type clientStatus struct {
	plugin.Health
	Username string `json:"username,omitzero"`

	Account            string          `json:"account,omitzero"`
	AccountNote        string          `json:"accountNote,omitzero"`
	Online             bool            `json:"online"`
	ObservedAt         time.Time       `json:"observedAt,omitzero"`
	ObservedSecondsAgo *int64          `json:"observedSecondsAgo,omitzero"`
	LinkConnected      bool            `json:"linkConnected"`
	Problems           []string        `json:"problems,omitzero"`
	FileSources        []plugin.Source `json:"fileSources,omitempty"`
	LeftOut            []string        `json:"leftOut,omitzero"`
	Note               string          `json:"note,omitzero"`
}

// clientStatus serves client_status. Unlike the other tools, it answers before any account has been seen, when it
// is needed most.
func (t tools) clientStatus(_ context.Context, call *spoke.Call, in accountArg) (clientStatus, error) {
	var status clientStatus
	key := account.Key{Owner: call.Owner}
	v, err := t.accounts.Find(call.Owner, in.Account)
	switch {
	case err == nil:
		key, status.Account, status.Online = v.Key, v.ID(), v.Online
		status.AccountNote = v.Note()
	case in.Account != "":
		return status, err
	}

	client := t.accounts.Client(key)
	status.Health, status.LinkConnected, status.Problems = client.Health, client.Linked, client.Problems
	status.LeftOut, status.FileSources = client.Files.LeftOut, client.Files.Sources
	status.Status, status.Service, status.LoggedIn = "ok", plugin.Service, status.Online
	status.Version, status.Build = cmp.Or(status.Version, "unknown"), cmp.Or(status.Build, "unknown")
	if status.Online {
		status.Username = v.Name
	}
	if status.ObservedAt = client.SeenAt; err == nil {
		status.ObservedAt = times.Later(client.SeenAt, v.LastSeen)
	}
	if !status.ObservedAt.IsZero() {
		status.ObservedSecondsAgo = new(max(0, int64(t.accounts.Now().Sub(status.ObservedAt).Seconds())))
	}

	switch {
	case !client.Linked:
		status.GameState, status.MsSinceLastTick = "UNKNOWN", -1
		status.Note = "No osrs-link is reporting: the gaming PC is off, or the link is not running there. Other tools answer from what was last seen."
	case !client.Running && status.Online:
		status.GameState, status.MsSinceLastTick = "LOGGED_IN", -1
	case !client.Running && len(status.FileSources) > 0:
		status.GameState, status.MsSinceLastTick = "CLOSED", -1
		status.Note = "The link follows RuneLite's files. They show a login only while an exporter plugin writes, so RuneLite may be open all the same."
	case !client.Running:
		status.GameState, status.MsSinceLastTick = "CLOSED", -1
		status.Note = "RuneLite is closed, or its MCP Server plugin is off. Other tools answer from what was last seen."
	}
	return status, nil
}
