package gameclient

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/waygate/waygate/services/rsbot-runner/internal/game/rssdk"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
)

const (
	jailCheckout = "/rs-sdk"
	jailBun      = "/run/bun"

	revisionExitCode = 3
)

// runLite runs the lite client, and returns why it ended.
func runLite(ctx context.Context, cfg Config, server string) error {
	j, err := startLite(ctx, cfg, server)
	if err != nil {
		return fmt.Errorf("the game client cannot start: %w", err)
	}
	// The error is ignored, because the exit code is checked below.
	_ = j.cmd.Wait()
	code := j.cmd.ProcessState.ExitCode()
	if code == revisionExitCode {
		return ErrRevision
	}
	return fmt.Errorf("the game client ended with status %d: %s", code, j.outputTail(cfg.Password))
}

// startLite starts the lite client in a jail.
func startLite(ctx context.Context, cfg Config, server string) (*jail, error) {
	arguments, err := liteArguments(cfg)
	if err != nil {
		return nil, err
	}
	// The lite client takes its password only from a file in the checkout.
	// Bubblewrap makes that file from this pipe.
	botEnv, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	_, err = fmt.Fprintf(w, "BOT_USERNAME=%s\nPASSWORD=%s\nSERVER=%s\nGATEWAY_URL=ws://%s\nTELEMETRY=false\n", cfg.Name, cfg.Password, server, cfg.Gateway)
	if err := errors.Join(err, w.Close()); err != nil {
		child.CloseAll(botEnv)
		return nil, err
	}
	checkout := rssdk.Checkout{Dir: cfg.Checkout}
	return startJail(ctx, cfg.Bwrap, arguments, append(checkout.LoginKeyEnv(), "DO_NOT_TRACK=1"), botEnv)
}

// liteArguments returns bubblewrap's options and the command line for the lite client. The client
// sees a read-only checkout whose only bot is this one.
func liteArguments(cfg Config) ([]string, error) {
	bun, err := filepath.EvalSymlinks(cfg.Bun)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(cfg.Checkout)
	if err != nil {
		return nil, err
	}
	arguments := []string{"--ro-bind", bun, jailBun}
	for _, entry := range entries {
		if name := entry.Name(); name != "bots" && !strings.HasPrefix(name, ".") {
			arguments = append(arguments, "--ro-bind-try", filepath.Join(cfg.Checkout, name), path.Join(jailCheckout, name))
		}
	}
	// The client's packages may be a link to another disk, or to another copy of rs-sdk.
	if packages, err := os.Readlink(filepath.Join(cfg.Checkout, "server/webclient/node_modules")); err == nil && filepath.IsAbs(packages) {
		arguments = append(arguments, "--ro-bind-try", packages, packages)
	}
	if cfg.CacheDir != "" {
		if err := os.MkdirAll(cfg.CacheDir, 0o700); err != nil {
			return nil, err
		}
		arguments = append(arguments, "--bind", cfg.CacheDir, path.Join(jailHome, ".cache"))
	}
	return append(arguments,
		"--file", "3", path.Join(jailCheckout, "bots", cfg.Name, "bot.env"),
		"--chdir", path.Join(jailCheckout, "server/webclient"),
		jailBun, "--no-install", "src/lite/runner.ts", cfg.Name,
	), nil
}
