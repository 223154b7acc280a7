// Command osrs-link runs beside RuneLite, reads its files and the MCP Server plugin, and reports the
// accounts to a Waygate hub.
package main

import (
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/services/osrs-state/internal/link"
)

func main() {
	service.Main(service.Definition{Name: "osrs-link", Game: "osrs", Run: link.Run, Doctor: link.Doctor})
}
