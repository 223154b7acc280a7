package avatars

import (
	"slices"

	"github.com/chromedp/chromedp"
	"github.com/prometheus/procfs"

	"github.com/waygate/waygate/e2e/internal/harness"
)

func navigate(url string) chromedp.Action[chromedp.Void] { return chromedp.Navigate(url) }

func fill(selector, text string) chromedp.Action[chromedp.Void] {
	return chromedp.SendKeys(chromedp.CSS(selector), text)
}

func frames(b *harness.Tab) int {
	return harness.Evaluate[int](b, `document.querySelector("#video").getVideoPlaybackQuality().totalVideoFrames`)
}

func playing(b *harness.Tab) bool { return frames(b) > 0 }

// awaitFrames waits for more than a segment's worth.
func awaitFrames(b *harness.Tab) {
	b.T.Helper()
	before := frames(b)
	slowly(b.T, "the video advances", func() bool {
		now := frames(b)
		before = min(before, now) // the count starts again if the player reconnects
		return now > before+15
	})
}

// pauseVideo pauses the video as its own controls do, and waits until the runner has no encoder.
func pauseVideo(b *harness.Tab, runner *harness.Program) {
	b.T.Helper()
	encodes := func() bool {
		return slices.ContainsFunc(descendants(runner), func(process procfs.ProcStat) bool { return process.Comm == "ffmpeg" })
	}
	slowly(b.T, "the encoder runs", encodes)
	slowly(b.T, "the video is paused", func() bool { // A pause has no effect while the player reconnects.
		b.Do(chromedp.Evaluate[chromedp.Void](`document.querySelector("#video").pause()`))
		return b.Text("#watch") == "Watch live"
	})
	slowly(b.T, "the encoder has stopped", func() bool { return !encodes() })
}
