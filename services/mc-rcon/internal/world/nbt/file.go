package nbt

import (
	"bytes"
	"errors"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/inflate"
)

// Read parses a whole file such as level.dat or a structure, gzipped or not.
func Read(file io.Reader) (Compound, error) {
	if sized, ok := file.(fs.File); ok {
		if info, err := sized.Stat(); err == nil && info.Size() > MaxSize {
			return nil, ErrTooLarge
		}
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if packed := data; err == nil && bytes.HasPrefix(packed, []byte("\x1f\x8b")) {
		data, err = inflate.ReadAll(nil, MaxSize, func() (io.Reader, error) { return gzip.NewReader(bytes.NewReader(packed)) })
	}
	switch {
	case errors.Is(err, inflate.ErrTooLarge):
		return nil, ErrTooLarge
	case err != nil:
		return nil, err
	}
	return Parse(data)
}

// Gzip returns the file that holds the compound. It fails if Read would refuse that file.
func (c Compound) Gzip() ([]byte, error) { return c.GzipNamed("") }

// GzipNamed is Gzip for a format whose root has a name.
func (c Compound) GzipNamed(root string) ([]byte, error) {
	data := c.appendTo(appendString([]byte{byte(KindCompound)}, root))
	if _, err := Parse(data); err != nil {
		return nil, err
	}
	var file bytes.Buffer
	zipper := gzip.NewWriter(&file)
	_, err := zipper.Write(data)
	if err := errors.Join(err, zipper.Close()); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}
