package bridge

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/waygate/waygate/internal/sim/rsworld"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

func TestCheckLogin(t *testing.T) {
	t.Parallel()
	r := newRig(t, rsworld.Config{})
	check := func(password string) error {
		return worldapi.CheckLogin(t.Context(), r.world.Gateway(), "alder", password)
	}
	if err := errors.Join(check(password), check(password)); err != nil {
		t.Errorf("a new account: %v", err)
	}
	if err := check("another"); !errors.Is(err, worldapi.ErrWrongPassword) {
		t.Errorf("a taken name: %v", err)
	}
	r.world.SetLoginDown(true)
	if err := check(password); err == nil || errors.Is(err, worldapi.ErrWrongPassword) {
		t.Errorf("without the login process: %v", err)
	}
}

// logOut starts logging out, and returns once the button has been pressed.
func (r *rig) logOut(ctx context.Context) <-chan error {
	done := make(chan error, 1)
	go func() { done <- r.LogOut(ctx) }()
	testenv.Eventually(r.t, "the press", func() bool { return len(r.world.Record().Actions) > 0 })
	return done
}

func TestLogOutPressesAgainAfterAFight(t *testing.T) {
	t.Parallel()
	saves := t.TempDir()
	r := playing(t, rsworld.Config{SavesDir: saves})
	r.world.SetCombat("alder", true)
	done := r.logOut(t.Context())
	r.world.SetCombat("alder", false)
	testenv.Eventually(t, "the logout", func() bool {
		r.world.Step()
		return !r.world.Presence("alder").InWorld
	})
	if err := testenv.Receive(t, "LogOut", done); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(saves, "alder.sav")); err != nil {
		t.Error(err)
	}
	if err := r.LogOut(t.Context()); err != nil {
		t.Errorf("a second time: %v", err)
	}
}

func TestALostClientIsNoLogout(t *testing.T) {
	t.Parallel()
	r := playing(t, rsworld.Config{})
	done := r.logOut(t.Context())
	r.world.DropClient("alder")
	if err := testenv.Receive(t, "LogOut", done); !errors.Is(err, ErrNoClient) {
		t.Errorf("got %v", err)
	}
}

func TestLogOutEndsWithItsContext(t *testing.T) {
	t.Parallel()
	r := playing(t, rsworld.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	done := r.logOut(ctx)
	cancel()
	if err := testenv.Receive(t, "LogOut", done); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
