package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/wire"
	mcchatagent "github.com/waygate/waygate/services/mc-chat-agent"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
	mcpfront "github.com/waygate/waygate/services/mcp-front"
	osrsstate "github.com/waygate/waygate/services/osrs-state"
	rsbotrunner "github.com/waygate/waygate/services/rsbot-runner"
)

// member is a service that `waygate up` runs and `waygate doctor` examines.
type member struct {
	service.Definition
	// instanceSetting names the setting that holds its instance, if it can have several.
	instanceSetting string
	// link marks a service that announces no tools, so that nothing waits for it.
	link bool
	// whyOff, if set, keeps it out of `waygate up` while it returns a reason.
	whyOff func(config.Settings) string
}

var members = []member{
	{Definition: service.Definition{Name: wire.FrontService, Run: mcpfront.Run}},
	{Definition: service.Definition{Name: "mc-rcon", Game: "mc", Run: mcrcon.Run, Doctor: mcrcon.Doctor}, instanceSetting: "MC_NAME"},
	{Definition: service.Definition{Name: "mc-chat-agent", Game: "mc", Run: mcchatagent.Run, Doctor: mcchatagent.Doctor}, instanceSetting: "MC_NAME"},
	{Definition: service.Definition{Name: "osrs-state", Game: "osrs", Run: osrsstate.Run, Doctor: osrsstate.Doctor}},
	{Definition: service.Definition{Name: "osrs-link", Game: "osrs", Run: osrsstate.RunLink, Doctor: osrsstate.DoctorLink}, link: true},
	{Definition: service.Definition{Name: "rsbot-runner", Game: "rsbot", Run: rsbotrunner.Run, Doctor: rsbotrunner.Doctor}, whyOff: rsbotrunner.WhyOff},
}

// activeMembers returns the services that `waygate up` runs for these games and settings.
func activeMembers(games service.Games, settings config.Settings) []member {
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool {
		return !games.Includes(m.Game) || m.whyOff != nil && m.whyOff(settings) != ""
	})
}

func (m member) identity(settings config.Settings) bus.Identity {
	return bus.Identity{Service: m.Name, Instance: cmp.Or(settings[m.instanceSetting], wire.DefaultInstance)}
}

func findMember(name string) (member, error) {
	var names []string
	for _, m := range members {
		if m.Name == name {
			return m, nil
		}
		names = append(names, m.Name)
	}
	return member{}, fmt.Errorf("waygate can run %s, and not %.64q", strings.Join(names, ", "), name)
}
