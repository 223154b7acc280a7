package wire

import (
	"fmt"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
)

// ManifestVersion is the newest manifest format.
const ManifestVersion = 1

// Limits of a manifest.
const (
	MaxManifestBytes = 512 << 10
	maxTools         = 64
	maxResources     = 64
	maxEventKinds    = 64
)

// Manifest lists what a spoke offers. The subject on which it is published identifies the spoke.
type Manifest struct {
	V       int    `json:"v"`
	Version string `json:"version,omitempty"`
	// Placeholder marks a spoke whose game is not set up. It stops serving
	// when a spoke that is set up connects with the same address.
	Placeholder bool       `json:"placeholder,omitempty"`
	Tools       []Tool     `json:"tools"`
	Resources   []Resource `json:"resources,omitempty"`
	// Events lists the kinds of event that the spoke emits. Without it they are unknown.
	Events []string `json:"events,omitempty"`
	// Notifications says which events can be sent to a person's phone, and in what words.
	Notifications []Notification `json:"notifications,omitempty"`
}

// MayEmit reports whether a kind of event is declared. A spoke that declares none may emit any.
func (m Manifest) MayEmit(kind string) bool {
	return len(m.Events) == 0 || slices.Contains(m.Events, kind)
}

// Resource is a read-only JSON document.
type Resource struct {
	Name        string     `json:"name"`
	Title       string     `json:"title,omitempty"`
	Description string     `json:"description,omitempty"`
	Role        proto.Role `json:"role"`
	// Parameters names the query parameters that its GET route takes.
	Parameters []string `json:"parameters,omitempty"`
}

// DecodeManifest reads and checks the manifest of the spoke at an address.
func DecodeManifest(at Address, data []byte) (Manifest, error) {
	if err := at.Check(); err != nil {
		return Manifest{}, err
	}
	if len(data) > MaxManifestBytes {
		return Manifest{}, fmt.Errorf("the manifest has %d bytes, and the limit is %d", len(data), MaxManifestBytes)
	}
	var m Manifest
	if err := DecodeVersioned(data, ManifestVersion, &m); err != nil {
		return Manifest{}, err
	}
	if err := m.check(at.Game); err != nil {
		return Manifest{}, err
	}
	m.Version = plaintext.Clip(m.Version, 64)
	return m, nil
}

func (m Manifest) check(game string) error {
	if len(m.Tools) > maxTools || len(m.Resources) > maxResources {
		return fmt.Errorf("a spoke offers at most %d tools and %d resources", maxTools, maxResources)
	}
	if len(m.Events) > maxEventKinds {
		return fmt.Errorf("a spoke declares at most %d kinds of event", maxEventKinds)
	}
	for _, kind := range m.Events {
		if err := CheckTopic("event kind", kind); err != nil {
			return err
		}
	}
	if err := m.checkNotifications(); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, tool := range m.Tools {
		if err := tool.Check(game); err != nil {
			return err
		}
		if seen[tool.Name] {
			return fmt.Errorf("tool %q is declared twice", tool.Name)
		}
		seen[tool.Name] = true
	}
	if err := m.checkOwnerScope(); err != nil {
		return err
	}
	clear(seen)
	for _, resource := range m.Resources {
		if err := CheckTopic("resource name", resource.Name); err != nil {
			return err
		}
		if _, err := proto.ParseRole(string(resource.Role)); err != nil {
			return fmt.Errorf("resource %q: %w", resource.Name, err)
		}
		for _, parameter := range resource.Parameters {
			if CheckTopic("parameter", parameter) != nil || parameter == InstanceArgument {
				return fmt.Errorf("resource %q: a parameter's name matches [a-z0-9_-]{1,64}, and is not %q", resource.Name, InstanceArgument)
			}
		}
		if seen[resource.Name] {
			return fmt.Errorf("resource %q is declared twice", resource.Name)
		}
		seen[resource.Name] = true
	}
	return nil
}

// Heartbeat timing.
const (
	BeatInterval = 2 * time.Second
	// OfflineAfter is three missed heartbeats, and a little time for the third to arrive.
	OfflineAfter = 3*BeatInterval + 250*time.Millisecond
)

// Health is a spoke's own view of its game.
type Health string

// These are the values of Health. A spoke reports the first four, and the catalog infers the others.
const (
	Ready      Health = "ready"
	Degraded   Health = "degraded"
	NeedsSetup Health = "needs_setup"
	Paused     Health = "paused"
	// Offline means that heartbeats have stopped. A spoke also sends it once, as it shuts down.
	Offline Health = "offline"
	// Rejected means that the spoke's manifest did not pass the checks.
	Rejected Health = "rejected"
)

// MaxDetailBytes limits a heartbeat's Detail.
const MaxDetailBytes = 1 << 10

// Beat is one process's heartbeat.
type Beat struct {
	Process string `json:"process"`
	// UptimeMS is how long the process has run. Callers state their deadlines on this clock.
	UptimeMS int64  `json:"uptime_ms"`
	State    Health `json:"state"`
	Detail   string `json:"detail,omitempty"`
	// Reconnects counts the process's new connections to the hub. When it rises, calls in
	// progress are lost, since the hub accepts a reply only on the connection of its call.
	Reconnects uint64 `json:"reconnects,omitempty"`
	// Calls lists the ids of the calls that a process of a replicated spoke is working on, and is nil for any other
	// spoke. When one replica dies, callers learn from it whether their call died too.
	Calls []string `json:"calls,omitzero"`
}

// Valid reports whether the beat's process id and uptime are well formed, so that they are safe to put in a
// call's header.
func (b Beat) Valid() bool { return idPattern.MatchString(b.Process) && b.UptimeMS >= 0 }
