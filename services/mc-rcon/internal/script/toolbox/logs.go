package toolbox

import (
	"path/filepath"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog/history"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
)

// ReloadLogParser returns the parser for the server's log, with the death messages of its jar, and
// keeps it for Logs unless the jar cannot be read. Reading a jar is slow, so call this only when
// the server may have been upgraded.
func (e *Env) ReloadLogParser() gamelog.Parser {
	language, err := volume.Language(e.Paths.Jar, e.Paths.Server) // Without a jar, the built-in messages are used.
	parser := e.Log.Parser.WithDeaths(language)
	kept := &parser
	if err != nil {
		kept = nil // Logs tries again, since the owner may yet make the jar readable.
	}
	if e.KeptParser != nil {
		e.KeptParser.Store(kept)
	}
	return parser
}

func (e *Env) logParser() gamelog.Parser {
	if e.KeptParser != nil {
		if kept := e.KeptParser.Load(); kept != nil {
			return *kept
		}
	}
	return e.ReloadLogParser()
}

// Logs returns the server's logs, for questions about the past.
func (e *Env) Logs() (history.Logs, error) {
	if e.Log.Path == "" {
		return history.Logs{}, proto.Errorf(proto.NotConfigured, "This script reads the server's logs. Set MC_DIR to the server folder, or LOG_PATH to its logs/latest.log.")
	}
	logs := history.Logs{Path: e.Log.Path, Parser: e.logParser(), Zone: gamelog.Zone(e.Log.Path, time.Local), Progress: e.Progress}
	if e.Paths.Cache != "" {
		logs.CacheDir = filepath.Join(e.Paths.Cache, "history")
	}
	return logs, nil
}
