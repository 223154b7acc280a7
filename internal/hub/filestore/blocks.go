package filestore

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/atomicfile"
)

// Gap is a run of bytes in a block that holds no whole record.
type Gap struct {
	Block, Start, End int
	// After and Before are the times of the nearest messages on each side, or zero if there is none.
	After, Before time.Time
}

// Scan calls visit with each whole record of the blocks in order, and returns the
// gaps between them. It changes nothing, and passes over a block that has gone.
func (s Stream) Scan(ctx context.Context, blocks []Block, visit func(Record)) (gaps []Gap, err error) {
	var buffer bytes.Buffer
	var latest time.Time
	closed := 0 // This counts the gaps that have a message after them.
	for _, block := range blocks {
		if err := errors.Join(ctx.Err(), ignoreMissing(s.readBlock(block, &buffer))); err != nil {
			return nil, err
		}
		data, records := buffer.Bytes(), decoder{digest: s.blockHash(block.Number)}
		for at := 0; at < len(data); {
			record, size := records.decode(data[at:])
			if size == 0 {
				if last := len(gaps) - 1; last < 0 || gaps[last].Block != block.Number || gaps[last].End != at {
					gaps = append(gaps, Gap{Block: block.Number, Start: at, After: latest})
				}
				at++
				gaps[len(gaps)-1].End = at
				continue
			}
			at += size
			visit(record)
			if !record.Deleted {
				for latest = record.Time; closed < len(gaps); closed++ {
					gaps[closed].Before = latest
				}
			}
		}
	}
	return gaps, nil
}

func (s Stream) readBlock(block Block, into *bytes.Buffer) error {
	into.Reset()
	file, err := os.Open(s.blockPath(block.Number))
	if err != nil {
		return err
	}
	defer file.Close()
	into.Grow(int(block.Size) + bytes.MinRead)
	_, err = into.ReadFrom(file)
	return err
}

// RemoveGaps rewrites blocks without the gaps that Scan found, so that the
// server keeps the records after them.
func (s Stream) RemoveGaps(gaps []Gap) error {
	if err := s.RemoveIndex(); err != nil {
		return err
	}
	for len(gaps) > 0 {
		number := gaps[0].Block
		data, err := os.ReadFile(s.blockPath(number))
		if err != nil {
			return err
		}
		for removed := 0; len(gaps) > 0 && gaps[0].Block == number; gaps = gaps[1:] {
			data = slices.Delete(data, gaps[0].Start-removed, gaps[0].End-removed)
			removed += gaps[0].End - gaps[0].Start
		}
		if err := atomicfile.Write(s.blockPath(number), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Append stores records in a new last block.
func (s Stream) Append(records ...Record) error {
	blocks, err := s.Blocks()
	if err := errors.Join(err, s.RemoveIndex(), os.MkdirAll(s.blocksDir(), 0o700)); err != nil {
		return err
	}
	number := 1
	if len(blocks) > 0 {
		number = blocks[len(blocks)-1].Number + 1
	}
	var data []byte
	for _, record := range records {
		data = append(data, encode(record, s.blockHash(number))...)
	}
	return atomicfile.Write(s.blockPath(number), data, 0o600)
}

// Clear removes every record.
func (s Stream) Clear() error { return os.RemoveAll(s.blocksDir()) }
