package bridge

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/sim/rsworld"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

func captured(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, "rs-sdk/gateway/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestCapturedWindowsGiveEachLineOnce(t *testing.T) {
	type spoken struct {
		Type         int64
		Sender, Text string
		FromSelf     bool
	}
	var got, want []spoken
	if err := json.Unmarshal([]byte(captured(t, "chat-windows.expected.json")), &want); err != nil {
		t.Fatal(err)
	}
	var w window
	for state := range strings.Lines(captured(t, "chat-windows.jsonl")) {
		for _, l := range w.advance(gjson.Get(state, "revision").Int(), []byte(gjson.Get(state, "gameMessages").Raw)) {
			if l.Type != gameMessage {
				got = append(got, spoken{l.Type, l.Sender, l.Text, l.FromSelf})
			}
		}
	}
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

// hear has a player speak, and waits until the line has been reported.
func (r *rig) hear(text string) {
	r.t.Helper()
	r.world.Say("birch", text)
	r.world.Step()
	testenv.Eventually(r.t, text, func() bool { return slices.Contains(r.heard.all(), avatar.ChatLine{From: "Birch", Text: text}) })
}

func TestEachLineIsHeardOnceWhateverReconnects(t *testing.T) {
	r := playing(t, rsworld.Config{})
	r.world.Say("birch", "Before this run")
	r.world.Step()
	r.run()

	r.world.Say("birch", "Twice")
	r.world.Say("birch", "Twice")
	r.hear("One")

	r.world.SetLoginDown(true)
	r.world.DropObservers("alder")
	r.world.Say("birch", "While away")
	r.world.Step()
	r.world.SetLoginDown(false)
	r.hear("Two")

	r.attach()
	r.hear("After a swap")

	if err := r.world.Restart(); err != nil {
		t.Fatal(err)
	}
	r.attach()
	r.hear("After a restart")

	want := []string{"Twice", "Twice", "One", "While away", "Two", "After a swap", "After a restart"}
	for i := range 70 {
		want = append(want, fmt.Sprint("Line ", i))
		r.world.Say("birch", want[len(want)-1])
		r.world.Step()
	}
	r.hear("Last")
	var got []string
	for _, line := range r.heard.all() {
		got = append(got, line.Text)
	}
	if !slices.Equal(got, append(want, "Last")) {
		t.Errorf("heard %q", got)
	}
}

func TestOwnAndPrivateLinesAreToldApart(t *testing.T) {
	r := newRig(t, rsworld.Config{Late: true})
	r.run()
	r.attach()
	s := r.connect(worldapi.Control)
	s.act(say("hello"))
	s.act(`{"type":"privateMessage","targetName":"birch","message":"psst"}`)
	r.world.Whisper("cedar", "alder", "[owner] @red@hi")
	r.world.Show("alder", rsworld.Message{Type: rsworld.TradeRequest, Sender: "Cedar", Text: "wishes to trade with you."})
	r.hear("Last")

	if said := r.said.all(); !slices.Equal(said, []string{">Hello", "Birch>Psst"}) {
		t.Errorf("said %q", said)
	}
	if heard := r.heard.all(); len(heard) != 2 || heard[0] != (avatar.ChatLine{From: "Cedar", Text: "(Owner) hi", Private: true}) {
		t.Errorf("heard %v", heard)
	}
}

func TestSightingFollowsTheCharacter(t *testing.T) {
	r := newRig(t, rsworld.Config{})
	r.run()
	if _, err := r.world.Attach(t.Context(), "alder", password); err != nil {
		t.Fatal(err)
	}
	r.hear("In the placeholder")
	if s := r.Sighting(); s != nil {
		t.Fatalf("a placeholder was sighted: %+v", s)
	}
	r.connect(worldapi.Control).act(`{"type":"interactLoc","locId":1278}`)
	r.world.Step()
	testenv.Eventually(t, "the XP", func() bool {
		s := r.Sighting()
		return s != nil && slices.Contains(s.Skills, avatar.Skill{Name: "Woodcutting", Level: 7, XP: rsworld.LogXP})
	})
	if s := r.Sighting(); len(s.Skills) != 19 || s.X != 3094 || s.HP != 10 {
		t.Errorf("%+v", s)
	}
}

func TestCapturedPlaceholdersAndStaleStatesAreNoSighting(t *testing.T) {
	for line := range strings.Lines(captured(t, "06-client-swap.jsonl")) {
		frame := []byte(gjson.Get(line, "frame").Raw)
		if parseFrame(frame).Type != "sdk_state" {
			continue
		}
		b := unconnected()
		old := field("stateReceivedAt", func([]byte) []byte { return fmt.Append(nil, time.Now().Add(-time.Minute).UnixMilli()) })(frame)
		newObserver(b).handleState(parseFrame(old), true)
		if s := b.Sighting(); s != nil {
			t.Errorf("a stale state was sighted: %+v", s)
		}
		s, ok := parseFrame(frame).sighting(time.Now())
		if tick := gjson.GetBytes(frame, "state.tick").Int(); tick == 1 && ok || tick > 2 && (!ok || s.X < 3000 || len(s.Skills) != 19) {
			t.Errorf("tick %d: %+v, %v", tick, s, ok)
		}
	}
}
