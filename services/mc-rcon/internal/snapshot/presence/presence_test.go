package presence

import (
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

func TestWhoWasNearIsKeptForThirtyDays(t *testing.T) {
	log, midnight := Log{t.TempDir()}, time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)
	at := func(minutes int) time.Time { return midnight.Add(time.Duration(minutes) * time.Minute) }
	add := func(minutes int, player, dimension string, x int) {
		if err := log.Add([]Sample{{at(minutes).Unix(), player, dimension, world.Pos{X: x}}}); err != nil {
			t.Fatal(err)
		}
	}
	add(-90, "Early", world.Overworld, 0)
	add(-5, "Eve", world.Overworld, 20)
	if err := os.WriteFile(log.path(midnight), []byte(`{"t":17`), 0o600); err != nil { // A crash cut this line short.
		t.Fatal(err)
	}
	add(5, "Eve", world.Overworld, 3)
	add(6, "Alex", world.Overworld, 40)
	add(7, "Far", world.Overworld, 43)
	add(8, "Below", world.Nether, 0)

	query := Query{world.Overworld, world.Box{Max: world.Pos{X: 10}}, 32, at(-60), at(60)}
	want := Answer{Sampled: 5, Visitors: []Visitor{{"Eve", at(-5), at(5), 0, 2}, {"Alex", at(6), at(6), 30, 1}}}
	for _, step := range []struct {
		now  time.Time
		want Answer
	}{{midnight.Add(Kept), want}, {midnight.Add(Kept + day + time.Second), Answer{}}} {
		expiry := log.Expire(step.now)
		got, err := log.Near(t.Context(), query)
		if diff := cmp.Diff(step.want, got); diff != "" || err != nil || expiry != nil {
			t.Errorf("at %v: %v, %v, %s", step.now, expiry, err, diff)
		}
	}
}
