package osrsstate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/service/servicetest"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/account/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker/store"
)

// BenchmarkReadsWithAYearOfHistory reports how much slower a call is for an
// account with a year of history than for one with a day's. The goal is 1.5.
func BenchmarkReadsWithAYearOfHistory(b *testing.B) {
	hub := hubtest.Start(b)
	conn := hub.Connect(bus.Identity{Service: "osrs-state"})
	js, _ := jetstream.New(conn) // it fails only for an option
	bucket, err := service.OpenBucket(b.Context(), conn, bus.PrivateName("osrs-state", "default"), hub.Logger)
	if err != nil {
		b.Fatal(err)
	}
	for name, days := range map[string]int{"day": 1, "year": 365} {
		if err := storeGrinder(b, store.New(js, bucket), name, days); err != nil {
			b.Fatal(err)
		}
	}
	servicetest.Start(b, hub, stateService, bus.Identity{},
		config.Settings{"OSRS_PRICES_URL": "off", "OSRS_QUESTS_URL": "off", "OSRS_WOM_URL": "off", "OSRS_HISCORES_URL": "off", "OSRS_COMBAT_URL": "off", "OSRS_WIKI_URL": "off"})
	client := hub.Client(address)

	for _, c := range []struct{ name, tool, arguments string }{
		{"game_state", "game_state", `{"account":%q}`},
		{"progress", "progress_delta", `{"account":%q,"period":"year","chart":false}`},
		{"progress with chart", "progress_delta", `{"account":%q,"period":"year"}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			spent := map[string]time.Duration{}
			for b.Loop() {
				for _, name := range []string{"day", "year"} {
					request := rpc.Request{Game: "osrs", Instance: "default", Name: c.tool, Principal: client.Principal, Arguments: fmt.Appendf(nil, c.arguments, name)}
					start := time.Now()
					if _, err := hub.Catalog().Call(b.Context(), request); err != nil {
						b.Fatal(err)
					}
					spent[name] += time.Since(start)
				}
			}
			b.ReportMetric(float64(spent["year"])/float64(spent["day"]), "year/day")
		})
	}
}

// storeGrinder stores an account that trained every skill, eight hours a day.
func storeGrinder(b *testing.B, s *store.Store, name string, days int) error {
	now, h := time.Now(), history.New()
	xp, state := osrs.NewPlayer(name).XP, plugin.State{Skills: map[string]plugin.Skill{}}
	for day := days; day > 0; day-- {
		for minute := 0; minute < 8*60; minute += 5 {
			at, values := now.AddDate(0, 0, -day).Add(time.Duration(minute)*time.Minute), map[string]int64{}
			for skill := range xp {
				xp[skill] += 300
				values[history.XP+skill], state.Skills[skill] = xp[skill], plugin.Skill{Level: 50, XP: xp[skill]}
			}
			h.Saw(at)
			h.Record(at, values)
		}
	}
	h.Thin(now)

	key := account.Key{Name: name, Mode: plugin.Standard}
	record, err := store.EncodePart(plugin.PartState, &account.Known[plugin.State]{Value: state, Stamp: account.Stamp{At: now}})
	if err != nil {
		return err
	}
	if err := s.PutPart(b.Context(), key, plugin.PartState, record); err != nil {
		return err
	}
	if err := s.PutHead(b.Context(), key, store.Head{Name: name, LastSeen: now, Sessions: h.Sessions()}); err != nil {
		return err
	}
	return s.PutHistory(b.Context(), key, h)
}
