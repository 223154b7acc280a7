package spoke

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
)

// Health is a spoke's own view of its game.
type Health = wire.Health

// These are the states that a spoke can report.
const (
	// Ready means that the game works. It is a new spoke's state.
	Ready = wire.Ready
	// Degraded means that the game is set up, and some of it cannot be reached.
	Degraded = wire.Degraded
	// NeedsSetup means that no game is set up. Such a spoke gives way to another of
	// the same address, and is never the default among several instances.
	NeedsSetup = wire.NeedsSetup
	// Paused means that the game sleeps until a player or a call needs it. It is no fault.
	Paused = wire.Paused
)

const (
	probeTimeout    = time.Second
	announceTimeout = wire.BeatInterval
)

var errTaken = errors.New("is already running in another process; stop that one, or give this one another instance name")

// SetStatus sets what the hub's status shows. detail is a sentence, which names
// the next step if there is one.
func (s *Spoke) SetStatus(health Health, detail string) {
	detail = plaintext.Clip(detail, wire.MaxDetailBytes)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.health == health && s.detail == detail {
		return
	}
	s.health, s.detail = health, detail
	pause.Wake(s.statusChanged)
}

func (s *Spoke) status() (Health, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.health, s.detail
}

func (s *Spoke) heartbeat() wire.Beat {
	health, detail := s.status()
	beat := wire.Beat{Process: s.process, UptimeMS: s.uptime().Milliseconds(), State: health, Detail: detail, Reconnects: s.cfg.Conn.Stats().Reconnects}
	if d := s.dispatcher.Load(); d != nil && s.cfg.Replicated {
		beat.Calls = d.activeCalls()
	}
	return beat
}

// presence keeps the hub informed of a spoke: its manifest and its heartbeats.
type presence struct {
	spoke     *Spoke
	conn      *nats.Conn
	connected chan nats.Status
	inbox     chan *nats.Msg
	subs      []*nats.Subscription

	announced   bool
	placeholder bool // This is Manifest.Placeholder as it was last announced.
	failing     bool // The last announcement failed. Only the first failure is logged.
}

func (s *Spoke) newPresence() *presence {
	conn := s.cfg.Conn
	return &presence{spoke: s, conn: conn, connected: conn.StatusChanged(nats.CONNECTED), inbox: make(chan *nats.Msg, 64)}
}

// keep records a new subscription, so that close can end it. Its arguments are the results of subscribing.
func (p *presence) keep(sub *nats.Subscription, err error) error {
	if err != nil {
		return fmt.Errorf("subscribe on the hub: %w", err)
	}
	p.subs = append(p.subs, sub)
	return nil
}

func (p *presence) close() {
	for _, sub := range p.subs {
		_ = sub.Unsubscribe() // It fails only once the connection is closed.
	}
	p.conn.RemoveStatusListener(p.connected)
}

// claim waits for the hub, and makes sure that nobody else has the address.
func (p *presence) claim(ctx context.Context) error {
	if err := p.keep(p.conn.ChanSubscribe(wire.RollCall, p.inbox)); err != nil {
		return err
	}
	for !p.conn.IsConnected() {
		select {
		case <-p.connected:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if p.spoke.cfg.Replicated {
		return nil
	}
	addr := p.spoke.addr
	if p.probeFindsRival() {
		return fmt.Errorf("%s %w", addr, errTaken)
	}
	return errors.Join(p.keep(p.conn.Subscribe(wire.Probes.Of(addr), p.answerProbe)), p.keep(p.conn.ChanSubscribe(wire.Beats.Of(addr), p.inbox)))
}

// probeFindsRival asks whether another live process has this address. It reads every answer,
// because the first may come from a process that is about to give way. A frozen process
// does not answer, and is found later by its heartbeat.
func (p *presence) probeFindsRival() bool {
	answers, err := p.conn.SubscribeSync(p.conn.NewInbox())
	if err != nil {
		return false
	}
	defer answers.Unsubscribe() //nolint:errcheck // fails only once the connection is closed
	if p.conn.PublishRequest(wire.Probes.Of(p.spoke.addr), answers.Subject, nil) != nil {
		return false
	}
	for end := time.Now().Add(probeTimeout); ; {
		answer, err := answers.NextMsg(time.Until(end))
		if err != nil {
			return false
		}
		if p.outrankedBy(answer, true) {
			return true
		}
	}
}

// answerProbe tells a process that is starting that this one has the address. Probes do not
// go through the inbox, because that is not read while a manifest is being stored. A slow
// disk would otherwise let a second process start.
func (p *presence) answerProbe(msg *nats.Msg) {
	if wire.IsInbox(msg.Reply) {
		p.send(msg.Reply, p.spoke.heartbeat())
	}
}

// outrankedBy reports whether msg is the heartbeat of a process with a better claim to the address. A
// process whose game is set up wins over one that needs setup. Otherwise the one that started first wins.
func (p *presence) outrankedBy(msg *nats.Msg, starting bool) bool {
	var rival wire.Beat
	own := p.spoke.heartbeat()
	if json.Unmarshal(msg.Data, &rival) != nil || rival.Process == own.Process || rival.State == wire.Offline {
		return false
	}
	if (rival.State == NeedsSetup) != (own.State == NeedsSetup) {
		return own.State == NeedsSetup
	}
	// The rival's uptime is a little out of date when it arrives, so close uptimes are decided by the process id.
	lead := time.Duration(rival.UptimeMS-own.UptimeMS) * time.Millisecond
	if lead.Abs() < wire.BeatInterval {
		return starting || rival.Process < own.Process
	}
	return starting || lead > 0
}

// maintain sends heartbeats until ctx ends or a rival takes the address.
func (p *presence) maintain(ctx context.Context) error {
	addr := p.spoke.addr
	ticker := time.NewTicker(wire.BeatInterval)
	defer ticker.Stop()
	p.report(ctx)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			p.spoke.reportDropped()
			p.spoke.reportRefusals(false)
		case <-p.spoke.statusChanged:
		case <-p.connected:
			// A heartbeat goes out at once, so that callers can tell new calls from those lost with the old
			// connection.
			p.send(wire.Beats.Of(addr), p.spoke.heartbeat())
			p.announced = false // This may be a new hub, without the manifest.
		case msg := <-p.inbox: // It is a roll call, or a heartbeat from this address.
			if msg.Subject != wire.RollCall && p.outrankedBy(msg, false) {
				return fmt.Errorf("%s %w", addr, errTaken)
			}
			if msg.Subject != wire.RollCall && !isGoodbye(msg) {
				continue
			}
			// The manifest is sent again. A catalog misses one that was being stored as the catalog
			// started, and a rival that gave way may have replaced the stored one.
			p.announced = false
		}
		p.report(ctx)
	}
}

func isGoodbye(msg *nats.Msg) bool {
	var beat wire.Beat
	return json.Unmarshal(msg.Data, &beat) == nil && beat.State == wire.Offline
}

// report sends a heartbeat. It first sends the manifest, if the hub may not have it.
func (p *presence) report(ctx context.Context) {
	if !p.conn.IsConnected() {
		return
	}
	health, _ := p.spoke.status()
	if placeholder := health == NeedsSetup; !p.announced || placeholder != p.placeholder {
		err := p.announce(ctx, placeholder)
		if err != nil && !p.failing && ctx.Err() == nil {
			p.spoke.log.Warn("cannot announce the tools, and will keep trying", "error", err)
		}
		p.announced, p.placeholder, p.failing = err == nil, placeholder, err != nil
	}
	p.send(wire.Beats.Of(p.spoke.addr), p.spoke.heartbeat())
}

func (p *presence) announce(ctx context.Context, placeholder bool) error {
	manifest := p.spoke.manifest
	manifest.Placeholder = placeholder
	body, err := wire.Marshal(manifest)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, announceTimeout)
	defer cancel()
	return hubstore.Store(ctx, p.spoke.js, wire.Catalog.Of(p.spoke.addr), body)
}

// leave writes the pending reports and audit records, and sends an Offline heartbeat, so that callers need
// not wait for missed ones.
func (p *presence) leave() {
	p.spoke.reportDropped()
	p.spoke.reportRefusals(true)
	p.spoke.auditLog.flush()
	beat := p.spoke.heartbeat()
	beat.State, beat.Detail = wire.Offline, ""
	p.send(wire.Beats.Of(p.spoke.addr), beat)
	_ = p.conn.FlushTimeout(flushTimeout) // If the hub is down, there is nobody to tell.
}

func (p *presence) send(subject string, beat wire.Beat) {
	body, _ := wire.Marshal(beat)     // Strings and numbers always encode.
	_ = p.conn.Publish(subject, body) // If this fails, the spoke rightly looks offline.
}
