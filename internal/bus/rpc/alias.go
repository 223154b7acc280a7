package rpc

import (
	"fmt"
	"hash/maphash"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/wire"
)

var aliasSeed = maphash.MakeSeed()

// HubAlias returns an instance name of the game "hub" that only the front on conn serves. All fronts share
// the default instance, so there a front that hangs would take the others' calls and never answer them.
func HubAlias(conn *nats.Conn) string {
	return fmt.Sprintf("front-%x", maphash.Comparable(aliasSeed, conn))
}

// KeepHubCalls makes the catalog send calls of the game "hub" to the spoke on its own connection, through
// HubAlias. Call it before the first Call or Read.
func (c *Catalog) KeepHubCalls() { c.hubAlias = HubAlias(c.conn) }

// calledInstance returns the instance in the subject of a call to addr.
func (c *Catalog) calledInstance(addr wire.Address) string {
	if addr.Game == wire.HubGame && c.hubAlias != "" {
		return c.hubAlias
	}
	return addr.Instance
}
