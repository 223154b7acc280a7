package status

import (
	"net"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
)

func TestSustainedLagIsAnnouncedOnceAStretch(t *testing.T) {
	// Each letter is a measurement, 30 seconds after the last: slow, fine, or none.
	const measurements = "sssfssssss" + "fsssss" + "fff" + "ss-ssss" + "s"
	var f faults
	var announced []int
	for i, letter := range measurements {
		ticks := map[rune]*game.Ticks{'s': {TPS: 9, TargetTPS: 20}, 'f': {TPS: 19, TargetTPS: 20}}[letter]
		f.noteTicks(ticks, time.Unix(int64(30*i), 0))
		if lag := f.TakeLag(); lag != nil && lag.TPS == 9 && lag.Duration == sustainedAfter {
			announced = append(announced, i)
		}
	}
	if want := []int{8, 26}; !slices.Equal(announced, want) {
		t.Errorf("got %v, want %v", announced, want)
	}
}

func TestOnlyAClosedPortMeansThatTheServerIsGone(t *testing.T) {
	dialing := func(cause error) error {
		return proto.Errorf(proto.Unavailable, "%w", &net.OpError{Op: "dial", Err: cause})
	}
	answered := time.Unix(1000, 0)
	for err, want := range map[error]bool{dialing(syscall.ECONNREFUSED): true, dialing(os.ErrDeadlineExceeded): false, rcon.ErrPaused: false} {
		var f faults
		f.noteRCON(Status{RCON: Part{Usable: true}}, answered)
		for checks := 1; checks <= refusalsForGone; checks++ {
			f.noteRCON(Status{RCON: partFromError(err)}, answered.Add(time.Minute))
			if got := f.Gone(time.Time{}); got != (want && checks == refusalsForGone) {
				t.Errorf("%v, %d times: got %t", err, checks, got)
			}
		}
		if f.Gone(answered.Add(time.Second)) {
			t.Errorf("%v: a server that has started since counts as gone", err)
		}
	}
}
