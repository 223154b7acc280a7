package scheduler

import (
	"errors"
	"fmt"
	"os"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/memory"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
)

// These amounts of memory are set aside for what runs outside the sandboxes.
const (
	clientBytes = 100 * memory.MB // Each avatar has a game client, even between its turns.
	worldBytes  = 800 * memory.MB
	runnerBytes = 300 * memory.MB // This includes the private database.
	// clientShare keeps game clients to a quarter of the remaining memory, so that most of it is left for turns.
	clientShare = 4
)

// capacity says how many avatars this runner keeps logged in. Their turns share what is left through a memory.Pool.
type capacity struct {
	avatars int
	// limitedBySetting is true if RSBOT_MAX_AVATARS, and not memory, sets the number.
	limitedBySetting bool
}

// capacityOf works out how many avatars a host with totalBytes of memory can keep logged in. That
// is zero unless there is also room for one turn.
func capacityOf(totalBytes int64, s setup.Setup) capacity {
	free := totalBytes - runnerBytes - memory.Reserve
	if s.Supervises() {
		free -= worldBytes
	}
	fits := int(max(0, min(free/clientShare, free-play.UsualTurnBytes(avatar.ClaudeCode, s))) / clientBytes)
	return capacity{avatars: min(fits, s.MaxAvatars), limitedBySetting: s.MaxAvatars <= fits}
}

// Capacity returns how many avatars this machine has memory for.
func Capacity(s setup.Setup) (int, error) {
	host, err := memory.ReadHost(os.DirFS("/"))
	return capacityOf(host.Total, s).avatars, err
}

// check returns why one more avatar cannot start.
func (c capacity) check(playing int, availableBytes int64) error {
	switch {
	case playing >= c.avatars && c.limitedBySetting:
		return fmt.Errorf("the runner plays at most %d avatars: stop another, or ask the operator to allow more", c.avatars)
	case playing >= c.avatars:
		return fmt.Errorf("the runner has memory for %d avatars: stop another, or ask the operator to add memory", c.avatars)
	case availableBytes < memory.Reserve+clientBytes:
		return errors.New("the runner's machine has too little free memory just now")
	}
	return nil
}
