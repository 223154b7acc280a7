package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/internal/wire"
)

// The demo sends the history to osrs-state as observations that state their age, as osrs-link does after it
// was cut off from the hub. These types are the part of the link's protocol that the demo needs.
type (
	report struct {
		Version      int           `json:"version"`
		Run          string        `json:"run"`
		Seq          int           `json:"seq"`
		Leaving      bool          `json:"leaving"`
		Observations []observation `json:"observations"`
	}
	observation struct {
		Name   string          `json:"name"`
		Mode   string          `json:"mode"`
		Part   string          `json:"part"`
		Run    string          `json:"run"`
		Seq    int             `json:"seq"`
		AgeMs  int64           `json:"ageMs"`
		Digest string          `json:"digest"`
		Body   json.RawMessage `json:"body"`
	}
	acknowledgement struct {
		Error   string            `json:"error"`
		Refused map[string]string `json:"refused"`
	}
)

const (
	historyDays = 32 // This covers the longest month.
	historyRun  = "demo-history"
)

// sight is a snapshot of RuneLite at one time, as JSON for each part of the account.
type sight struct {
	at    time.Time
	parts map[string]json.RawMessage
}

// playMonth advances the player through the past month, and tells osrs-state.
func playMonth(ctx context.Context, h *hub.Hub, player *osrs.Player, now time.Time) error {
	sights, err := rehearse(ctx, player, now)
	if err != nil {
		return err
	}
	link, err := h.Connect(ctx, bus.Identity{Service: "osrs-link", Instance: wire.DefaultInstance})
	if err != nil {
		return err
	}
	defer link.Close()
	for i, seen := range sights {
		if err := deliver(ctx, link, player.Name, i+1, seen); err != nil {
			return err
		}
	}
	return nil
}

// rehearse plays the past month, and returns each day's snapshots. It uses a separate simulated RuneLite,
// so that the live link does not see them.
func rehearse(ctx context.Context, player *osrs.Player, now time.Time) ([]sight, error) {
	runeLite, err := osrs.Start(0)
	if err != nil {
		return nil, err
	}
	defer runeLite.Close()
	runeLite.Login(player)

	var progress, banks []sight
	for daysAgo := historyDays; daysAgo > 0; daysAgo-- {
		if daysAgo%7 == 3 {
			continue // The player takes one day off each week.
		}
		at := now.Add(-time.Duration(daysAgo) * 24 * time.Hour)
		runeLite.SetClockError(time.Until(at))
		runeLite.Play(func(p *osrs.Player) { spendEvening(p, daysAgo) })
		runeLite.OpenBank()
		parts, err := snapshot(ctx, runeLite)
		if err != nil {
			return nil, err
		}
		progress = append(progress, sight{at, map[string]json.RawMessage{"state": parts["state"], "quests": parts["quests"], "bossKc": parts["bossKc"]}})
		banks = append(banks, sight{at, map[string]json.RawMessage{"bank": parts["bank"]}})
	}
	// The banks are sent last and together. Once osrs-state has recorded a bank's value for today, it
	// records none for an earlier day.
	return append(progress, banks...), nil
}

func snapshot(ctx context.Context, runeLite *osrs.Plugin) (parts map[string]json.RawMessage, err error) {
	response, err := web.Fetch(ctx, http.DefaultTransport, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/snapshot", runeLite.Port()), nil, wire.MaxPayload)
	if err == nil {
		err = json.Unmarshal(response.Body, &parts)
	}
	return parts, err
}

func deliver(ctx context.Context, link *nats.Conn, name string, seq int, seen sight) error {
	r := report{Version: 1, Run: historyRun, Seq: seq, Leaving: true}
	for part, body := range seen.parts {
		r.Observations = append(r.Observations, observation{
			Name: name, Mode: "standard", Part: part, Run: historyRun, Seq: seq,
			AgeMs: time.Since(seen.at).Milliseconds(), Digest: fmt.Sprint(historyRun, seq), Body: body,
		})
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	reply, err := link.RequestWithContext(ctx, wire.LinkSubject("osrs", "")+".report", data)
	if err != nil {
		return err
	}
	var ack acknowledgement
	if err := json.Unmarshal(reply.Data, &ack); err != nil {
		return err
	}
	if ack.Error != "" || len(ack.Refused) > 0 {
		return fmt.Errorf("osrs-state answered %s", reply.Data)
	}
	return nil
}
