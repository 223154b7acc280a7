package minecraft

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/Tnze/go-mc/nbt"
	"github.com/klauspost/compress/gzip"
)

var propertyEscapes = strings.NewReplacer(`\`, `\\`, ":", `\:`, "=", `\=`, "#", `\#`, "!", `\!`, " ", `\ `)

// layOutFolder writes server.properties and ops.json, and starts a new log.
func (s *Server) layOutFolder() (err error) {
	if s.config.Dir == "" {
		return nil
	}
	_, port, _ := net.SplitHostPort(s.Addr())
	properties := fmt.Sprintf("#Minecraft server properties\nenable-rcon=true\nlevel-name=world\nonline-mode=%t\nrcon.password=%s\nrcon.port=%s\n",
		!s.config.Offline, propertyEscapes.Replace(s.config.Password), port)
	properties += fmt.Sprintf("broadcast-rcon-to-ops=%t\n", !s.config.QuietRCON)
	s.Do(func(g *Game) { err = s.writeOperators(g.Operators) })
	return errors.Join(err, s.writeFile("server.properties", []byte(properties)), os.MkdirAll(s.logPath(""), 0o755), s.RotateLog())
}

func (s *Server) writeOperators(names []string) error {
	type operator struct {
		UUID  string `json:"uuid"`
		Name  string `json:"name"`
		Level int    `json:"level"`
	}
	operators := []operator{}
	for _, name := range names {
		operators = append(operators, operator{UUID: s.UUID(name), Name: name, Level: 4})
	}
	data, _ := json.MarshalIndent(operators, "", "  ") // Strings and numbers always encode.
	return s.writeFile("ops.json", data)
}

// writeFile writes a file in the server's folder, if it has one. It renames the file into place, so
// that no reader sees half of it. It does not wait for the disk, which would take most of a test's
// time.
func (s *Server) writeFile(name string, data []byte) error {
	if s.config.Dir == "" {
		return nil
	}
	path := filepath.Join(s.config.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+".tmp", data, 0o644)); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}

func (s *Server) writeJSON(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.writeFile(name, data)
}

// encodeNBT returns the content of a compressed NBT file.
func encodeNBT(tags map[string]any) ([]byte, error) {
	data, err := nbt.Marshal(tags)
	return gzipped(data), err
}

// gzipped compresses without state, because making a compressor's tables costs far more than
// compressing these small files. It cannot fail, since the level is valid and a buffer takes every write.
func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.StatelessCompression)
	_, _ = zipper.Write(data)
	zipper.Close()
	return packed.Bytes()
}
