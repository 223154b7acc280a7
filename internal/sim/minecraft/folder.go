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
	return s.writeJSON("ops.json", operators)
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
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return s.writeFile(name, data)
}

func (s *Server) writeNBT(name string, tags map[string]any) error {
	data, err := nbt.Marshal(tags)
	if err != nil {
		return err
	}
	return s.writeGzip(name, data)
}

// writeGzip compresses without state, because making a compressor's tables costs far more than
// compressing these small files.
func (s *Server) writeGzip(name string, data []byte) error {
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.StatelessCompression) // The level is valid.
	_, err := zipper.Write(data)
	if err := errors.Join(err, zipper.Close()); err != nil {
		return err
	}
	return s.writeFile(name, packed.Bytes())
}
