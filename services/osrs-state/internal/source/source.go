// Package source opens clients of the public services from their settings: prices, quest requirements, combat data,
// the wiki, Wise Old Man and the hiscores. The clients are in the packages of this folder, and make their requests
// through package fetch.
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
	"github.com/waygate/waygate/services/osrs-state/internal/source/players"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
	"github.com/waygate/waygate/services/osrs-state/internal/source/quests"
	"github.com/waygate/waygate/services/osrs-state/internal/source/wiki"
)

const userAgent = "Waygate (self-hosted Old School RuneScape assistant; +https://github.com/waygate/waygate)"

// The settings. Each holds an address, or "off".
const (
	PricesSetting   = "OSRS_PRICES_URL"
	QuestsSetting   = "OSRS_QUESTS_URL"
	WOMSetting      = "OSRS_WOM_URL"
	HiscoresSetting = "OSRS_HISCORES_URL"
	CombatSetting   = "OSRS_COMBAT_URL"
	WikiSetting     = "OSRS_WIKI_URL"
)

// Sources holds a client of each service. Share one Sources in a process: the
// caches and rate limits live here. No client is nil; one that is switched off
// says so in its errors.
type Sources struct {
	Prices   *prices.Client
	Quests   *quests.Client
	WOM      *players.WOM
	Hiscores *players.Hiscores
	Combat   *combatdata.Client
	Wiki     *wiki.Client
}

// Open checks the settings, and makes no request. Logger and now may be nil.
func Open(settings config.Settings, logger *slog.Logger, now func() time.Time) (*Sources, error) {
	var problems []error
	open := func(name, setting, address string, perMinute int) *fetch.Source {
		source, err := fetch.NewSource(fetch.Config{
			Name: name, Setting: setting, URL: address, PerMinute: perMinute, Serial: setting == WikiSetting,
			UserAgent: userAgent, Dir: cacheDir(settings), Logger: logger, Now: now,
		})
		problems = append(problems, err)
		return source
	}
	sources := &Sources{
		Prices:   prices.New(open("the OSRS Wiki price service", PricesSetting, cmp.Or(settings[PricesSetting], prices.DefaultURL), 120)),
		Quests:   quests.New(open("the OSRS Wiki quest table", QuestsSetting, cmp.Or(settings[QuestsSetting], quests.DefaultURL), 10)),
		WOM:      players.NewWOM(open("Wise Old Man", WOMSetting, cmp.Or(settings[WOMSetting], players.WOMURL), 20)),
		Hiscores: players.NewHiscores(open("the hiscores service", HiscoresSetting, players.HiscoresBase(cmp.Or(settings[HiscoresSetting], players.HiscoresURL)), 30)),
		Combat:   combatdata.New(open("the OSRS Wiki's combat data", CombatSetting, cmp.Or(settings[CombatSetting], combatdata.DefaultURL), 16)),
		Wiki:     wiki.New(open("the OSRS Wiki", WikiSetting, cmp.Or(settings[WikiSetting], wiki.DefaultURL), 120)),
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
