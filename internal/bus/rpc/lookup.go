package rpc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// Spoke is what the catalog knows of one spoke. The manifest's slices are
// shared, and must not be changed.
type Spoke struct {
	wire.Address
	Manifest    wire.Manifest
	AnnouncedAt time.Time
	State       wire.Health
	Detail      string
	// LastSeen is zero if no heartbeat has come since the catalog started.
	LastSeen time.Time
}

// Online reports whether the spoke can take calls.
func (s Spoke) Online() bool { return s.State != wire.Offline && s.State != wire.Rejected }

// Spokes returns every spoke that has announced itself, in order of address.
func (c *Catalog) Spokes() []Spoke {
	c.mu.RLock()
	defer c.mu.RUnlock()
	spokes := make([]Spoke, 0, len(c.entries))
	for addr, e := range c.entries {
		spoke := Spoke{Address: addr, Manifest: e.manifest, AnnouncedAt: e.announcedAt, LastSeen: e.lastSeen}
		spoke.State, spoke.Detail = c.health(e)
		spokes = append(spokes, spoke)
	}
	slices.SortFunc(spokes, func(a, b Spoke) int {
		return cmp.Or(cmp.Compare(a.Game, b.Game), cmp.Compare(a.Instance, b.Instance), cmp.Compare(a.Service, b.Service))
	})
	return spokes
}

// HasOwners reports whether a game keeps each owner's data apart, by the rule of
// [wire.HasOwners]. Offline spokes are included, and a rejected manifest counts as one that has no owners.
func (c *Catalog) HasOwners(game string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var manifests []wire.Manifest
	for addr, e := range c.entries {
		if addr.Game == game {
			manifests = append(manifests, e.manifest)
		}
	}
	return wire.HasOwners(game, manifests...)
}

func (c *Catalog) health(e *entry) (wire.Health, string) {
	if e.rejected != nil {
		return wire.Rejected, plaintext.Clip("its manifest was rejected: "+e.rejected.Error(), wire.MaxDetailBytes)
	}
	var latest heartbeat
	for _, h := range e.live() {
		if h.at.After(latest.at) {
			latest = h
		}
	}
	switch {
	case latest.at.IsZero():
		return wire.Offline, "offline since " + c.offlineSince(e)
	case latest.State == wire.Degraded || latest.State == wire.NeedsSetup || latest.State == wire.Paused:
		return latest.State, latest.Detail
	default:
		return wire.Ready, latest.Detail
	}
}

func (c *Catalog) offlineSince(e *entry) string {
	prefix, since := "", e.lastSeen
	if since.IsZero() {
		prefix, since = "before ", c.startedAt
	}
	return fmt.Sprintf("%s%s (%s ago)", prefix, since.UTC().Format(time.RFC3339), time.Since(since).Round(time.Second))
}

// target is the spoke that will get a request, with what its manifest says about the tool or resource.
type target struct {
	wire.Address
	timeout     time.Duration
	readOnly    bool
	placeholder bool
}

// resolve finds the one spoke that a request means.
func (c *Catalog) resolve(family wire.Family, req Request) (target, error) {
	var offers []target
	c.mu.RLock()
	for addr, e := range c.entries {
		if addr.Game != req.Game {
			continue
		}
		if offer, ok := e.offer(family, req.Name); ok {
			offer.Address = addr
			offers = append(offers, offer)
		}
	}
	c.mu.RUnlock()
	if len(offers) == 0 {
		return target{}, proto.Errorf(proto.NotFound, "no spoke of the game %.64q offers %.64q; hub_status shows what is connected", req.Game, req.Name)
	}

	if req.Instance != "" {
		if i := slices.IndexFunc(offers, func(t target) bool { return t.Instance == req.Instance }); i >= 0 {
			return offers[i], nil
		}
		return target{}, proto.Errorf(proto.NotFound, "%s has no instance %.64q that offers %s; use one of: %s",
			req.Game, req.Instance, req.Name, strings.Join(instances(offers), ", "))
	}
	if slices.ContainsFunc(offers, func(t target) bool { return !t.placeholder }) {
		offers = slices.DeleteFunc(offers, func(t target) bool { return t.placeholder })
	}
	if names := instances(offers); len(names) > 1 {
		return target{}, proto.Errorf(proto.InvalidArguments, "%s has several instances, so give %q as one of: %s",
			req.Game, wire.InstanceArgument, strings.Join(names, ", "))
	}
	return offers[0], nil
}

func (e *entry) offer(family wire.Family, name string) (target, bool) {
	offer := target{timeout: wire.DefaultTimeout, readOnly: true, placeholder: e.manifest.Placeholder}
	if family == wire.Reads {
		return offer, slices.ContainsFunc(e.manifest.Resources, func(r wire.Resource) bool { return r.Name == name })
	}
	for _, tool := range e.manifest.Tools {
		if tool.Name == name {
			offer.timeout, offer.readOnly = tool.Timeout(), tool.ReadOnly()
			return offer, true
		}
	}
	return offer, false
}

func instances(offers []target) []string {
	names := make([]string, len(offers))
	for i, offer := range offers {
		names[i] = offer.Instance
	}
	slices.Sort(names)
	return slices.Compact(names)
}
