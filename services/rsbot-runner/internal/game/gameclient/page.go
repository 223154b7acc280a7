package gameclient

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/waygate/waygate/internal/pause"
)

const (
	canvasWidth, canvasHeight = 765, 503

	inGame = `window.gameClient?.ingame === true`
	// sceneDrawn is true once the "Loading - please wait" screen has gone. In a build that has
	// renamed sceneState, it is the same as inGame.
	sceneDrawn = inGame + ` && (gameClient.sceneState ?? 2) === 2`
	// onlyCanvas hides the login form, even if a page ignores the minimal parameter.
	onlyCanvas = `document.body.style.visibility = "hidden";
		document.getElementById("canvas").style.cssText = "visibility: visible; position: fixed; left: 0; top: 0; width: 100vw; height: 100vh"`

	pagePoll = 100 * time.Millisecond
)

// These errors never wrap the browser's own, which can quote the page's URL and so the password.
var (
	errNoPage      = errors.New("the world did not serve its botclient page")
	errNoLogin     = errors.New("the botclient did not log in (waygate doctor checks its build)")
	errBrowserLost = errors.New("the browser crashed")
	errLeftGame    = errors.New("the botclient was logged out")
)

// playPage loads the botclient, and shows it until it leaves the game.
func playPage(tab context.Context, cfg Config, loadTimeout time.Duration, viewers *broadcast) error {
	var listeners sync.WaitGroup
	defer listeners.Wait()
	tab, giveUp := context.WithCancelCause(tab)
	defer giveUp(nil)
	loading := time.AfterFunc(loadTimeout, func() { giveUp(errNoLogin) })
	defer loading.Stop()

	// Listen for a crash, because calls to a crashed page hang instead of failing.
	crashes := chromedp.Events(tab, inspector.TargetCrashed)
	listeners.Go(func() {
		for _, err := range crashes {
			if err == nil {
				giveUp(errBrowserLost)
			}
		}
	})
	if err := logInPage(tab, cfg); err != nil {
		if cause := context.Cause(tab); errors.Is(cause, errNoLogin) || errors.Is(cause, errBrowserLost) {
			return cause
		}
		return err
	}
	loading.Stop()
	viewers.screenshot = func(ctx context.Context) ([]byte, error) {
		shot, cancel := context.WithCancel(tab)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		return chromedp.Run(shot, chromedp.CaptureScreenshot())
	}
	listeners.Go(func() { giveUp(screencast(tab, viewers.publish)) })
	if await(tab, "!("+inGame+")") != nil {
		return errBrowserLost
	}
	return errLeftGame
}

// logInPage opens the botclient's page, and returns once it shows the game and nothing else.
func logInPage(tab context.Context, cfg Config) error {
	if chromedp.Do(tab, chromedp.EmulateViewport(canvasWidth, canvasHeight)) != nil {
		return errBrowserStart
	}
	query := url.Values{"bot": {cfg.Name}, "password": {cfg.Password}, "minimal": {""}, "fps": {"10"}}
	response, err := chromedp.Run(tab, chromedp.NavigateResponse("http://"+cfg.Web+"/bot?"+query.Encode()))
	if err != nil || response == nil || response.Status != http.StatusOK {
		return errNoPage
	}
	if await(tab, sceneDrawn) != nil {
		return errBrowserLost
	}
	if _, err := chromedp.Run(tab, chromedp.Evaluate[string](onlyCanvas)); err != nil {
		return errBrowserLost
	}
	return nil
}

// screencast publishes the page's frames until the tab ends.
func screencast(tab context.Context, publish func(jpeg []byte)) error {
	frames := chromedp.Events(tab, page.ScreencastFrame)
	if _, err := chromedp.Call(tab, page.StartScreencast, page.StartScreencastParams{Format: "jpeg", Quality: new(int64(80))}); err != nil {
		return err
	}
	for frame, err := range frames {
		if err != nil {
			return err
		}
		publish(frame.Data)
		if _, err := chromedp.Call(tab, page.ScreencastFrameAck, page.ScreencastFrameAckParams{SessionID: frame.SessionID}); err != nil {
			return err
		}
	}
	return nil
}

// await returns once a JavaScript condition holds in the page.
func await(tab context.Context, condition string) error {
	for {
		if holds, err := chromedp.Run(tab, chromedp.Evaluate[bool](condition)); holds || err != nil {
			return err
		}
		if err := pause.For(tab, pagePoll); err != nil {
			return err
		}
	}
}
