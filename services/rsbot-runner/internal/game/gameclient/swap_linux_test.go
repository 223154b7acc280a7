package gameclient

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	standin "github.com/waygate/waygate/internal/sim/rssdk"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/video"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
)

// showsGame reports whether a picture is the stand-in's canvas, from corner to corner.
func showsGame(picture []byte, format string) bool {
	decoded, kind, err := image.Decode(bytes.NewReader(picture))
	if err != nil || kind != format || decoded.Bounds() != image.Rect(0, 0, 765, 503) {
		return false
	}
	for _, corner := range []image.Point{{0, 0}, {764, 502}} {
		if red, green, _, _ := decoded.At(corner.X, corner.Y).RGBA(); green <= 2*red {
			return false
		}
	}
	return true
}

func TestWatchingSwapsTheClientThereAndBack(t *testing.T) {
	// This page shows its login form whatever it is asked.
	r := newRig(t, bytes.ReplaceAll(standin.BotPage, []byte(`"minimal"`), []byte(`"other"`))).start().online()
	frames, leave := r.watch()
	_, leaveUnread := r.watch()
	r.awaitLogins("lite page")
	seen := map[string]bool{}
	testenv.Eventually(t, "the picture moves", func() bool {
		frame := testenv.Receive(t, "a frame", frames)
		if showsGame(frame, "jpeg") {
			seen[string(frame)] = true
		}
		return len(seen) >= 5
	})
	if png, err := r.Screenshot(r.patiently()); !showsGame(png, "png") {
		t.Errorf("the screenshot is not the game (%v)", err)
	}
	r.checkThePasswordIsHidden()

	other := New(r.cfg)
	other.setOnline(true)
	if _, err := other.Watch(r.patiently()); proto.CodeOf(err) != proto.Busy {
		t.Errorf("a second browser for one slot gives %v", err)
	}

	leave()
	leaveUnread()
	r.awaitLogins("lite page lite")
	testenv.Eventually(t, "the slot is free", func() bool { return len(r.cfg.BrowserLimit.taken) == 0 })
	if got := r.reported(); !slices.Equal(got, []string{"online"}) {
		t.Errorf("the swaps were reported as %q", got)
	}
	if _, err := r.Screenshot(r.patiently()); err != nil {
		t.Errorf("a second swap: %v", err)
	}
}

func (r *rig) checkThePasswordIsHidden() {
	for _, p := range descendants(r.t, os.Getpid()) {
		environment, _ := p.Environ()
		if visible := commandLine(p) + strings.Join(environment, " "); strings.Contains(visible, password) || strings.Contains(visible, "debugging-port") {
			r.t.Errorf("a process gives the password away: %s", visible)
		}
	}
	if _, err := os.Stat(filepath.Join(r.cfg.CacheDir, "rs-sdk-lite")); err != nil {
		r.t.Errorf("the cache was not kept: %v", err)
	}
	_ = filepath.WalkDir(r.dir, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(password)) {
			r.t.Errorf("%s holds the password", path)
		}
		return nil
	})
}

func TestTheLiteClientTakesOverFromACrashedPage(t *testing.T) {
	r := newRig(t, standin.BotPage)
	r.timing.rest = time.Hour
	frames, _ := r.start().online().watch()
	r.awaitLogins("lite page")
	for _, p := range descendants(t, os.Getpid()) {
		if strings.Contains(commandLine(p), "--type=renderer") {
			_ = syscall.Kill(p.PID, syscall.SIGKILL)
		}
	}
	testenv.Eventually(t, "the watcher is told", func() bool { return testenv.Receive(t, "the end", frames) == nil })
	r.awaitLogins("lite page lite")
	if _, err := r.Watch(r.patiently()); err == nil || !strings.Contains(err.Error(), errBrowserLost.Error()) {
		t.Errorf("watching again gives %v", err)
	}
}

func TestABrowserThatFailsLeavesTheLiteClientPlaying(t *testing.T) {
	for want, spoil := range map[error]func(*rig){
		errNoLogin:      func(r *rig) { r.timing.load = time.Second },
		errBrowserStart: func(r *rig) { r.cfg.Chromium = testenv.Program(t, "false") },
	} {
		r := newRig(t, []byte("<p>This page never logs in."))
		spoil(r)
		if _, err := r.start().online().Watch(r.patiently()); err == nil || !strings.Contains(err.Error(), want.Error()) {
			t.Errorf("got %v, want %v", err, want)
		}
		r.awaitLogins("lite")
		if len(r.cfg.BrowserLimit.taken) != 0 {
			t.Error("the slot was kept")
		}
		_ = r.stop()
	}
}

func TestRetiringCallsOffASwap(t *testing.T) {
	r := newRig(t, []byte("<p>This page is still loading.")).start().online()
	ctx, result := r.patiently(), make(chan error)
	go func() {
		_, err := r.Watch(ctx)
		result <- err
	}()
	testenv.Eventually(t, "the page is asked for", func() bool { return strings.Contains(strings.Join(r.world.Record().Requests, " "), "/bot?") })
	r.StopReconnecting()
	if err := testenv.Receive(t, "the watcher's answer", result); err == nil || err.Error() != errOffline.Error() {
		t.Errorf("the watcher got %v", err)
	}
	r.awaitLogins("lite")
}

type runnerSettings struct{ Checkout, Bun, Bwrap, Chromium, FFmpeg, Web, Gateway string }

// actAsRunner plays two avatars, and watches one, until it is killed.
func actAsRunner(s runnerSettings) {
	ctx := context.Background()
	play := func(name string) *Client {
		client := New(Config{
			Checkout: s.Checkout, Bun: s.Bun, Bwrap: s.Bwrap, Chromium: s.Chromium, Name: name, Password: password, Web: s.Web, Gateway: s.Gateway,
			BrowserLimit: NewBrowserLimit(1), OnChange: func(bool, string) {}, Logger: slog.Default(),
		})
		go func() { _ = client.Run(ctx) }()
		_ = client.AwaitOnline(ctx) // The test waits for the processes.
		return client
	}
	play("birch")
	stream := video.New(video.Config{FFmpeg: s.FFmpeg, Watch: play("alder").Watch})
	go func() { _ = stream.Run(ctx) }()
	for range time.Tick(time.Second) {
		_, _ = stream.File(ctx, video.Playlist)
	}
}

func TestNothingOutlivesAKilledRunner(t *testing.T) {
	r := newRig(t, standin.BotPage)
	settings, _ := json.Marshal(runnerSettings{
		Checkout: r.cfg.Checkout, Bun: r.cfg.Bun, Bwrap: r.cfg.Bwrap, Chromium: r.cfg.Chromium,
		FFmpeg: testenv.Program(t, "ffmpeg"), Web: r.cfg.Web, Gateway: r.cfg.Gateway,
	})
	runner := exec.CommandContext(t.Context(), os.Args[0])
	runner.Env = []string{"GAMECLIENT_TEST_RUNNER=" + string(settings)}
	if err := child.Start(runner, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	var family []procfs.Proc
	testenv.Eventually(t, "a lite client, a page and an encoder run", func() bool {
		family = descendants(t, runner.Process.Pid)
		all := ""
		for _, p := range family {
			all += commandLine(p)
		}
		return strings.Contains(all, "runner.ts birch") && strings.Contains(all, "--type=renderer") && strings.Contains(all, "libx264")
	})
	_ = runner.Process.Kill()
	_ = runner.Wait()
	for _, p := range family {
		testenv.Eventually(t, "this has ended: "+commandLine(p), func() bool {
			stat, err := p.Stat()
			return err != nil || stat.State == "Z"
		})
	}
}
