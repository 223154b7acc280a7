// Package status checks whether a server's RCON, log and world can be used. Monitor repeats
// the check, and publishes the result as the spoke's health, state and metrics. The tool
// server_status and the doctor use the same checks.
package status

import (
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/setup"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// NextStep is what to tell an operator who has set nothing up.
const NextStep = "Set MC_DIR to your Minecraft server's folder (or RCON_PASSWORD, or WORLD_DIR for a world alone), then restart Waygate."

// Status is the result of server_status.
type Status struct {
	Version string        `json:"version,omitempty"`
	Paused  bool          `json:"paused,omitempty"`
	Players *game.Players `json:"players,omitempty"`
	Time    *game.Time    `json:"time,omitempty"`
	Weather string        `json:"weather,omitempty"`
	RCON    Part          `json:"rcon"`
	Log     Part          `json:"log"`
	World   Part          `json:"world"`
}

// Part is the state of one of the three ways to reach a server: RCON, the log or the world's
// files.
type Part struct {
	Usable bool   `json:"usable"`
	Detail string `json:"detail,omitempty"`
	// Unset is true if the operator has not set the part up, as opposed to its being broken.
	Unset bool `json:"-"`

	code proto.Code
	err  error
}

func partFromError(err error) Part {
	if err != nil {
		return Part{Detail: err.Error(), code: proto.CodeOf(err), err: err}
	}
	return Part{Usable: true}
}

type namedPart struct {
	name string
	Part
}

func (s Status) parts() []namedPart {
	return []namedPart{{"rcon", s.RCON}, {"log", s.Log}, {"world", s.World}}
}

// health sums the status up for the spoke's heartbeat.
func (s Status) health() (spoke.Health, string) {
	var usable, problems []string
	for _, part := range s.parts() {
		if part.Usable {
			usable = append(usable, part.name)
		} else if !part.Unset {
			problems = append(problems, part.Detail)
		}
	}
	switch {
	case len(problems) > 0:
		return spoke.Degraded, problems[0] // The rest often have the same cause.
	case len(usable) == 0:
		return spoke.NeedsSetup, NextStep
	case s.Paused:
		return spoke.Paused, pausedDetail
	}
	return spoke.Ready, "using " + strings.Join(usable, ", ")
}

// askServer fills in what only RCON can tell.
func (s *Status) askServer(ctx context.Context, server game.Server) {
	players, err := server.Players(ctx)
	if err == nil {
		s.Players = &players
	}
	if err == nil || errors.Is(err, game.ErrUnrecognised) {
		now, timeErr := server.Time(ctx)
		if timeErr == nil {
			s.Time = &now
			s.Weather, _ = server.Weather(ctx) // Servers before 1.20.5 cannot tell.
		} else {
			err = timeErr
		}
	}
	s.RCON = partFromError(err)
	if errors.Is(err, game.ErrUnrecognised) {
		s.RCON.Usable = true
	}
}

const pausedDetail = "The server is paused while nobody plays. A player, or a tool that needs it, wakes it."

// pausedStatus is what is known of a paused server without asking it. RCON counts
// as usable if its settings are right, because a tool that needs it wakes the server.
func pausedStatus(server *setup.Setup) Status {
	const defaultMaxPlayers = 20
	file, _ := server.Properties() // Without the file, the game's default is the best guess.
	maxPlayers, err := strconv.Atoi(file["max-players"])
	if err != nil {
		maxPlayers = defaultMaxPlayers
	}
	status := Status{
		Paused:  true,
		Players: &game.Players{Max: maxPlayers, Names: []string{}}, // Only an empty server is paused.
		RCON:    Part{Usable: true, Detail: pausedDetail},
	}
	if _, err := server.RCON(); err != nil {
		status.RCON = partFromError(err)
	}
	return status
}

// LogUnset is what to tell an operator who has set up no log.
const LogUnset = "The log is not set up, so there are no events. Set MC_DIR to the server folder, or LOG_PATH to its logs/latest.log."

// CheckLog reports whether the log can be read, and the version that it names.
func CheckLog(s *setup.Setup) (part Part, version string) {
	if s.LogPath == "" {
		return Part{Unset: true, Detail: LogUnset}, ""
	}
	file, err := os.Open(s.LogPath)
	if err == nil {
		defer file.Close()
		_, err = file.Read(make([]byte, 1)) // Opening is not enough, because a folder opens too.
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return partFromError(gamelog.Unreadable(err)), ""
	}
	return Part{Usable: true}, gamelog.Version(s.LogPath)
}

// CheckWorld reports whether the world can be read, and the version that saved it.
func CheckWorld(s *setup.Setup) (part Part, version string) {
	dir := s.WorldDir()
	if dir == "" {
		return Part{Unset: true, Detail: "The world is not set up. Set MC_DIR to the server folder, or WORLD_DIR to the world folder."}, ""
	}
	w, err := world.Open(dir)
	if err != nil {
		return partFromError(err), ""
	}
	level, _ := w.Level() // The terrain is readable without level.dat.
	return Part{Usable: true}, level.Version
}
