package index

import (
	"bytes"
	"encoding/gob"

	"github.com/klauspost/compress/zstd"
)

// A codec turns records into stored values and back. A value is gob in a zstd frame, whose
// checksum shows damage that bbolt would not notice. The zero codec is ready, for one goroutine.
type codec struct {
	encoder *zstd.Encoder
	decoder *zstd.Decoder
	plain   []byte
}

func (c *codec) encode(record any) []byte {
	if c.encoder == nil {
		c.encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<18)) // The options are valid.
	}
	plain := bytes.NewBuffer(c.plain[:0])
	if err := gob.NewEncoder(plain).Encode(record); err != nil {
		panic(err) // Only a type that gob cannot encode fails.
	}
	c.plain = plain.Bytes()
	return c.encoder.EncodeAll(c.plain, nil)
}

// decode fills a record, and reports false if the value is missing or damaged.
func (c *codec) decode(value []byte, record any) bool {
	if value == nil {
		return false
	}
	if c.decoder == nil {
		c.decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxValueSize)) // The options are valid.
	}
	var err error
	c.plain, err = c.decoder.DecodeAll(value, c.plain[:0])
	return err == nil && gob.NewDecoder(bytes.NewReader(c.plain)).Decode(record) == nil
}
