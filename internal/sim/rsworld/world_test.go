package rsworld_test

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/waygate/waygate/internal/sim/rsworld"
	"github.com/waygate/waygate/internal/testenv"
)

// play attaches alder's client, and returns its controller.
func play(t *testing.T, w *rsworld.World) socket {
	t.Helper()
	if _, err := w.Attach(t.Context(), "alder", "secret"); err != nil {
		t.Fatal(err)
	}
	sdk := dial(t, w)
	sdk.send(`{"type":"sdk_connect","username":"alder","password":"secret"}`)
	sdk.must(false)
	return sdk
}

func (s socket) act(action string) {
	s.t.Helper()
	s.send(`{"type":"sdk_action","actionId":"a","action":` + action + `}`)
	if answer := s.must(false); !answer.Get("result.success").Bool() {
		s.t.Fatal(answer)
	}
}

func TestFirstStateIsAPlaceholderAndTheNextIsFullSize(t *testing.T) {
	w := start(t, rsworld.Config{})
	sdk := play(t, w)
	w.Step()
	w.Step()
	if first := sdk.must(true); first.Get("state.player.maxHp").Int() != 0 {
		t.Errorf("first player: %s", first.Get("state.player"))
	}
	second := sdk.must(true)
	if size := len(second.Raw); size < 22_000 || size > 27_000 || second.Get("state.player.maxHp").Int() != 10 {
		t.Errorf("%d bytes, player %s", size, second.Get("state.player"))
	}
}

func TestLogoutSavesTheXP(t *testing.T) {
	dir := t.TempDir()
	w := start(t, rsworld.Config{SavesDir: dir})
	sdk := play(t, w)
	sdk.act(`{"type":"interactLoc","locId":1278}`)
	sdk.act(`{"type":"clickComponent","componentId":2458}`)
	w.Step()
	save, err := os.ReadFile(filepath.Join(dir, "alder.sav"))
	if err != nil {
		t.Fatal(err)
	}
	end := len(save) - 4
	if binary.BigEndian.Uint32(save[end:]) != crc32.ChecksumIEEE(save[:end]) || binary.BigEndian.Uint32(save[28+8*5:]) != rsworld.LogXP*10 {
		t.Errorf("save: %x", save)
	}
	if p := w.Presence("alder"); p.InWorld || p.Clients != 0 {
		t.Errorf("after logout: %+v", p)
	}
}

func TestOneChatPacketCountsEachTick(t *testing.T) {
	w := start(t, rsworld.Config{Late: true})
	sdk := play(t, w)
	sdk.act(`{"type":"say","message":"one"}`)
	sdk.act(`{"type":"say","message":"two"}`)
	w.Step()
	sdk.act(`{"type":"privateMessage","targetName":"Birch","message":"three"}`)
	w.Step()
	want := []rsworld.Chat{{From: "alder", Text: "One"}, {From: "alder", To: "birch", Text: "Three"}}
	if got := w.Record().Chat; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestRestartKeepsAccountsAndDropsClients(t *testing.T) {
	w := start(t, rsworld.Config{WebAddr: testenv.FreeAddr(t), GatewayAddr: testenv.FreeAddr(t)})
	done, err := w.Attach(t.Context(), "alder", "secret")
	if err != nil {
		t.Fatal(err)
	}
	before := w.Gateway()
	if err := w.Restart(); err != nil || w.Gateway() != before {
		t.Fatalf("restarted on %s: %v", w.Gateway(), err)
	}
	testenv.Receive(t, "the client's end", done)
	if _, err := w.Attach(t.Context(), "Alder", "other"); err == nil {
		t.Error("another password was accepted")
	}
	play(t, w)
}
