package gameclient

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
)

var errBrowserStart = errors.New("Chromium did not start (the runner's log says why)")

// runBrowser plays in the botclient until the character leaves the page, and
// returns why. That error is fit for viewers; the details go to the log.
func runBrowser(ctx context.Context, cfg Config, loadTimeout time.Duration, viewers *broadcast) error {
	running, kill := context.WithCancel(ctx)
	defer kill()
	j, devTools, err := startChromium(running, cfg)
	if err != nil {
		cfg.Logger.Warn("Chromium cannot start", "error", err)
		return errBrowserStart
	}
	defer devTools.Close()
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		// The exit status is ignored, because the output that is logged below says more.
		_ = j.cmd.Wait()
		kill()
	}()

	// chromedp's logs are discarded, because they can quote the page's URL, which holds the
	// password.
	quiet := func(string, ...any) {}
	allocated, release := chromedp.NewAllocatorContext(running, devTools)
	defer release()
	tab, closeTab := chromedp.NewContext(allocated, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet), chromedp.WithRuntimeDisabled())
	defer closeTab()
	err = playPage(tab, cfg, loadTimeout, viewers)

	// Kill the browser now to close its gateway socket. An evicted page keeps that open, and the
	// gateway then makes the next client wait five seconds.
	kill()
	<-gone
	if ctx.Err() == nil && !errors.Is(err, errLeftGame) {
		cfg.Logger.Warn("Chromium failed", "reason", err, "output", j.outputTail(cfg.Password))
	}
	return err
}

// pipe is a DevTools connection that, unlike a port, no other user can open.
type pipe struct{ *chromedp.PipeConn }

func (p pipe) Allocate(ctx context.Context, options ...chromedp.BrowserOption) (*chromedp.Browser, error) {
	return chromedp.NewBrowserTransport(ctx, p.PipeConn, options...)
}

func (pipe) Wait() {}

// startChromium starts a jailed browser, and returns its DevTools connection.
func startChromium(ctx context.Context, cfg Config) (*jail, pipe, error) {
	arguments, err := chromiumArguments(cfg)
	if err != nil {
		return nil, pipe{}, err
	}
	commandsIn, commandsOut, err := os.Pipe()
	if err != nil {
		return nil, pipe{}, err
	}
	answersIn, answersOut, err := os.Pipe()
	if err != nil {
		child.CloseAll(commandsIn, commandsOut)
		return nil, pipe{}, err
	}
	j, err := startJail(ctx, cfg.Bwrap, arguments, nil, commandsIn, answersOut)
	if err != nil {
		child.CloseAll(answersIn, commandsOut)
		return nil, pipe{}, err
	}
	return j, pipe{chromedp.NewPipeConn(answersIn, commandsOut)}, nil
}

// chromiumArguments returns bubblewrap's options for Chromium, followed by its command line.
func chromiumArguments(cfg Config) ([]string, error) {
	chromium, err := filepath.EvalSymlinks(cfg.Chromium)
	if err != nil {
		return nil, err
	}
	engine, _, err := net.SplitHostPort(cfg.Web)
	if err != nil {
		return nil, err
	}
	folder := filepath.Dir(chromium)
	return []string{
		"--ro-bind", folder, folder, "--chdir", jailHome, chromium,
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + jailHome + "/profile",
		// Chromium's own sandbox does not reliably nest in bubblewrap's.
		"--no-sandbox",
		"--disable-gpu", "--mute-audio", "--hide-scrollbars", "--no-first-run", "--password-store=basic", "--disable-extensions",
		"--disable-background-timer-throttling", "--disable-renderer-backgrounding", "--disable-backgrounding-occluded-windows",
		// These options let Chromium reach only the engine's host.
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE " + engine, "--no-proxy-server", "--disable-quic",
		"--disable-background-networking", "--disable-component-update", "--disable-domain-reliability", "--disable-sync", "--disable-breakpad",
		"about:blank",
	}, nil
}
