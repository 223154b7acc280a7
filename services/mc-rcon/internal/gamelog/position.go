package gamelog

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
)

const positionVersion = 1

// ErrNewerPosition reports a position that a later release stored.
var ErrNewerPosition = errors.New("a newer Waygate stored the place in the log, so this one will not follow it; upgrade Waygate")

// Position is a place between two lines of the log. It identifies its file by content, because
// names and inodes change when a log is archived. The zero value is the start of the server's
// first log.
type Position struct {
	File   int         `json:"file"` // File counts the files that came before this one.
	Offset int64       `json:"offset"`
	First  fingerprint `json:"first"` // First identifies the file's first line.
	Last   fingerprint `json:"last"`  // Last identifies the line that ends at Offset.
	// Archive is set at Offset 0, where the file has no content to be identified by. It names
	// the newest archive that is older than the file.
	Archive string `json:"archive,omitempty"`
}

// fingerprint identifies a line by its length and checksum.
type fingerprint struct {
	Size int    `json:"size"`
	Sum  uint32 `json:"crc"`
}

func fingerprintOf(text []byte) fingerprint { return fingerprint{len(text), crc32.ChecksumIEEE(text)} }

// after returns the position after the line that starts at p.
func (p Position) after(line []byte) Position {
	p.Last = fingerprintOf(line)
	if p.Offset == 0 {
		p.First, p.Archive = p.Last, ""
	}
	p.Offset += int64(len(line))
	return p
}

func (p Position) nextFile() Position { return Position{File: p.File + 1} }

// Before reports whether p was reached before q.
func (p Position) Before(q Position) bool {
	return p.File < q.File || p.File == q.File && p.Offset < q.Offset
}

type storedPosition struct {
	Version int `json:"v"`
	Position
}

// Encode returns the position as versioned JSON, in which form it is stored.
func (p Position) Encode() string {
	text, _ := json.Marshal(storedPosition{positionVersion, p}) // Numbers always encode.
	return string(text)
}

// DecodePosition reads what Encode wrote.
func DecodePosition(text string) (Position, error) {
	var stored storedPosition
	err := json.Unmarshal([]byte(text), &stored)
	switch {
	case stored.Version > positionVersion:
		return Position{}, ErrNewerPosition
	case err != nil || stored.Version != positionVersion:
		return Position{}, fmt.Errorf("%.80q is not a place in a log", text)
	}
	return stored.Position, nil
}
