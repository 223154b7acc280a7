package game_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
)

func TestEachServersRepliesGiveItsSpeed(t *testing.T) {
	const rate = "Target tick rate: %s per second.\nAverage time per tick: %sms (Target: 50.0ms)Percentiles: P50: 3.0ms P95: 4.1ms P99: 9.9ms, sample: 100"
	for name, c := range map[string]struct {
		replies map[string]string
		want    game.Ticks
		lagging bool
	}{
		"vanilla": {
			map[string]string{"tick query": "The game is running normally" + fmt.Sprintf(rate, "20.0", "80.0")},
			game.Ticks{TPS: 12.5, TargetTPS: 20, MSPT: 80, MSPTP95: 4.1, MSPTP99: 9.9}, true,
		},
		"slowed on purpose": {
			map[string]string{"tick query": "The game is frozen" + fmt.Sprintf(rate, "5.0", "0.0")},
			game.Ticks{TPS: 5, TargetTPS: 5, MSPTP95: 4.1, MSPTP99: 9.9, Mode: "frozen"}, false,
		},
		"Paper in German": {
			map[string]string{
				"tps":  "§6TPS from last 1m, 5m, 15m: §a*20,01, §a19,5, §e17,25\n",
				"mspt": "§6Server tick times §e(§7avg§e/§7min§e/§7max§e)§6 from last 5s§7,§6 10s§7,§6 1m§e:\n§6◴ §a3,2§7/§a1,0§7/§a9,9§e, 1,0/1,0/1,0, 14,5/1,0/99,5\n",
			},
			game.Ticks{TPS: 20, TargetTPS: 20, TPS5m: 19.5, TPS15m: 17.25, MSPT: 14.5, MSPTMax: 99.5}, false,
		},
		"Forge": {
			map[string]string{"forge tps": "Dim minecraft:overworld: Mean tick time: 1.000 ms. Mean TPS: 20.000Overall: Mean tick time: 100.000 ms. Mean TPS: 10.000"},
			game.Ticks{TPS: 10, TargetTPS: 20, MSPT: 100}, true,
		},
		"NeoForge": {
			map[string]string{"neoforge tps": "Overworld: 20.000 TPS (1.000 ms/tick)Overall: 16.000 TPS (62.500 ms/tick)"},
			game.Ticks{TPS: 16, TargetTPS: 20, MSPT: 62.5}, false,
		},
	} {
		unknown := map[string]int{}
		meter := game.TickMeter{Server: func(_ context.Context, command string) (string, error) {
			if c.replies[command] == "" {
				if unknown[command]++; unknown[command] > 1 {
					t.Errorf("%s was asked for %q again", name, command)
				}
			}
			return c.replies[command], nil
		}}
		for range 2 {
			if got, err := meter.Measure(t.Context()); got != c.want || got.Lagging() != c.lagging || err != nil {
				t.Errorf("%s: got %+v and %v", name, got, err)
			}
		}
	}
}

func TestAnOldServerIsTimedByItsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := 1000
		meter := game.TickMeter{Server: func(context.Context, string) (string, error) { return fmt.Sprint("The time is ", clock), nil }}
		for _, step := range []struct {
			wait  time.Duration
			ticks int
			tps   float64
			err   error
		}{{0, 0, 0, game.ErrTooSoon}, {time.Second, 12, 0, game.ErrTooSoon}, {9 * time.Second, 108, 12, nil}, {time.Minute, 0, 0, game.ErrClockStopped}} {
			time.Sleep(step.wait)
			clock += step.ticks
			if got, err := meter.Measure(t.Context()); got.TPS != step.tps || !errors.Is(err, step.err) {
				t.Errorf("%+v: got %+v and %v", step, got, err)
			}
		}
	})
}
