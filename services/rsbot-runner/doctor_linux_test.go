package rsbotrunner

import (
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
)

func TestABareMachineGetsEachFixAndIsLeftAsItWas(t *testing.T) {
	data := t.TempDir()
	s, err := setup.Parse(config.Settings{"WAYGATE_DATA": data, "PATH": t.TempDir(), "RSSDK_DIR": t.TempDir(), "RSBOT_MEMORY_MB": "1048576"})
	if err != nil {
		t.Fatal(err)
	}
	findings := diagnose(t.Context(), s, slog.Default())
	for _, want := range []service.Finding{
		{Check: "bwrap", Level: service.Problem, Fix: "apt install bubblewrap"},
		{Check: "engines", Level: service.Problem, Fix: "install opencode or Claude Code"},
		{Check: "ffmpeg, for video", Level: service.Note, Fix: "apt install ffmpeg"},
		{Check: "rs-sdk", Level: service.Problem, Fix: "RSSDK_DIR"},
		{Check: "memory", Fix: "enough for"}, // A high RSBOT_MEMORY_MB reserves nothing.
	} {
		found := slices.ContainsFunc(findings, func(f service.Finding) bool {
			return f.Check == want.Check && f.Level == want.Level && strings.Contains(f.Detail+f.Fix, want.Fix)
		})
		if !found {
			t.Errorf("want %+v in %+v", want, findings)
		}
	}
	if made, _ := os.ReadDir(data); len(made) > 0 {
		t.Errorf("it made %v", made)
	}
}
