package video

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
)

const (
	frameRate = 10
	// hungAfter is how long an encoder may go without finishing a segment.
	hungAfter = 30 * time.Second
)

// encoderArguments returns ffmpeg's arguments: JPEG pictures in, fragmented MP4 out.
func encoderArguments() []string {
	rate := strconv.Itoa(frameRate)
	return slices.Concat(
		[]string{"-hide_banner", "-loglevel", "error", "-filter_threads", "1"},
		[]string{"-probesize", "32", "-analyzeduration", "0", "-threads", "1", "-f", "image2pipe", "-c:v", "mjpeg", "-framerate", rate, "-i", "pipe:0"},
		// H.264 needs even sides. Padding in 4:2:0 would drop the last row and column.
		[]string{"-vf", "scale=765:503:out_range=tv,format=yuv444p,pad=766:504,format=yuv420p", "-color_range", "tv", "-colorspace", "smpte170m"},
		// Every iPhone decodes this profile. player.js names it as avc1.42C01F.
		[]string{"-c:v", "libx264", "-profile:v", "baseline", "-level", "3.1", "-preset", "veryfast", "-tune", "zerolatency", "-threads", "1"},
		[]string{"-crf", "24", "-maxrate", "1200k", "-bufsize", "1200k"},
		// These options make one key frame a second. Each key frame starts a segment.
		[]string{"-g", rate, "-keyint_min", rate, "-sc_threshold", "0"},
		[]string{"-f", "mp4", "-movflags", "empty_moov+default_base_moof+frag_keyframe", "-flush_packets", "1", "pipe:1"},
	)
}

// encode runs ffmpeg until it fails, ctx ends or the pictures stop. It passes each segment to emit. lost is true
// if the pictures stopped.
func encode(ctx context.Context, ffmpeg string, pictures <-chan []byte, emit func(segment []byte)) (lost bool, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(ctx, ffmpeg, encoderArguments()...)
	var stderr child.Tail
	cmd.Env, cmd.Stderr, cmd.WaitDelay = []string{}, &stderr, time.Second
	input, err := cmd.StdinPipe()
	if err != nil {
		return false, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return false, err
	}
	if err := child.Start(cmd, syscall.SIGKILL); err != nil {
		return false, err
	}
	fed := make(chan bool)
	go func() {
		ranOut := feed(ctx, input, pictures)
		stop()
		fed <- ranOut
	}()
	watchdog := time.AfterFunc(hungAfter, stop)
	defer watchdog.Stop()
	for {
		segment, err := readSegment(output)
		if err != nil {
			stop()
			exit := cmd.Wait()
			return <-fed, fmt.Errorf("%w (%w): %s", err, exit, stderr.String())
		}
		watchdog.Reset(hungAfter)
		emit(segment)
	}
}

// feed writes the newest picture frameRate times a second. A screencast sends
// nothing while the scene is still, but players need time to pass.
func feed(ctx context.Context, w io.Writer, pictures <-chan []byte) (ranOut bool) {
	const interval = time.Second / frameRate
	var newest []byte
	var due time.Time
	var tick <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return false
		case picture, ok := <-pictures:
			if !ok {
				return true
			}
			newest = picture
			if tick == nil {
				due, tick = time.Now(), time.After(0)
			}
		case <-tick:
			if _, err := w.Write(newest); err != nil {
				return false
			}
			// After a short delay the next frames come faster to catch up. After a long one they do not.
			if time.Since(due) > time.Second {
				due = time.Now()
			}
			due = due.Add(interval)
			tick = time.After(time.Until(due))
		}
	}
}

// maxSegment is the size limit of a segment, about three times what the encoder's bit rate allows.
const maxSegment = 900 << 10

// readSegment returns the next part of a fragmented MP4: the boxes up to and
// including a moov (the initialisation segment) or an mdat (a media segment).
func readSegment(r io.Reader) ([]byte, error) {
	var segment []byte
	for {
		var header [8]byte
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return nil, err
		}
		size, kind := int64(binary.BigEndian.Uint32(header[:4])), string(header[4:])
		if size < int64(len(header)) || size > int64(maxSegment-len(segment)) {
			return nil, fmt.Errorf("an MP4 box %q of %d bytes does not fit in a segment", kind, size)
		}
		box := make([]byte, size)
		copy(box, header[:])
		if _, err := io.ReadFull(r, box[len(header):]); err != nil {
			return nil, err
		}
		segment = append(segment, box...)
		if kind == "moov" || kind == "mdat" {
			return segment, nil
		}
	}
}
