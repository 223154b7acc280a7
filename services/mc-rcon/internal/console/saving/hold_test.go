package saving_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/saving"
)

// repairOnce runs the first check of Repair, and stops it there.
func (s *server) repairOnce() {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	repairing := s.Saver
	repairing.Server = func(ctx context.Context, command string) (string, error) {
		defer cancel()
		return s.Server(ctx, command)
	}
	must(s.t, repairing.Repair(ctx))
}

func TestAHoldKeepsTheFilesStillUntilItIsReleased(t *testing.T) {
	t.Parallel()
	minecraft.RunEach(t, func(t *testing.T, config minecraft.Config) {
		s := start(t, config)
		ctx, hangUp := context.WithCancel(t.Context())
		release, err := s.Hold(ctx)
		must(t, err)
		hangUp()

		shared, sharedErr := s.Ensure(t.Context(), saving.ForReaders)
		_, forwardErr := s.Forward(t.Context(), flush, func() (string, error) { return s.Server(t.Context(), flush) })
		if sent := s.sent(); !slices.Equal(sent, []string{"save-off", flush}) || !s.isOff() || !shared.Shared || proto.CodeOf(forwardErr) != proto.Busy {
			t.Errorf("sent %q; a reader got %v, and a caller's save-all %v", sent, sharedErr, forwardErr)
		}

		waited := make(chan error)
		go func() { _, err := s.Ensure(t.Context(), 0); waited <- err }()
		must(t, errors.Join(release(), <-waited))
		if sent := s.sent(); !slices.Equal(sent, []string{"save-on", flush}) || s.isOff() {
			t.Errorf("sent %q", sent)
		}
	})
}

func TestAHoldLeavesAnotherToolsSaveOffAlone(t *testing.T) {
	t.Parallel()
	for _, quiet := range []bool{false, true} {
		s := start(t, minecraft.Config{QuietRCON: quiet})
		s.other("save-off")
		if _, err := s.Hold(t.Context()); !errors.Is(err, saving.ErrOff) || !s.isOff() || slices.Contains(s.sent(), flush) {
			t.Errorf("with a quiet log %t: got %v", quiet, err)
		}
	}

	s := start(t, minecraft.Config{})
	release, err := s.Hold(t.Context())
	must(t, err)
	s.other("save-on")
	s.other("save-off")
	if must(t, release()); !s.isOff() {
		t.Error("a save-off that came during the hold was taken back")
	}
}

func TestASaveOffThatCameAfterTheDeathOfAHoldIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	release, err := s.Hold(t.Context())
	must(t, err)
	left := t.TempDir()
	must(t, errors.Join(os.CopyFS(left, os.DirFS(s.Data)), release())) // This save-on stands for an operator's.
	s.other("save-off")
	s.Data = left
	if _, err := s.Ensure(t.Context(), 0); !errors.Is(err, saving.ErrOff) || !s.isOff() {
		t.Errorf("got %v", err)
	}
}

func TestSavingIsTurnedOnAfterADeathAtAnyStepOfAHold(t *testing.T) {
	t.Parallel()
	for _, last := range []string{"save-off", flush, "the copy", "the copy, after which the log has another path"} {
		s := start(t, minecraft.Config{})
		// What a killed process leaves is the data folder as it was at that moment, without locks.
		left, dying := t.TempDir(), s.Saver
		die := func() { must(t, os.CopyFS(left, os.DirFS(s.Data))) }
		dying.Server = func(ctx context.Context, command string) (string, error) {
			switch command {
			case "save-on":
				return "", proto.Errorf(proto.Unavailable, "It is dead.")
			case last:
				defer die()
			}
			return s.Server(ctx, command)
		}
		release, err := dying.Hold(t.Context())
		if must(t, err); strings.HasPrefix(last, "the copy") {
			die()
		}
		if release() == nil || !s.isOff() {
			t.Fatal("saving is not off")
		}
		if s.Data = left; strings.Contains(last, "another path") {
			moved := filepath.Join(t.TempDir(), "logs")
			must(t, os.Symlink(filepath.Dir(s.Log.Path), moved))
			s.Log.Path = filepath.Join(moved, filepath.Base(s.Log.Path))
		}
		if s.repairOnce(); s.isOff() {
			t.Errorf("after a death during %s, saving stayed off", last)
		}
	}
}
