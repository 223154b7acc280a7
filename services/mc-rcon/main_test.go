package mcrcon_test

import (
	"flag"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
)

// TestMain runs more tests at once than there are cores, because they mostly wait for
// timers and the disk. A -parallel flag still wins, because m.Run parses it later.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	m.Run()
}

type serverTest = func(t *testing.T, config minecraft.Config)

// onEachServer runs a test on every kind of server, in parallel. Each needs a hub of its own, so
// -short takes only the two that differ most: the oldest vanilla and the newest Paper.
func onEachServer(t *testing.T, test serverTest) {
	if testing.Short() {
		onServer(t, minecraft.Config{Flavour: minecraft.Vanilla, Version: "1.20.1"}, test)
	}
	onAnyServer(t, test)
}

// onAnyServer is onEachServer for a test of something that hardly depends on the kind of server.
// -short takes only the newest Paper.
func onAnyServer(t *testing.T, test serverTest) {
	if testing.Short() {
		onServer(t, minecraft.Config{Flavour: minecraft.Paper, Version: "26.3", Essentials: true}, test)
		return
	}
	minecraft.RunEach(t, func(t *testing.T, config minecraft.Config) {
		t.Parallel()
		test(t, config)
	})
}

func onServer(t *testing.T, config minecraft.Config, test serverTest) {
	t.Run(string(config.Flavour)+"-"+config.Version, func(t *testing.T) {
		t.Parallel()
		test(t, config)
	})
}
