package spoke_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
)

type note struct {
	Text string `json:"text"`
}

func TestEventsAndStateSurviveAHubRestart(t *testing.T) {
	t.Parallel()
	g := start(t, spoke.Config{})
	for _, text := range []string{"first", "repeat"} {
		if err := g.Emit(t.Context(), spoke.Event{Kind: "chat", Owner: "sam", ID: "1", Cursor: "line 7", Data: note{text}}); err != nil {
			t.Fatal(err)
		}
		if err := g.SetState(t.Context(), spoke.State{Topic: "weather", Data: note{text}}); err != nil {
			t.Fatal(err)
		}
	}
	g.hub.Stop()
	g.hub.Resume()

	events := g.Events("*")
	if len(events) != 1 || events[0].Kind != "chat" || events[0].Owner != "sam" || events[0].Cursor != "line 7" || string(events[0].Data) != `{"text":"first"}` {
		t.Errorf("events: %+v", events)
	}
	if state := g.State("weather"); string(state.Data) != `{"text":"repeat"}` {
		t.Errorf("state: %s", state.Data)
	}
}

func TestMalformedEventsAreRefused(t *testing.T) {
	g := start(t, spoke.Config{})
	wantError(t, g.Emit(t.Context(), spoke.Event{Kind: "a.b"}), proto.Failed, "event kind")
	wantError(t, g.Emit(t.Context(), spoke.Event{Kind: "a", Data: 7}), proto.Failed, "not a JSON object")
	wantError(t, g.Emit(t.Context(), spoke.Event{Kind: "a", Data: note{strings.Repeat("x", 32<<10)}}), proto.TooLarge, "32768")
}

func TestAFloodBecomesOneCountedEvent(t *testing.T) {
	t.Parallel() // the count waits for a heartbeat
	g := start(t, spoke.Config{})
	const sent = 200 // 6 MiB, against a burst of 4
	for range sent {
		if err := g.Emit(t.Context(), spoke.Event{Kind: "spam", Data: note{strings.Repeat("x", 31<<10)}}); err != nil {
			t.Fatal(err)
		}
	}
	testenv.Eventually(t, "the count is stored", func() bool { return len(g.Events("dropped")) > 0 })
	var dropped struct{ Count int }
	if err := json.Unmarshal(g.Events("dropped")[0].Data, &dropped); err != nil {
		t.Fatal(err)
	}
	if stored := len(g.Events("spam")); stored != 132 || dropped.Count != sent-stored {
		t.Errorf("%d stored and %d dropped, of %d", stored, dropped.Count, sent)
	}
}
