package scheduler

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/saves"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// woodcutter returns a save with that much Woodcutting XP.
func woodcutter(xp uint32) []byte {
	body := make([]byte, 150)
	copy(body, []byte{0x20, 0x04, 0, 7})
	binary.BigEndian.PutUint32(body[28+8*5:], xp*10)
	return binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body))
}

func TestHiscoresFollowTheSaves(t *testing.T) {
	s, ctx, written := storetest.New(t), t.Context(), time.Now().Add(-time.Hour)
	claim := storetest.Claimed(t, s, "alder")
	scores := hiscoreUpdater{folder: store.SavesFolder{Name: "one"}, dir: t.TempDir(), store: s, read: map[string]time.Time{}}
	expect := func(save []byte, wantErr error, wantXP ...int64) {
		t.Helper()
		if path := filepath.Join(scores.dir, "alder.sav"); save != nil {
			written = written.Add(time.Minute)
			storetest.OK(t, os.WriteFile(path, save, 0o600), os.Chtimes(path, written, written))
		}
		if err := scores.update(ctx, map[string]string{"alder": "life", "unsaved": "life"}); !errors.Is(err, wantErr) {
			t.Errorf("got %v, want %v", err, wantErr)
		}
		stored, err := s.Scores(ctx)
		var xp []int64
		for _, score := range stored {
			xp = append(xp, score.Skills[8].XP)
		}
		if err != nil || !slices.Equal(xp, wantXP) {
			t.Errorf("got %v, %v, want %v", xp, err, wantXP)
		}
	}
	expect(woodcutter(100), nil) // until the avatar has logged in, the name may be someone else's
	storetest.OK(t, claim.SaveSighting(ctx, avatar.Sighting{At: time.Now(), Skills: []avatar.Skill{}}))
	expect(nil, nil, 100)
	expect(woodcutter(200)[:90], saves.ErrDamaged, 100)
	expect(woodcutter(300), nil, 300)

	written = written.Add(-24 * time.Hour) // A backup is restored, with its old time.
	expect(woodcutter(150), nil, 150)
	another := hiscoreUpdater{folder: store.SavesFolder{Name: "two"}, dir: t.TempDir(), store: s, read: map[string]time.Time{}}
	storetest.OK(t, another.update(ctx, map[string]string{"alder": "life"}))
	expect(nil, nil, 150)
	storetest.OK(t, os.Remove(filepath.Join(scores.dir, "alder.sav")))
	expect(nil, nil)

	// The world moves to another machine, first with an older save and then with none.
	expect(woodcutter(400), nil, 400)
	written = written.Add(-24 * time.Hour)
	scores = hiscoreUpdater{folder: store.SavesFolder{Name: "three", Authoritative: true}, dir: t.TempDir(), store: s, read: map[string]time.Time{}}
	expect(woodcutter(50), nil, 50)
	scores = hiscoreUpdater{folder: store.SavesFolder{Name: "four", Authoritative: true}, dir: t.TempDir(), store: s, read: map[string]time.Time{}}
	expect(nil, nil)
}
