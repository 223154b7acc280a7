// Command demo runs Waygate against simulated games, for someone with no game
// at hand. It is never part of a release.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/web"
)

// defaultAddr is where the demo listens. It is not Waygate's usual port, so that both can run at once.
const defaultAddr = "127.0.0.1:8773"

const notice = "This is a demo. The games are simulated, and every player, price, bonus, drop rate and quest requirement is made up."

var questions = []string{
	"How did my RuneScape account do this month? Show me a chart.",
	"What should I do next in RuneScape?",
	"Where are the diamonds on my Minecraft server? Draw me a map.",
	"I am Steve. Where did I die, and what did I have?",
	"Who was on my Minecraft server last night?",
	"Why is it lagging?",
	"Which villager sells Mending?",
	"Where is the nearest diamond ore to the village at 0, 0?",
	"What is in the chest at -8, 66, -7?",
	"What is my best setup for Vorkath?",
	"What should I buy with 20m?",
	"Where do I get an abyssal whip?",
	"What did my last 100 Zulrah kills make?",
	"A cottage was griefed last night. What changed, who was there, and can you put it back?",
}

func main() { process.Exit("demo", run) }

func run(ctx context.Context) error {
	if len(os.Args) > 1 {
		return errors.New("it takes no arguments; WAYGATE_ADDR is its only setting")
	}
	dir, err := os.MkdirTemp("", "waygate-demo-")
	if err != nil {
		return fmt.Errorf("make a folder for its data: %w", err)
	}
	defer os.RemoveAll(dir)

	fmt.Println("Starting the Waygate demo…")
	if err := play(ctx, dir); ctx.Err() == nil {
		return err
	}
	return nil
}

// play runs the games and Waygate in dir, until ctx ends.
func play(ctx context.Context, dir string) error {
	village, err := startVillage(dir)
	if err != nil {
		return fmt.Errorf("simulate Minecraft: %w", err)
	}
	defer village.Stop()
	if err := village.sufferGrief(ctx, dir); err != nil {
		return fmt.Errorf("make last night's snapshots: %w", err)
	}
	gielinor, err := startGielinor(dir)
	if err != nil {
		return fmt.Errorf("simulate RuneScape: %w", err)
	}
	defer gielinor.close()

	// Only WAYGATE_ADDR is read from the environment, and .env is not read, because other settings could
	// point at a real game.
	own := config.Settings{"WAYGATE_ADDR": cmp.Or(os.Getenv("WAYGATE_ADDR"), defaultAddr), "WAYGATE_HUB_ADDR": "127.0.0.1:0", "WAYGATE_DATA": dir}
	waygate, err := startHub(ctx, own, village.Settings(), gielinor.settings())
	if err != nil {
		return err
	}
	defer waygate.hub.Close()

	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return waygate.serve(ctx) })
	running.Go(func() error {
		url, token, err := waygate.awaitFront(ctx)
		if err != nil {
			return err
		}
		if err := gielinor.catchUp(ctx, waygate); err != nil {
			return fmt.Errorf("make a month of history: %w", err)
		}
		if err := village.open(ctx, waygate); err != nil {
			return fmt.Errorf("open the village: %w", err)
		}
		welcome(url, token)
		keepBusy(ctx, village.step, gielinor.step)
		return nil
	})
	return running.Wait()
}

func welcome(url, token string) {
	fmt.Printf("\nThe Waygate demo is running.\n%s\n\n", notice)
	fmt.Printf("  Status page   %s/\n", url)
	fmt.Printf("  Claude Code   %s\n", web.ClaudeCodeCommand("waygate-demo", url, token))
	if token != "" {
		fmt.Printf("  Token         %s\n", token)
	}
	fmt.Print("\nConnect an assistant (the status page shows others), and ask it:\n\n")
	for i, question := range questions {
		fmt.Printf("  %d. %s\n", i+1, question)
	}
	fmt.Print("\nCtrl+C stops the demo, and deletes its data.\n")
}

// keepBusy advances each game by one step at a time, until ctx ends. The first steps come quickly, so that
// a newcomer sees something happen.
func keepBusy(ctx context.Context, games ...func(step int)) {
	const quickSteps, quick, leisurely = 8, 2 * time.Second, 20 * time.Second
	for step := 0; ; step++ {
		for _, advance := range games {
			advance(step)
		}
		interval := leisurely
		if step < quickSteps {
			interval = quick
		}
		if pause.For(ctx, interval) != nil {
			return
		}
	}
}
