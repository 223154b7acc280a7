package rcon

import (
	"context"
	"slices"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
)

// simulatedPause asks the simulator itself whether it is paused.
type simulatedPause struct{ *minecraft.Server }

func (simulatedPause) WakeTried() {}

func TestAPauseThatBeginsDuringACommandHoldsNobodyUp(t *testing.T) {
	server, err := minecraft.Start(minecraft.Config{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	client := clientOf(t, Target{server.Addr(), server.Password()})
	client.Pause = simulatedPause{server}
	// The rewrite runs after the connection has been checked, and before the command is sent.
	runAsPauseBegins := func(ctx context.Context, command string) (string, error) {
		return client.RunRewritten(ctx, command, func() (string, error) { return command, server.Pause(0) })
	}

	_, err = runAsPauseBegins(WithoutWaking(t.Context()), "list")
	wantError(t, err, proto.OutcomeUnknown, "it was paused")
	if !server.Paused() || !IsPaused(err) {
		t.Errorf("background work woke the server, or did not see its pause: %v", err)
	}

	output, err := runAsPauseBegins(t.Context(), "difficulty")
	if err != nil || output != "The difficulty is Normal" {
		t.Errorf("got %q, %v", output, err)
	}
	if sent := slices.DeleteFunc(server.Commands(), func(c string) bool { return c != "difficulty" }); len(sent) != 1 {
		t.Errorf("the command ran %d times", len(sent))
	}
}
