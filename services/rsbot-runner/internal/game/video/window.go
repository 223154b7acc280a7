package video

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
)

const (
	fewestListed = 3 // Safari starts three segments behind the newest.
	// mostListed is how many one-second segments a playlist names.
	mostListed = 6
	// mostKept is how many segments are kept, so that each outlasts every playlist that named it.
	mostKept = 12
)

// window holds the newest segments of one run of the encoder.
type window struct {
	// run is a random prefix of every file's name, so that no cache can mix two runs.
	run string

	mu       sync.Mutex
	init     []byte
	segments [][]byte
	// first is the sequence number of segments[0].
	first int
}

func newWindow() *window { return &window{run: strings.ToLower(rand.Text()[:12])} }

// add takes the initialisation segment, and then each media segment.
func (w *window) add(segment []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.init == nil {
		w.init = segment
		return
	}
	w.segments = append(w.segments, segment)
	if len(w.segments) > mostKept {
		w.segments[0] = nil
		w.segments = w.segments[1:]
		w.first++
	}
}

func (w *window) file(name string) (File, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if name == Playlist {
		return w.playlist()
	}
	if name == w.initName() && w.init != nil {
		return File{ContentType: "video/mp4", Data: w.init}, nil
	}
	for i, segment := range w.segments {
		if name == w.segmentName(i) {
			return File{ContentType: "video/mp4", Data: segment}, nil
		}
	}
	return File{}, ErrNoFile
}

func (w *window) playlist() (File, error) {
	if len(w.segments) < fewestListed {
		return File{}, ErrStarting
	}
	oldest := max(0, len(w.segments)-mostListed)
	text := []byte("#EXTM3U\n#EXT-X-VERSION:7\n#EXT-X-TARGETDURATION:1\n#EXT-X-INDEPENDENT-SEGMENTS\n")
	text = fmt.Appendf(text, "#EXT-X-MEDIA-SEQUENCE:%d\n#EXT-X-MAP:URI=%q\n", w.first+oldest, w.initName())
	for i := oldest; i < len(w.segments); i++ {
		text = fmt.Appendf(text, "#EXTINF:1.000,\n%s\n", w.segmentName(i))
	}
	return File{ContentType: "application/vnd.apple.mpegurl", Data: text}, nil
}

func (w *window) initName() string { return w.run + "-init.mp4" }

func (w *window) segmentName(i int) string { return fmt.Sprintf("%s-%d.m4s", w.run, w.first+i) }
