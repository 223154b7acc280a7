// Package doctor checks the settings of the public services, for `waygate doctor`.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/services/osrs-state/internal/source"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// probePlayer is a well-known account, so that no user's name is sent.
const probePlayer = "Lynx Titan"

// A check reads from one service, and describes what it got.
type check struct {
	name, setting, neededBy string
	probe                   func(context.Context, *source.Sources) (string, error)
}

var checks = []check{
	{"OSRS prices", source.PricesSetting, "prices and bank values", probePrices},
	{"OSRS quest table", source.QuestsSetting, "quest requirements", probeQuests},
	{"Wise Old Man", source.WOMSetting, "other players' gains", probeWOM},
	{"OSRS hiscores", source.HiscoresSetting, "hiscores", probeHiscores},
	{"OSRS combat data", source.CombatSetting, "DPS figures or gear advice", probeCombat},
	{"OSRS Wiki", source.WikiSetting, "drops, item sources or wiki pages", probeWiki},
}

// Run checks each service's setting. It contacts an address that the operator has set, but not
// the public services, because scripts may run the doctor often.
func Run(ctx context.Context, settings config.Settings) []service.Finding {
	findings := make([]service.Finding, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		running.Go(func() { findings[i] = c.run(ctx, strings.TrimSpace(settings[c.setting])) })
	}
	running.Wait()
	return findings
}

func (c check) run(ctx context.Context, address string) service.Finding {
	finding := service.Finding{Check: c.name}
	if address == "" {
		finding.Detail = "uses the public service when a tool needs it; not contacted now"
		return finding
	}
	// Without a data folder, a kept copy cannot hide a failure.
	sources, err := source.Open(config.Settings{c.setting: address}, nil, nil)
	if err == nil {
		finding.Detail, err = c.probe(ctx, sources)
	}
	switch {
	case errors.Is(err, fetch.ErrOff):
		finding.Level, finding.Detail = service.Note, "switched off, so there are no "+c.neededBy
		finding.Fix = "remove " + c.setting + " to use the public service"
	case errors.Is(err, fetch.ErrNotFound):
		finding.Level, finding.Detail = service.Note, "answers, but does not know the player "+probePlayer
		finding.Fix = "if no player is found, check the path in " + c.setting
	case err != nil:
		finding.Level, finding.Detail = service.Problem, err.Error()
		finding.Fix = "correct " + c.setting + ", or remove it to use the public service"
	}
	return finding
}

func probePrices(ctx context.Context, s *source.Sources) (string, error) {
	if _, _, err := s.Prices.Catalog(ctx); err != nil {
		return "", err
	}
	latest, _, err := s.Prices.Latest(ctx)
	return fmt.Sprintf("has prices for %d items", len(latest)), err
}

func probeQuests(ctx context.Context, s *source.Sources) (string, error) {
	table, _, err := s.Quests.Table(ctx)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("has %d entries", table.Len()), nil
}

func probeWOM(ctx context.Context, s *source.Sources) (string, error) {
	_, _, err := s.WOM.Gains(ctx, probePlayer, "day")
	return "answers", err
}

func probeHiscores(ctx context.Context, s *source.Sources) (string, error) {
	_, _, err := s.Hiscores.Lookup(ctx, probePlayer, "main")
	return "answers", err
}

func probeCombat(ctx context.Context, s *source.Sources) (string, error) {
	catalog, _, err := s.Combat.Catalog(ctx)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("has %d items and %d monsters", len(catalog.Items), len(catalog.Monsters)), nil
}

func probeWiki(ctx context.Context, s *source.Sources) (string, error) {
	_, err := s.Wiki.DropsFrom(ctx, "Zulrah")
	return "answers", err
}
