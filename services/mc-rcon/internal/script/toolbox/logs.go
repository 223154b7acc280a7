package toolbox

import (
	"path/filepath"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog/history"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
)

// LogParser returns the parser for the server's log, with the death messages of its jar.
func (e *Env) LogParser() gamelog.Parser {
	language, _ := volume.Language(e.Paths.Jar, e.Paths.Server) // Without a jar, the built-in messages are used.
	return e.Log.Parser.WithDeaths(language)
}

// Logs returns the server's logs, for questions about the past.
func (e *Env) Logs() (history.Logs, error) {
	if e.Log.Path == "" {
		return history.Logs{}, proto.Errorf(proto.NotConfigured, "This script reads the server's logs. Set MC_DIR to the server folder, or LOG_PATH to its logs/latest.log.")
	}
	logs := history.Logs{Path: e.Log.Path, Parser: e.LogParser(), Zone: gamelog.Zone(e.Log.Path, time.Local), Progress: e.Progress}
	if e.Paths.Cache != "" {
		logs.CacheDir = filepath.Join(e.Paths.Cache, "history")
	}
	return logs, nil
}
