package history

import (
	"bytes"
	"iter"
	"strconv"
	"strings"
	"unicode"

	"github.com/klauspost/compress/s2"

	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

// A record is an event and its second. Stored, it is a line of tab-separated fields.
type record struct {
	second int
	gamelog.Event
}

// These kinds of record are not events.
const (
	// serverDown marks the last line before a start. It ends the sessions that are still open,
	// however the server went down.
	serverDown = "down"
	// unconfirmedDeath marks a line that reads like a death, but names no player that the log shows as
	// online.
	unconfirmedDeath = "death?"
)

func (r record) appendTo(text []byte) []byte {
	text = strconv.AppendInt(text, int64(r.second), 10)
	for _, field := range [...]string{r.Kind, r.Player, r.Detail, r.Report, r.Text} {
		text = append(append(text, '\t'), strings.ReplaceAll(field, "\t", " ")...)
	}
	return append(text, '\n')
}

// parse reads a line that appendTo wrote.
func (r *record) parse(line string) {
	next := func() string {
		end := strings.IndexByte(line, '\t')
		field := line[:max(end, 0)]
		line = line[end+1:]
		return field
	}
	r.second, _ = strconv.Atoi(next())
	r.Kind, r.Player, r.Detail, r.Report = next(), next(), next(), next()
	r.Text = strings.TrimSuffix(line, "\n")
}

// A recordReader reads a digest's lists. It keeps its buffers from one list to the next.
type recordReader struct {
	text, lowered []byte
}

// records yields the records in a compressed list. It may skip those that do not contain wanted, which
// must be in lower case. Each record is overwritten by the next.
func (rr *recordReader) records(compressed []byte, wanted string) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		rr.text, _ = s2.Decode(rr.text[:cap(rr.text)], compressed) // The cache has checked it against a checksum.
		var r record
		for line := range strings.Lines(string(rr.linesWith(wanted))) {
			if r.parse(line); !yield(&r) {
				return
			}
		}
	}
}

// linesWith returns the lines that contain wanted, or all lines if wanted is empty or not ASCII. One
// search of the whole list is several times as fast as one for each record.
func (rr *recordReader) linesWith(wanted string) (lines []byte) {
	if wanted == "" || strings.ContainsFunc(wanted, func(r rune) bool { return r > unicode.MaxASCII }) {
		return rr.text
	}
	rr.lowered = append(rr.lowered[:0], rr.text...)
	lowered := rr.lowered
	for i, c := range lowered {
		lowered[i] = asciiLower[c]
	}
	for end := 0; ; {
		found := bytes.Index(lowered[end:], []byte(wanted))
		if found < 0 {
			return lines
		}
		at := end + found
		end = at + bytes.IndexByte(lowered[at:], '\n') + 1
		lines = append(lines, rr.text[bytes.LastIndexByte(lowered[:at], '\n')+1:end]...)
	}
}

// asciiLower lowers the letters A to Z. Unlike bytes.ToLower it keeps every byte in its place.
var asciiLower = func() (table [256]byte) {
	for c := range table {
		if table[c] = byte(c); 'A' <= c && c <= 'Z' {
			table[c] += 'a' - 'A'
		}
	}
	return table
}()
