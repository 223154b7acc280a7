package main

import (
	"context"
	"path/filepath"
	"strconv"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/sim/osrsweb"
)

// gielinor simulates Old School RuneScape, whose world has that name: one player's RuneLite, and the public
// web services.
type gielinor struct {
	runeLite *osrs.Plugin
	folder   osrs.Folder // This is RuneLite's data folder.
	web      *osrsweb.Server
}

func startGielinor(dir string) (*gielinor, error) {
	folder := osrs.Folder(filepath.Join(dir, "runelite"))
	if err := folder.SaveProfiles(); err != nil {
		return nil, err
	}
	web, err := osrsweb.Start()
	if err != nil {
		return nil, err
	}
	web.SetItems(append(osrsweb.SampleItems(), osrsweb.SampleGoods()...)) // The wiki's equipment, drops and materials get prices too.
	runeLite, err := osrs.Start(0)
	if err != nil {
		web.Close()
		return nil, err
	}
	return &gielinor{runeLite, folder, web}, nil
}

func (g *gielinor) close() {
	g.runeLite.Close()
	g.web.Close()
}

func (g *gielinor) settings() config.Settings {
	settings := g.web.Settings()
	settings["RUNELITE_DIR"] = string(g.folder)
	settings["RUNELITE_BRIDGE_HOST"] = "127.0.0.1"
	settings["RUNELITE_BRIDGE_PORT"] = strconv.Itoa(int(g.runeLite.Port()))
	settings["OSRS_POLL_INTERVAL"] = "500ms"
	return settings
}

// catchUp plays the past month, and then logs in for today.
func (g *gielinor) catchUp(ctx context.Context, w *waygate) error {
	// Prices are loaded first, because the history records a bank's value only if they are known.
	if err := w.await(ctx, "osrs", "ge_price", `{"nameOrId":"Shark"}`, "Shark"); err != nil {
		return err
	}
	player, now := newPlayer(), time.Now()
	if err := playMonth(ctx, w.hub, player, now); err != nil {
		return err
	}
	if err := g.recordLoot(ctx, w, player, now); err != nil {
		return err
	}
	prepareToday(player, now)
	g.web.SetPlayer(onHiscores(player))
	g.runeLite.Login(player)
	g.runeLite.OpenBank()
	g.runeLite.OpenLogPage("Zulrah")
	if err := w.await(ctx, "osrs", "grand_exchange", `{}`, "Nature rune"); err != nil {
		return err
	}
	return w.await(ctx, "osrs", "whats_next", `{}`, "Ranarr")
}

// step has the player catch one shark. The first catch gains a level, and the second completes a Grand
// Exchange offer.
func (g *gielinor) step(step int) {
	g.runeLite.Play(func(p *osrs.Player) {
		p.XP["Fishing"] += sharkXP
		if step == 1 {
			p.Offers[0].State, p.Offers[0].Completed = "BOUGHT", p.Offers[0].Item.Qty
		}
	})
}
