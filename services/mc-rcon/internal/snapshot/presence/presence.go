// Package presence keeps sampled positions of players for 30 days, and answers who was near a
// place. A position shows that someone was there, and not that they did anything.
//
// The samples of each day in UTC are one file, with a JSON object on each line.
package presence

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// Kept is how long samples are kept.
const Kept = 30 * day

const (
	day = 24 * time.Hour
	// fileSuffix has the format's version, so that a release leaves the files of another alone.
	fileSuffix = ".v1.jsonl"
	// maxDayBytes caps a day's file. It holds about 40 players who move all day.
	maxDayBytes = 32 << 20
)

// ErrFull reports that a day has as many samples as it may.
var ErrFull = errors.New("the day's samples have reached their limit")

// A Sample is where a player was at one moment.
type Sample struct {
	Unix      int64  `json:"t"`
	Player    string `json:"p"`
	Dimension string `json:"d"`
	world.Pos
}

// Log is a folder of samples. One process adds to it, and any number may read it.
type Log struct{ Dir string }

func (l Log) path(at time.Time) string {
	return filepath.Join(l.Dir, at.UTC().Format(time.DateOnly)+fileSuffix)
}

// Add appends samples of one moment. It does not wait for the disk, since losing a few is harmless.
func (l Log) Add(samples []Sample) error {
	if len(samples) == 0 {
		return nil
	}
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(l.path(time.Unix(samples[0].Unix, 0)), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil && info.Size() >= maxDayBytes {
		return errors.Join(ErrFull, file.Close())
	}
	lines := bytes.NewBufferString("\n") // This ends a line that a crash has cut short.
	for _, sample := range samples {
		_ = json.NewEncoder(lines).Encode(sample) // A Sample always encodes.
	}
	_, err = lines.WriteTo(file)
	return errors.Join(err, file.Close())
}

// days returns the start of each day that has a file, oldest first.
func (l Log) days() (days []time.Time, err error) {
	entries, err := os.ReadDir(l.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if start, err := time.Parse(time.DateOnly, strings.TrimSuffix(entry.Name(), fileSuffix)); err == nil {
			days = append(days, start)
		}
	}
	return days, err
}

// Expire deletes the days that ended more than Kept ago.
func (l Log) Expire(now time.Time) error {
	days, err := l.days()
	for _, start := range days {
		if now.Sub(start.Add(day)) > Kept {
			err = errors.Join(err, os.Remove(l.path(start)))
		}
	}
	return err
}

// A Query asks who was within Radius blocks of a box between two times.
type Query struct {
	Dimension string
	Box       world.Box
	Radius    int
	From, To  time.Time
}

// A Visitor is a player who was sampled near a place.
type Visitor struct {
	Player string    `json:"player"`
	First  time.Time `json:"first_seen"`
	Last   time.Time `json:"last_seen"`
	// Closest is the least distance from the box, in blocks. It is 0 inside the box.
	Closest int `json:"closest"`
	Samples int `json:"samples"`
}

// An Answer is who was near a place.
type Answer struct {
	// Visitors has the closest first.
	Visitors []Visitor
	// Sampled is how many positions were recorded in the period, anywhere.
	Sampled int
	// Capped is set if a day of the period reached its limit, so that later samples are missing.
	Capped bool
}

// Near answers a query. Times in the answer have the zone of the query's From.
func (l Log) Near(ctx context.Context, q Query) (answer Answer, err error) {
	days, err := l.days()
	if err != nil {
		return answer, fmt.Errorf("the sampled positions cannot be listed: %w", err)
	}
	visitors := map[string]Visitor{}
	for _, start := range days {
		if start.After(q.To) || start.Add(day).Before(q.From) {
			continue
		}
		full, err := l.read(start, func(sample Sample) {
			if sample.Unix >= q.From.Unix() && sample.Unix <= q.To.Unix() {
				answer.Sampled++
				q.count(visitors, sample)
			}
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return answer, fmt.Errorf("the sampled positions cannot be read: %w", err)
		}
		answer.Capped = answer.Capped || full
	}
	answer.Visitors = slices.SortedFunc(maps.Values(visitors), func(a, b Visitor) int {
		return cmp.Or(cmp.Compare(a.Closest, b.Closest), cmp.Compare(b.Samples, a.Samples), strings.Compare(a.Player, b.Player))
	})
	return answer, nil
}

// count adds a sample to its player's entry, if it is near enough.
func (q Query) count(visitors map[string]Visitor, sample Sample) {
	distance := int(math.Round(math.Sqrt(float64(q.Box.Nearest(sample.Pos).DistanceSquared3D(sample.Pos)))))
	if sample.Dimension != q.Dimension || distance > q.Radius {
		return
	}
	at := time.Unix(sample.Unix, 0).In(q.From.Location())
	visitor, seen := visitors[sample.Player]
	if !seen {
		visitor = Visitor{Player: sample.Player, First: at, Closest: distance}
	}
	visitor.Last, visitor.Closest, visitor.Samples = at, min(visitor.Closest, distance), visitor.Samples+1
	visitors[sample.Player] = visitor
}

// read calls visit for each sample of a day, and reports whether the day reached its limit. It
// skips lines that are damaged.
func (l Log) read(start time.Time, visit func(Sample)) (full bool, err error) {
	file, err := os.Open(l.path(start))
	if err != nil {
		return false, err
	}
	defer file.Close()
	size := 0
	lines := bufio.NewScanner(file)
	// The buffer may grow to the whole file, because a power cut can leave a long run of zeros without
	// a line break.
	lines.Buffer(nil, maxDayBytes)
	for lines.Scan() {
		size += len(lines.Bytes()) + 1
		var sample Sample
		if json.Unmarshal(lines.Bytes(), &sample) == nil {
			visit(sample)
		}
	}
	return size >= maxDayBytes, lines.Err()
}
