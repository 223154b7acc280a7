// Package source opens clients of the public services from their settings: prices, quest requirements, combat data,
// the wiki, Wise Old Man and the hiscores. Each client is a package in this folder, and makes its requests through
// package fetch.
package source

import (
	"cmp"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/services/osrs-state/internal/source/combatdata"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/hiscores"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
	"github.com/waygate/waygate/services/osrs-state/internal/source/quests"
	"github.com/waygate/waygate/services/osrs-state/internal/source/wiki"
	"github.com/waygate/waygate/services/osrs-state/internal/source/wom"
)

const userAgent = "Waygate (self-hosted Old School RuneScape assistant; +https://github.com/waygate/waygate)"

// The settings. Each holds an address, or "off".
const (
	pricesSetting   = "OSRS_PRICES_URL"
	questsSetting   = "OSRS_QUESTS_URL"
	womSetting      = "OSRS_WOM_URL"
	hiscoresSetting = "OSRS_HISCORES_URL"
	combatSetting   = "OSRS_COMBAT_URL"
	wikiSetting     = "OSRS_WIKI_URL"
)

// Sources holds a client of each service. Share one Sources in a process: the
// caches and rate limits live here. No client is nil; one that is switched off
// says so in its errors.
type Sources struct {
	Prices   *prices.Client
	Quests   *quests.Client
	WOM      *wom.Client
	Hiscores *hiscores.Client
	Combat   *combatdata.Client
	Wiki     *wiki.Client
}

// Open checks the settings, and makes no request. Logger and now may be nil.
func Open(settings config.Settings, logger *slog.Logger, now func() time.Time) (*Sources, error) {
	var problems []error
	open := func(name, setting, address string, perMinute int) *fetch.Source {
		source, err := fetch.NewSource(fetch.Config{
			Name: name, Setting: setting, URL: address, PerMinute: perMinute, Serial: setting == wikiSetting,
			UserAgent: userAgent, Dir: cacheDir(settings), Logger: logger, Now: now,
		})
		problems = append(problems, err)
		return source
	}
	sources := &Sources{
		Prices:   prices.New(open("the OSRS Wiki price service", pricesSetting, cmp.Or(settings[pricesSetting], prices.DefaultURL), 120)),
		Quests:   quests.New(open("the OSRS Wiki quest table", questsSetting, cmp.Or(settings[questsSetting], quests.DefaultURL), 10)),
		WOM:      wom.New(open("Wise Old Man", womSetting, cmp.Or(settings[womSetting], wom.DefaultURL), 20)),
		Hiscores: hiscores.New(open("the hiscores service", hiscoresSetting, hiscores.BaseURL(cmp.Or(settings[hiscoresSetting], hiscores.DefaultURL)), 30)),
		Combat:   combatdata.New(open("the OSRS Wiki's combat data", combatSetting, cmp.Or(settings[combatSetting], combatdata.DefaultURL), 16)),
		Wiki:     wiki.New(open("the OSRS Wiki", wikiSetting, cmp.Or(settings[wikiSetting], wiki.DefaultURL), 120)),
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return sources, nil
}

func cacheDir(settings config.Settings) string {
	if settings.DataDir() == "" {
		return ""
	}
	return filepath.Join(settings.DataDir(), "cache", "osrs")
}
