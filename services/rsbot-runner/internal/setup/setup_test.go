package setup

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
)

func TestEachMistakeNamesItsSetting(t *testing.T) {
	all := config.Settings{
		"RSBOT_MEMORY_MB": "1", "RSBOT_MAX_AVATARS": "-1", "RSBOT_TURN_PAUSE": "0s", "RSBOT_LEASE": "1s",
		"RSBOT_SESSION_TURNS": "0", "RSBOT_EGRESS": "not/a/host", "RSBOT_ANTHROPIC_URL": "gateway.example",
	}
	_, err := Parse(all)
	for setting := range all {
		if !strings.Contains(fmt.Sprint(err), setting) {
			t.Errorf("%s is not named in: %v", setting, err)
		}
	}
	if _, err := Parse(config.Settings{"RSBOT_TURN_TIMEOUT": "soon"}); !strings.Contains(fmt.Sprint(err), "RSBOT_TURN_TIMEOUT") {
		t.Errorf("got %v", err)
	}
}

func TestTheKeyFileIsWhereABackupFindsIt(t *testing.T) {
	data := t.TempDir()
	s, err := Parse(config.Settings{"WAYGATE_DATA": data, "RSSDK_DIR": "rs-sdk"})
	if err != nil || !s.Supervises() || !filepath.IsAbs(s.Checkout) || s.KeyFile != filepath.Join(data, "rsbot", "keys.json") {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestAMissingProgramComesWithItsFix(t *testing.T) {
	_, err := Setup{searchPath: t.TempDir()}.Programs("rg")
	if !strings.Contains(fmt.Sprint(err), "apt install ripgrep") {
		t.Errorf("got %v", err)
	}
}

func TestPricesAreRead(t *testing.T) {
	s, err := Parse(config.Settings{"RSBOT_PRICES": "claude-sonnet-6=2/10/0.10, claude-opus-6=$4/20/.2"})
	if got := s.Prices["claude-opus-6"]; err != nil || got.Input.Dollars() != 4 || got.Output.Dollars() != 20 || got.CacheRead.Dollars() != 0.2 {
		t.Errorf("got %+v, %v", s.Prices, err)
	}
	for _, bad := range []string{"claude", "=1/2/3", "claude=1/2", "claude=1/-2/3", "claude=1/99999/3", "sonnet=1/2/3", "claude-sonnet-5.6=1/2/3"} {
		if _, err := Parse(config.Settings{"RSBOT_PRICES": bad}); err == nil || !strings.Contains(err.Error(), "MODEL=INPUT/OUTPUT/CACHE_READ") {
			t.Errorf("%s gave %v", bad, err)
		}
	}
}
